"""Pitwatch as a real process, and a webhook for it to call."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from pitwatch.store import connect

COMMAND = [sys.executable, "-m", "pitwatch"]
QUICK = {
    "capture__settle_seconds": 0.2,
    "capture__give_up_seconds": 0.6,
    "capture__scan_seconds": 0.5,
    "burst__quiet_seconds": 1,
    "burst__min_frames": 4,
    "workers__count": 1,
    "alerts__min_free_disk_gb": 0,
}


def environment(**settings):
    as_text = {key: value if isinstance(value, str) else json.dumps(value) for key, value in (QUICK | settings).items()}
    return os.environ | {f"PITWATCH_{key.upper()}": value for key, value in as_text.items()}


def pitwatch(*arguments, **settings):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True, timeout=300)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def eventually(condition, seconds=40):
    """The condition's first true value. The limit only stops a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


class Service:
    def __init__(self, folder):
        self.capture, self.state, self.log_file = folder / "capture", folder / "state", folder / "log"
        self.capture.mkdir()
        self.process = None
        self.browser = "true"  # the command that opens the page

    def launch(self, arguments=None, prefix=(), **settings):
        arguments = arguments or ["run", self.capture, "--state", self.state]
        with self.log_file.open("w") as log:
            command = [*prefix, *COMMAND, *arguments, "--port", "0"]
            variables = environment(**settings) | {"BROWSER": str(self.browser)}
            self.process = subprocess.Popen(command, stderr=log, stdout=log, env=variables)

    def start(self, *arguments, **settings):
        self.launch(*arguments, **settings)
        eventually(lambda: '"page": ' in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self.connect()

    def connect(self):
        self.url = re.search(r'"page": "(.*?)/"', self.log)[1]
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        return self

    def unsummed_chips(self):
        """From the database, since asking the API would sum them up."""
        with contextlib.closing(connect(self.state)) as db:
            summed = "SELECT chip_id FROM caches WHERE kind = 'figures'"
            return db.execute(f"SELECT count(*) FROM chips WHERE id NOT IN ({summed})").fetchone()[0]

    def stop(self, kill=False):
        if self.process:
            (self.process.kill if kill else self.process.terminate)()
            status, self.process = self.process.wait(30), None
            with contextlib.suppress(AttributeError):
                self.http.close()
            return status
        return None

    def restart(self, **settings):
        self.stop()
        return self.start(**settings)

    @property
    def log(self):
        return self.log_file.read_text()

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def counts(self):
        """By verdict, once nothing is waiting."""
        status = self.get("/api/status")
        return None if status["waiting"] else {verdict: count for verdict, count in status["frames"].items() if count}

    def expect(self, **counts):
        with contextlib.suppress(AssertionError):
            eventually(lambda: self.counts() == counts)
            return
        pytest.fail(f"expected {counts}, but the status is {self.get('/api/status')}")

    def chips(self):
        return {chip["id"]: chip for chip in self.get("/api/chips")["chips"]}

    def bursts(self, chip):
        return self.get("/api/chip", id=chip)["bursts"]

    def frames(self, chip):
        return [frame for burst in self.bursts(chip) for frame in burst["frames"]]

    def await_burst_end(self, chip):
        eventually(lambda: all(burst["ended"] for burst in self.bursts(chip)))

    def alerts(self, kind, active=True):
        return [each for each in self.get("/api/alerts")["alerts"] if each["kind"] == kind and each["active"] == active]


class Webhook(ThreadingHTTPServer):
    SECRET = "s3cr3t-path"
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.status, self.calls, self.received = 200, 0, []
        self.answering = threading.Event()
        self.answering.set()
        self.urls = [f"json://127.0.0.1:{self.server_port}/{self.SECRET}"]


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        self.server.calls += 1
        self.server.answering.wait()
        if status == 200:
            self.server.received.append(message)
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.end_headers()

    def log_message(self, *_):
        pass
