import contextlib
import json
import sqlite3

import cv2
import pytest

from pitwatch.store import StateError, connect, prepare
from pitwatch.store.migrations import Step, released_steps
from tests.running import eventually, pitwatch
from tests.scenes import picture, save, save_burst


def test_measure_prints_a_line_for_each_image_in_order(tmp_path):
    files = [save(tmp_path / "b.png", picture()), tmp_path / "absent.png", save(tmp_path / "a.bmp", picture("dark"))]
    run = pitwatch("measure", "--json", *files, workers__count=2)
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(line["path"], line["verdict"]) for line in lines] == [
        *zip(map(str, files), ["good", "unreadable", "dark"], strict=True)
    ]
    assert (lines[0]["width"], lines[0]["height"], lines[0]["polarity"]) == (640, 480, "white")
    assert {"x", "y", "radius"} <= set(lines[0]["pits"][0])
    assert (run.returncode, run.stderr) == (1, "")


def test_overlays_of_like_named_images_are_both_kept(tmp_path):
    files = [save(tmp_path / f"{seed}/1.png", picture("good", seed)) for seed in (0, 1)]
    assert pitwatch("measure", "--overlay", tmp_path / "out", *files).returncode == 0
    overlays = [cv2.imread(str(file)).astype(int) for file in (tmp_path / "out").glob("*.png")]
    assert [(overlay[..., 1] - overlay[..., 0] > 100).sum() > 500 for overlay in overlays] == [True, True]


def test_once_sums_up_and_agrees_with_measure(service):
    save_burst(service.capture / "c", good=1, blurred=3)
    run = pitwatch("run", service.capture, "--once", "--state", service.state)
    pits = json.loads(pitwatch("measure", "--json", service.capture / "c/000.png").stdout)["pits"]
    assert run.returncode == 0
    assert f"pits: {len(pits)};" in run.stdout
    assert "standard error not known" in run.stdout
    assert "low_yield" in run.stdout
    save(service.capture / "c/bad.png", b"?")
    assert pitwatch("run", service.capture, "--once", "--state", service.state).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["run", "--once"], "capture.dir"),
        (["run", "{}/absent", "--once", "--state", "{}/state"], "absent"),
        (["run", "{}", "--state", "{}"], "must not be the capture folder"),
        (["measure", "--model", "{}", "a.png"], "classifier.tflite"),
        (["measure", "--config", "{}/absent.toml", "a.png"], "absent.toml"),
        (["backup", "{}/copy", "--state", "{}/state"], "no results"),
    ],
)
def test_wrong_usage_exits_with_2_and_names_the_cause(tmp_path, arguments, named):
    run = pitwatch(*(argument.format(tmp_path) for argument in arguments))
    assert (run.returncode, named in run.stderr, "Traceback" in run.stderr) == (2, True, False)


def test_simulate_is_repeatable_and_its_truth_matches_its_files(tmp_path):
    options = ["--frames", 20, "--bursts", 1, "--width", 640, "--height", 480]
    for name in "ab":
        assert pitwatch("simulate", tmp_path / name, *options).returncode == 0
    truth = [json.loads(line) for line in (tmp_path / "a/truth.jsonl").read_text().splitlines()]
    assert len(truth) == 20
    assert {"good", "mark", "dark", "crowded", "blurred", "empty"} == {frame["verdict"] for frame in truth}
    assert all(
        (tmp_path / "a" / each["path"]).read_bytes() == (tmp_path / "b" / each["path"]).read_bytes() for each in truth
    )
    assert pitwatch("simulate", tmp_path / "a").returncode == 2


def test_check_shows_places_and_mends_and_changes_nothing(service, tmp_path):
    save_burst(service.capture / "s/c/burst2", good=2)
    run = pitwatch("check", service.capture, "--state", service.state, "--port", 0)
    assert (run.returncode, "chip s/c, burst2: 2 frames" in run.stdout) == (0, True)
    assert not service.state.exists()
    run = pitwatch("check", tmp_path / "absent", "--state", service.state, "--model", tmp_path, "--port", 0)
    assert (run.returncode, run.stdout.count("PROBLEM")) == (1, 2)


def test_check_doubts_one_frame_to_a_chip(service):
    for name in "xyz":
        save(service.capture / f"c/{name}/1.png", picture())
    run = pitwatch("check", service.capture, "--state", service.state, "--port", 0)
    assert (run.returncode, "3 of 3 chips have only one frame" in run.stdout) == (1, True)


def test_a_backup_taken_while_running_is_a_state_folder(service, tmp_path):
    save_burst(service.capture / "c", good=2)
    service.start().expect(good=2)
    service.post(f"/api/frames/{service.frames('c')[0]['id']}/review", verdict="mark")
    statuses = [pitwatch("backup", tmp_path / "copy", "--state", service.state).returncode for _ in range(2)]
    assert statuses == [0, 2]
    service.state = tmp_path / "copy"
    service.restart().expect(good=1, mark=1)


def test_reanalyse_redoes_outdated_frames_and_keeps_reviews_and_lost_frames(service):
    save_burst(service.capture / "c", good=3)
    save(service.capture / "c/soft.png", picture("blurred", kind="black"))
    service.start().expect(good=3, blurred=1)
    rejected, _, lost, accepted = service.frames("c")
    service.post(f"/api/frames/{rejected['id']}/review", verdict="mark")
    service.post(f"/api/frames/{accepted['id']}/review", verdict="good")
    (service.capture / lost["path"]).unlink()
    service.restart(pits__max_radius_px=40)
    eventually(lambda: not service.frames("c")[2]["on_disk"])

    def outdated_warning():
        return next(each["message"] for each in service.chips()["c"]["warnings"] if each["kind"] == "outdated")

    assert outdated_warning().startswith("4 frames were read with an earlier")
    assert pitwatch("reanalyse", "--state", service.state).returncode == 2  # not the daemon's settings

    run = pitwatch("reanalyse", "--state", service.state, pits__max_radius_px=40)
    assert (run.returncode, "reanalysed: 3" in run.stdout, "gone: 1" in run.stdout) == (0, True, True)
    assert service.counts() == {"good": 3, "mark": 1}
    assert all(frame["pit_count"] for frame in service.frames("c"))
    assert "mixed" in outdated_warning()


def test_a_newer_database_is_refused_untouched(service):
    service.state.mkdir()
    prepare(service.state, [*released_steps(), Step("CREATE TABLE future (x)")])
    before = (service.state / "pitwatch.sqlite").read_bytes()
    run = pitwatch("run", service.capture, "--once", "--state", service.state)
    assert (run.returncode, "newer Pitwatch" in run.stderr) == (2, True)
    assert (service.state / "pitwatch.sqlite").read_bytes() == before


def test_a_migration_keeps_the_data_and_a_failed_one_changes_nothing(tmp_path):
    first = [Step("CREATE TABLE t (a); INSERT INTO t VALUES (1)")]
    prepare(tmp_path, first)
    with pytest.raises(StateError):
        prepare(tmp_path, [*first, Step("DELETE FROM t; nonsense")])
    prepare(tmp_path, [*first, Step("ALTER TABLE t ADD COLUMN b DEFAULT 2")])
    with contextlib.closing(connect(tmp_path)) as db:
        assert tuple(db.execute("SELECT * FROM t").fetchone()) == (1, 2)
    with contextlib.closing(sqlite3.connect(tmp_path / "before-format-2.sqlite")) as copy:
        assert copy.execute("SELECT * FROM t").fetchall() == [(1,)]
