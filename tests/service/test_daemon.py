"""The main job, through a real process."""

import json
import signal
import socket

import pytest

from tests.running import eventually, pitwatch
from tests.scenes import picture, save, save_burst, scene


def test_a_burst_becomes_a_histogram_metrics_and_an_alert(service):
    service.start(optics__um_per_px=0.3)
    assert service.get("/healthz")["healthy"]
    save_burst(service.capture / "s/c/burst1", good=2, blurred=3, mark=1, dark=1)
    service.expect(good=2, blurred=3, mark=1, dark=1)

    chip = service.chips()["s/c"]
    truth = [radius for seed in (0, 1) for radius in scene("good", seed).pits[scene("good", seed).whole]["radius"]]
    assert chip["pits"] == sum(chip["histogram"]["counts"]) == pytest.approx(len(truth), abs=2)
    assert chip["mean_radius_px"] == pytest.approx(sum(truth) / len(truth), abs=0.2)
    assert (chip["series"], chip["polarity"], chip["sem_radius_px"], chip["um_per_px"]) == ("s", "white", None, 0.3)

    (alert,) = eventually(lambda: service.alerts("low_yield"))
    assert (alert["chip"], alert["burst"]) == ("s/c", "burst1")
    assert "2 good of 7; 3 out of focus" in alert["message"]
    assert alert["message"] in [json.loads(line).get("message") for line in service.log.splitlines()]
    metrics = service.http.get("/metrics").text
    assert 'pitwatch_frames_total{verdict="blurred"} 3.0' in metrics
    assert 'pitwatch_alerts_active{kind="low_yield"} 1.0' in metrics


def test_a_restart_neither_repeats_nor_loses_a_frame(service):
    save_burst(service.capture / "c", good=2)
    service.start().expect(good=2)
    assert service.stop() == 0
    save(service.capture / "c/late.png", picture("good", 5))
    service.start().expect(good=3)
    assert service.log.count('"event": "frame"') == 1


def test_a_field_seen_again_counts_once_from_its_sharpest_view(service):
    service.start()
    save(service.capture / "c/burst1/a.png", picture(steps=-1.0))
    service.expect(good=1)
    save(service.capture / "c/burst2/a.png", picture())
    service.expect(good=2)
    softer, sharper = (service.get(f"/api/frames/{frame['id']}") for frame in service.frames("c"))
    assert service.chips()["c"]["pits"] == sharper["pits_in_histogram"] == len(sharper["pits"])
    assert [view["id"] for view in softer["sharper_views"]] == [sharper["id"]]


def test_an_archive_is_summed_up_before_anyone_asks(service):
    for chip in range(3):
        save_burst(service.capture / f"c{chip}", 10 * chip, good=4)
    service.start().expect(good=12)
    eventually(lambda: not service.unsummed_chips())


def test_pauses_separate_bursts_and_files_already_there_are_one(service):
    save_burst(service.capture / "c", good=2)
    service.start().expect(good=2)
    service.await_burst_end("c")
    save_burst(service.capture / "c", 2, good=1)
    service.expect(good=3)
    assert [(burst["name"], len(burst["frames"])) for burst in service.bursts("c")] == [("1", 2), ("2", 1)]


def test_a_changed_cut_or_pattern_needs_no_images(service):
    save(service.capture / "x-1.png", picture())
    service.start().expect(good=1)
    pits = service.chips()["x"]["pits"]
    service.stop()
    (service.capture / "x-1.png").unlink()
    service.start(histogram__min_radius_px=18, capture__pattern=r"-(?P<chip>\d)")
    assert 0 < service.chips()["1"]["pits"] < pits


def test_the_demo_shows_a_histogram_and_then_a_bad_burst(service):
    service.start(["demo"])
    eventually(lambda: any(chip["pits"] for chip in service.chips().values()))
    (alert,) = eventually(lambda: service.alerts("low_yield"), 180)
    assert alert["chip"] == "series2/chip01"
    assert service.get("/api/spectrum", id="shots/shot1", calibration="demo")["measured"] > 100
    service.process.send_signal(signal.SIGINT)
    assert service.process.wait(30) == 0


@pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="systemd's socket needs Unix")
def test_systemd_hears_ready_watchdog_and_stopping(service, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "n"))
        systemd.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "n"))
        service.launch()
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        service.process.terminate()
        eventually(lambda: systemd.recv(99) == b"STOPPING=1")


def test_one_state_belongs_to_one_capture_folder_which_may_move(service, tmp_path):
    save(service.capture / "c/1.png", picture())
    save(tmp_path / "other/c/1.png", picture("good", 1))
    assert pitwatch("run", service.capture, "--once", "--state", service.state).returncode == 0
    refused = pitwatch("run", tmp_path / "other", "--once", "--state", service.state)
    assert (refused.returncode, "--state" in refused.stderr) == (2, True)
    moved = pitwatch("run", service.capture.rename(tmp_path / "moved"), "--once", "--state", service.state)
    assert "frames: 1 good" in moved.stdout
