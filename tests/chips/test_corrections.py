import csv
import io

import pytest

from tests.running import eventually
from tests.scenes import picture, save, save_burst


@pytest.fixture
def two_chips(service):
    save_burst(service.capture / "a/burst1", good=2)
    save_burst(service.capture / "a/burst2", 2, good=1)
    save_burst(service.capture / "b/burst1", 3, good=1)
    service.start().expect(good=4)
    return service


def good_frames(service):
    return {name: chip["frames"]["good"] for name, chip in service.chips().items()}


def undo(service, answer):
    return service.post(f"/api/edits/{answer['edit']['id']}/undo")


def test_accepting_measures_a_frame_and_survives_a_restart(service):
    save(service.capture / "c/1.png", picture("blurred", kind="black"))
    service.start().expect(blurred=1)
    (frame,) = service.frames("c")
    accepted = service.post(f"/api/frames/{frame['id']}/review", verdict="good")
    assert service.chips()["c"]["pits"] > 0
    service.restart().expect(good=1)
    assert service.get(f"/api/frames/{frame['id']}")["machine_verdict"] == "blurred"
    undo(service, accepted)
    assert (service.counts(), service.chips()["c"]["pits"]) == ({"blurred": 1}, 0)


def test_rejecting_the_sharpest_view_brings_back_the_next(service):
    save(service.capture / "c/1.png", picture())
    save(service.capture / "c/2.png", picture(steps=-1.0))
    service.start().expect(good=2)
    before = service.chips()["c"]["mean_radius_px"]
    service.post(f"/api/frames/{service.frames('c')[0]['id']}/review", verdict="mark")
    assert service.chips()["c"]["mean_radius_px"] == pytest.approx(before + 0.6, abs=0.3)


def test_move_exclude_and_merge_are_undone_in_turn(two_chips):
    before = two_chips.chips()
    first, second = (burst["id"] for burst in two_chips.bursts("a"))
    moved = two_chips.post(f"/api/bursts/{second}/move", chip="s/new")
    assert good_frames(two_chips) == {"a": 2, "b": 1, "s/new": 1}
    merged = two_chips.post("/api/chip/merge?id=b", into="a")
    assert [burst["name"] for burst in two_chips.bursts("a")] == ["burst1", "burst1 of b"]
    excluded = two_chips.post(f"/api/bursts/{first}/exclude", excluded=True)
    assert two_chips.chips()["a"]["pits"] == before["b"]["pits"]
    assert two_chips.http.post(f"/api/edits/{moved['edit']['id']}/undo").status_code == 409
    for answer in (excluded, merged, moved):
        undo(two_chips, answer)
    assert two_chips.chips() == before


def test_later_bursts_of_a_merged_folder_follow_it_and_come_back_on_undo(two_chips):
    merged = two_chips.post("/api/chip/merge?id=b", into="a")
    save_burst(two_chips.capture / "b/burst2", 4, good=1)
    two_chips.expect(good=5)
    assert good_frames(two_chips) == {"a": 5}
    undo(two_chips, merged)
    assert good_frames(two_chips) == {"a": 3, "b": 2}


def test_making_a_chip_blank_resolves_its_low_yield(service):
    service.start()
    save_burst(service.capture / "c", empty=4)
    eventually(lambda: service.alerts("low_yield"))
    service.post("/api/chip/details?id=c", role="blank")
    eventually(lambda: not service.alerts("low_yield"))


def test_the_queue_offers_the_least_certain_first_and_drops_the_reviewed(two_chips):
    queue = two_chips.get("/api/review")["frames"]
    assert [frame["confidence"] for frame in queue] == sorted(frame["confidence"] for frame in queue)
    two_chips.post(f"/api/frames/{queue[0]['id']}/review", verdict="good")
    assert two_chips.get("/api/review")["frames"] == queue[1:]
    assert two_chips.get("/api/status")["reviewed"] == 1


def test_the_download_holds_the_pits_of_the_histogram(two_chips):
    rows = list(csv.DictReader(io.StringIO(two_chips.http.get("/api/chip/pits.csv?id=a").content.decode("utf-8-sig"))))
    chip = two_chips.chips()["a"]
    assert len(rows) == chip["pits"]
    assert sum(float(row["radius_px"]) for row in rows) / len(rows) == pytest.approx(chip["mean_radius_px"], abs=1e-3)


def test_senseless_requests_get_an_answer_and_change_nothing(two_chips):
    burst = two_chips.bursts("a")[0]
    for path, body, status in [
        ("/api/chip/merge?id=a", {"into": "a"}, 409),
        ("/api/chip/merge?id=a", {"into": "nowhere"}, 404),
        (f"/api/bursts/{burst['id']}/move", {"chip": " "}, 409),
        (f"/api/bursts/{burst['id']}/restore", {}, 409),
        (f"/api/frames/{burst['frames'][0]['id']}/review", {"verdict": "unreadable"}, 409),
        (f"/api/frames/{10**30}/review", {"verdict": "good"}, 422),
        ("/api/alerts/test", {}, 409),
    ]:
        assert two_chips.http.post(path, json=body).status_code == status, path
    assert two_chips.get("/api/status")["edit"] is None
