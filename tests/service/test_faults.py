"""What goes wrong beside a microscope. Formats are in test_decoding, and kills in test_crashes."""

import contextlib
import errno
import io
import os
import queue
import shutil
import sqlite3
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import tifffile

from pitwatch.alerts import AlertBoard
from pitwatch.bursts.watch import BurstWatch
from pitwatch.capture import CaptureFolder, Watcher
from pitwatch.chips import Summaries
from pitwatch.pipeline.waiting import Waiting, WaitingFile
from pitwatch.records import Place, Signature
from pitwatch.service.disks import share_warning
from pitwatch.settings import Settings
from pitwatch.store import bursts, chips, connect, prepare
from tests.running import eventually, pitwatch, program
from tests.scenes import picture, save, save_burst, scene

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def workers(service):
    return [child for child in psutil.Process(service.process.pid).children() if "spawn_main" in str(child.cmdline())]


def test_written_in_pieces_with_long_pauses(service):
    service.start()
    file, content = service.capture / "1.png", picture()
    save(file, content[:5000])
    service.expect(unreadable=1)
    for piece in (content[5000:9000], content[9000:]):
        with file.open("ab") as stream:
            stream.write(piece)
    service.expect(good=1)
    assert len(service.bursts("capture")) == 1


def test_a_file_that_does_not_decode_yet_is_waiting(service):
    service.start(capture__give_up_seconds=600)
    save(service.capture / "1.png", picture()[:5000])
    assert eventually(lambda: service.get("/api/status")["held_up"])[0]["path"] == "1.png"
    assert service.get("/api/status")["waiting"] == 1


def test_created_empty_and_filled_within_one_tick_of_the_file_clock(service):
    file = save(service.capture / "1.png", b"")
    stamp = file.stat().st_mtime_ns
    service.start().expect(unreadable=1)
    service.stop()
    os.utime(save(file, picture()), ns=(stamp, stamp))
    service.start().expect(good=1)


def test_full_size_reserved_first_and_filled_later(service):
    service.start(burst__quiet_seconds=600)
    content = picture(suffix=".bmp")
    file = save(service.capture / "1.bmp", content[:1078] + bytes(len(content) - 1078))
    stamp = file.stat().st_mtime_ns
    service.expect(dark=1)
    with file.open("r+b") as stream:
        stream.write(content)
    os.utime(file, ns=(stamp, stamp))
    service.expect(good=1)
    assert not service.alerts("overwritten")


def test_temporary_name_then_renamed_with_an_old_or_future_time(service):
    service.start()
    for seed, (temporary, when) in enumerate([("a.tmp", 0), ("a.png", 4 * 10**9), (".a.png", 10**9)]):
        os.utime(save(service.capture / "c" / temporary, picture("good", seed)), (when, when))
        (service.capture / "c" / temporary).rename(service.capture / f"c/{seed}.png")
    service.expect(good=3)
    assert [frame["path"] for frame in service.frames("c")] == ["c/0.png", "c/1.png", "c/2.png"]


