"""The state folder is deleted, its database is damaged, or the log cannot be written."""

import shutil
import sqlite3
import sys
from contextlib import closing

import psutil
import pytest

from tests.running import eventually, pitwatch
from tests.scenes import picture, save, save_burst


@pytest.fixture
def corrected(service):
    save_burst(service.capture / "c", good=3)
    service.start().expect(good=3)
    service.post(f"/api/frames/{service.frames('c')[0]['id']}/review", verdict="mark")
    service.await_burst_end("c")
    return service


def damage(service, table):
    """Overwrite the page at the root of a table or an index."""
    service.stop()
    file = service.state / "pitwatch.sqlite"
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (size,) = db.execute("PRAGMA page_size").fetchone()
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
    with file.open("r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(b"\xa5" * size)


def announced(service):
    answer = service.http.get("/api/alerts")
    return answer.is_success and " ".join(alert["message"] for alert in answer.json()["alerts"])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete an open file")
def test_a_state_folder_that_is_deleted_is_written_back(corrected):
    shutil.rmtree(corrected.state, ignore_errors=True)
    save(corrected.capture / "c/9.png", picture("good", 9))
    eventually(lambda: "written back" in (announced(corrected) or ""))
    corrected.expect(good=3, mark=1)
    corrected.restart().expect(good=3, mark=1)


@pytest.mark.parametrize(("part", "loss"), [("frames_with_verdict", "Nothing was lost"), ("measurements", "3 frames")])
def test_a_damaged_database_is_rebuilt(corrected, part, loss):
    pits = corrected.chips()["c"]["pits"]
    damage(corrected, part)
    corrected.start()
    eventually(lambda: loss in (announced(corrected) or ""))
    if part == "measurements":
        assert corrected.chips()["c"]["warnings"][-1]["kind"] == "outdated"
        assert pitwatch("reanalyse", "--state", corrected.state).returncode == 0
    assert (corrected.counts(), corrected.chips()["c"]["pits"]) == ({"good": 2, "mark": 1}, pits)
    assert corrected.get("/healthz")["healthy"]
    assert list(corrected.state.glob("damaged-*.sqlite"))


def test_damage_that_would_lose_corrections_is_reported_and_not_papered_over(corrected):
    damage(corrected, "decisions")
    corrected.start()
    problem = eventually(lambda: "beyond repair" in (text := corrected.http.get("/healthz").text) and text)
    assert '"healthy":false' in problem
    damage(corrected, "meta")
    run = pitwatch("run", corrected.capture, "--state", corrected.state, "--port", 0)
    assert (run.returncode, "beyond repair" in run.stderr, "Traceback" in run.stderr) == (2, True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_full_disk_that_also_holds_the_log_does_not_end_the_daemon(service):
    service.start()
    daemon = psutil.Process(service.process.pid)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
    save_burst(service.capture / "c", good=2)
    eventually(lambda: "cannot be stored" in service.http.get("/healthz").text)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    service.expect(good=2)
    assert service.stop() == 0
