import os
import threading

import pytest
from hypothesis import settings

from pitwatch.vision import load_model
from tests.lab import Lab
from tests.running import Service, Webhook

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so that a skip there hides a gap."""
    report = yield
    if report.skipped and os.environ.get("PITWATCH_FORBID_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture
def service(tmp_path):
    """Not started yet."""
    service = Service(tmp_path)
    yield service
    service.stop()
    if service.log_file.exists():
        assert "Traceback" not in service.log, service.log


@pytest.fixture
def webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.answering.set()
        server.shutdown()


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()