@linux_only
def test_not_permitted_for_a_while(service):
    as_ordinary_user = (
        [program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    )
    service.start(None, as_ordinary_user, alerts__behind_seconds=0.5)
    file = save(service.capture / "1.tmp", picture())
    file.chmod(0)
    file = file.rename(service.capture / "1.png")
    assert "Permission denied" in eventually(lambda: service.get("/api/status")["held_up"])[0]["cause"]
    eventually(lambda: service.alerts("behind"))
    file.chmod(0o644)
    service.expect(good=1)


def test_overwritten_with_new_pixels_and_restored(service):
    file = save(service.capture / "c/burst1/1.png", picture())
    service.start().expect(good=1)
    service.await_burst_end("c")
    first = service.chips()["c"]["mean_radius_px"]
    save(file, picture(radius=25))
    eventually(lambda: service.alerts("overwritten"))
    service.expect(good=1)
    assert service.chips()["c"]["mean_radius_px"] > first + 5
    service.post(f"/api/bursts/{service.bursts('c')[0]['id']}/restore")
    service.stop()
    file.touch()
    service.start().expect(good=1)
    assert service.chips()["c"]["mean_radius_px"] == first
    eventually(lambda: not service.alerts("overwritten"))


def test_touched_read_or_chmodded(service):
    file = save(service.capture / "c/1.png", picture())
    service.start().expect(good=1)
    before = service.frames("c")
    file.touch()
    file.chmod(0o600)
    file.open("ab").close()
    save(service.capture / "d/1.png", picture("dark"))
    service.expect(good=1, dark=1)
    assert service.frames("c") == before
    assert service.log.count('"event": "frame"') == 2


@pytest.mark.parametrize("how", ["renamed", "renamed while stopped", "copied then deleted"])
def test_a_chip_folder_is_moved(service, webhook, how):
    service.start(alerts__urls=webhook.urls)
    save_burst(service.capture / "old/burst1", good=2, blurred=2)
    eventually(lambda: webhook.received)
    service.post(f"/api/frames/{service.frames('old')[0]['id']}/review", verdict="mark")
    service.post("/api/chip/details?id=old", role="shot")
    if how == "renamed":
        (service.capture / "old").rename(service.capture / "new")
    elif how == "copied then deleted":
        shutil.copytree(service.capture / "old", service.capture / "new")
        eventually(lambda: service.log.count("moved or copied") == 4)
        service.expect(good=1, mark=1, blurred=2)
        shutil.rmtree(service.capture / "old")
    else:
        service.stop()
        (service.capture / "old").rename(service.capture / "new")
        service.start(alerts__urls=webhook.urls)
    eventually(lambda: list(service.chips()) == ["new"])
    service.expect(good=1, mark=1, blurred=2)
    assert service.chips()["new"]["role"] == "shot"
    eventually(lambda: [alert["chip"] for alert in service.alerts("low_yield")] == ["new"])
    assert len(webhook.received) == 1


def test_two_frames_swap_names(service):
    first, second = (save(service.capture / f"c/{seed}.png", picture("good", seed)) for seed in (0, 1))
    service.start().expect(good=2)
    service.await_burst_end("c")
    service.post(f"/api/frames/{service.frames('c')[0]['id']}/review", verdict="mark")
    service.stop()
    spare = first.rename(service.capture / "spare")
    second.rename(first)
    spare.rename(second)
    service.start().expect(good=1, mark=1)
    assert [frame["verdict"] for frame in service.frames("c")] == ["good", "mark"]


def test_frames_archived_after_processing(service):
    save_burst(service.capture / "c", good=2)
    service.start().expect(good=2)
    pits = service.chips()["c"]["pits"]
    shutil.rmtree(service.capture / "c")
    eventually(lambda: not any(frame["on_disk"] for frame in service.frames("c")))
    assert service.restart().chips()["c"]["pits"] == pits
    assert len(service.http.get("/api/chip/pits.csv?id=c").text.splitlines()) == pits + 1


def test_litter_is_ignored_and_counted_and_case_does_not_matter(service):
    service.start()
    for name in ("Thumbs.db", "._a.png", ".hidden/1.png", "notes.txt", "B.PNG"):
        save(service.capture / "c" / name, picture())
    eventually(lambda: service.get("/api/status")["ignored"] == 4)
    service.expect(good=1)


@linux_only
def test_nested_folders_a_folder_moved_in_and_a_link_that_loops(service, tmp_path):
    service.start()
    save(service.capture / "a/b/c/1.png", picture())
    (service.capture / "a/b/loop").symlink_to(service.capture)
    (service.capture / "0-shortcut").symlink_to(service.capture / "a")
    os.mkfifo(service.capture / "pipe.png")
    save(tmp_path / "outside/1.png", picture("good", 1)).parent.rename(service.capture / "d")
    service.expect(good=2)
    save(service.capture / "d/2.png", picture("good", 2))
    service.expect(good=3)
    assert sorted(service.restart().chips()) == ["a/b/c", "d"]


@pytest.mark.parametrize("mishap", ["no events", "dead observer", "watch limit"])
def test_the_scan_finds_what_events_miss(tmp_path, monkeypatch, mishap):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    if mishap == "no events":
        monkeypatch.setattr(Watcher, "on_any_event", lambda *_: None)
    if mishap == "watch limit":
        monkeypatch.setattr("pitwatch.capture.watcher.Observer", refuse)
    hints = queue.SimpleQueue()
    watcher = Watcher(CaptureFolder(tmp_path), list, lambda found: [*map(hints.put, found)], scan_seconds=0.1)
    watcher.start()
    try:
        if mishap == "dead observer":
            dead = watcher._observer
            dead.stop()
            eventually(lambda: watcher._observer not in (dead, None))
        save(tmp_path / "1.png", b"x")
        assert hints.get(timeout=30).path == b"1.png"
    finally:
        watcher.stop()


def test_capture_folder_missing_at_start_then_replaced(service, tmp_path):
    service.capture.rmdir()
    service.start()
    answer = service.http.get("/healthz")
    assert (answer.status_code, "cannot be read" in answer.json()["problem"]) == (503, True)
    eventually(lambda: service.alerts("capture_unreachable"))
    assert not service.capture.exists()
    save(service.capture / "c/1.png", picture())
    service.expect(good=1)
    eventually(lambda: not service.alerts("capture_unreachable"))
    service.capture.rename(tmp_path / "away")
    save(service.capture / "c/2.png", picture("good", 1))
    service.expect(good=2)
    eventually(lambda: service.http.get("/healthz").status_code == 200)


def test_capture_folder_unmounted(tmp_path):
    watcher = Watcher(CaptureFolder(tmp_path), list, print, 1, was_mounted_at=str(tmp_path))
    watcher.scan()
    assert "no longer mounted" in watcher.problem


def test_state_and_output_inside_the_capture_folder(service):
    service.state = service.capture / "state"
    file = save(service.capture / "c/1.png", picture())
    service.start()
    assert pitwatch("measure", "--overlay", service.capture / "circled", file).returncode == 0
    assert pitwatch("measure", "--overlay", file.parent, file).returncode == 0
    save(service.capture / "c/2.png", picture("dark"))
    service.expect(good=1, dark=1)
    service.restart().expect(good=1, dark=1)


@linux_only
def test_awkward_names_stay_text(service):
    names = ["a b", "cámara", "芯片", "<script>", "=1+1", 'q"\n\\', os.fsdecode(b"bad\xff")]
    for seed, name in enumerate(names):
        save(service.capture / name / f"{name}.png", picture("good", seed))
    service.start().expect(good=7)
    assert set(service.chips()) == {*names[:-1], "bad\\xff"}
    assert 'chip="q\\"\\n\\\\"' in service.http.get("/metrics").text
    assert "\n'=1+1/=1+1.png," in service.http.get("/api/chip/pits.csv", params={"id": "=1+1"}).text
    for chip in service.chips():
        assert service.http.get("/api/chip/frames.csv", params={"id": chip}).status_code == 200
        assert service.http.get(service.frames(chip)[0]["image"]).status_code == 200


def test_multi_page_tiff(service):
    stack = io.BytesIO()
    tifffile.imwrite(stack, np.stack([scene().image, scene("dark").image]), photometric="minisblack")
    save(service.capture / "c/stack.tif", stack.getvalue())
    service.start().expect(good=1, dark=1)


def test_corrupt_and_vendor_files_say_why_and_the_next_goes_on(service):
    service.start()
    for name, content in {
        "1.png": b"",
        "2.png": b"text",
        "3.png": picture()[:999],
        "4.nd2": b"x",
        "5.png": picture(),
    }.items():
        save(service.capture / "c" / name, content)
    service.expect(unreadable=4, good=1)
    reasons = [service.get(f"/api/frames/{frame['id']}")["reason"] for frame in service.frames("c")]
    assert all(
        word in reason for word, reason in zip(["empty", "not a PNG", "cut short", "Nikon"], reasons, strict=False)
    )


@linux_only
@pytest.mark.parametrize(("mishap", "cause"), [("os.abort()", "crashed"), ("time.sleep(600)", "more than 1 s")])
def test_a_file_that_crashes_or_hangs_the_decoder(service, tmp_path, monkeypatch, mishap, cause):
    hook = f"""
import os, resource, sys, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
sys.addaudithook(lambda event, details: event == "open" and "poison" in str(details[0]) and {mishap})
"""
    monkeypatch.setenv("PYTHONPATH", str(save(tmp_path / "hook/sitecustomize.py", hook.encode()).parent))
    save(service.capture / "c/burst1/1-poison.png", picture())
    save(service.capture / "c/burst1/2.png", picture("good", 1))
    service.start(workers__deadline_seconds=1).expect(unreadable=1, good=1)
    assert cause in service.get(f"/api/frames/{service.frames('c')[0]['id']}")["reason"]
    assert '"event": "frame"' not in service.restart().log


def test_a_killed_worker_is_replaced_and_none_outlives_a_killed_daemon(service):
    service.start()
    workers(service)[0].kill()
    save(service.capture / "1.png", picture())
    service.expect(good=1)
    (worker,) = workers(service)
    service.stop(kill=True)
    eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_database_locked(service, webhook):
    service.start(alerts__urls=webhook.urls)
    with contextlib.closing(sqlite3.connect(service.state / "pitwatch.sqlite")) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        save(service.capture / "1.png", picture())
        assert "locked" in eventually(lambda: webhook.received)[0]["message"]
        eventually(lambda: service.http.get("/healthz").status_code == 503)
    service.expect(good=1)
    eventually(lambda: service.http.get("/healthz").status_code == 200)


@linux_only
def test_disk_full(service, webhook):
    service.start(alerts__urls=webhook.urls)
    daemon = psutil.Process(service.process.pid)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (20_000, psutil.RLIM_INFINITY))  # its files may grow no further
    save_burst(service.capture / "c", good=2)
    assert "cannot be stored" in eventually(lambda: webhook.received)[0]["message"]
    eventually(lambda: service.http.get("/healthz").status_code == 503)
    assert service.get("/api/status")["waiting"] == 2
    daemon.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    service.expect(good=2)
    eventually(lambda: len(webhook.received) == 2)
    assert "recovered" in webhook.received[1]["title"]


def test_state_on_a_network_share(tmp_path, monkeypatch):
    assert share_warning(tmp_path) is None
    mount = SimpleNamespace(mountpoint=str(tmp_path.resolve()), fstype="nfs4", opts="rw")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount])
    assert "network share" in share_warning(tmp_path / "state")


def test_second_daemon_on_the_same_state_or_port(service, tmp_path):
    service.start()
    port = service.url.rpartition(":")[2]
    for options in (["--state", service.state, "--port", 0], ["--state", tmp_path / "other", "--port", port]):
        second = pitwatch("run", service.capture, *options)
        assert (second.returncode, f"process {service.process.pid}" in second.stderr) == (2, True)


@pytest.mark.parametrize("step_seconds", [-86_400, 86_400])
def test_clock_stepped(tmp_path, step_seconds):
    prepare(tmp_path)
    with contextlib.closing(connect(tmp_path)) as db:
        burst = bursts.start(db, chips.at_folder(db, "c", ""), "burst1", None, 1e9)
        watch = BurstWatch(db, Settings().burst, Summaries(Settings()), AlertBoard(db, []))
        watch.review([], 0, 1e9)
        watch.review([], 29, 1e9 + step_seconds)
        assert not bursts.require(db, burst).ended
        watch.review([], 31, 1e9 + step_seconds)
        assert bursts.require(db, burst).ended


def test_a_new_frame_overtakes_100_000_files_already_there():
    waiting = Waiting()
    for number in range(100_001):
        file = WaitingFile(b"%d" % number, Place("", "c", None), Signature(0, 0, 0), 0, True)
        waiting.schedule(file, due=number // 100_000)
    assert [waiting.next_due(now).path for now in (0, 1, 1)] == [b"99999", b"100000", b"99998"]
