"""Renaming, copying, archiving and reusing names. Each case is noticed in several orders."""

import os
import random
from pathlib import Path

import pytest

from pitwatch.capture import CaptureFolder
from pitwatch.chips import corrections, overwrites
from pitwatch.store import alerts, frames, history
from tests.lab import BLURRED, PITS, Lab


@pytest.fixture(params=["scan", 1, 2, 3])
def notice(request, lab):
    if request.param == "scan":
        return lab.notice
    return lambda: lab.notice(random.Random(request.param).shuffle, regroup_always=True)


def series(lab, *energies):
    for number, energy in enumerate(energies, 11):
        lab.burst(f"s/chip{number}/burst1")
        lab.burst(f"s/chip{number}/burst2")
        lab.describe(f"s/chip{number}", energy_mev=energy)


def renamed(figures, old, new):
    return {
        name.replace(old, new, 1): chip | {"id": name.replace(old, new, 1), "series": new.strip("/")}
        for name, chip in figures.items()
    }


def test_energies_follow_a_chain_of_renames(lab, notice):
    series(lab, 1, 2, 3)
    radii = [lab.report(f"s/chip{number}").mean_radius_px for number in (11, 12, 13)]
    for number in (13, 12, 11):
        lab.move(f"s/chip{number}", f"s/chip{number + 1}")
    notice()
    lab.end_bursts()
    assert lab.energies() == {"s/chip12": 1, "s/chip13": 2, "s/chip14": 3}
    assert [lab.report(f"s/chip{number}").mean_radius_px for number in (12, 13, 14)] == radii
    assert not lab.alerts()


def test_two_chips_swap_names(lab, notice):
    series(lab, 1, 2)
    for old, new in [("s/chip11", "x"), ("s/chip12", "s/chip11"), ("x", "s/chip12")]:
        lab.move(old, new)
    notice()
    assert (lab.energies(), lab.good()) == ({"s/chip11": 2, "s/chip12": 1}, {"s/chip11": 4, "s/chip12": 4})


@pytest.mark.parametrize("before", ["frame deleted", "chip archived", "merged", "restored", "moved to a new chip"])
def test_a_renamed_series_is_unchanged(lab, notice, before):
    series(lab, 1, 1)
    if before == "frame deleted":
        lab.delete("s/chip11/burst1/0.png")
    elif before == "chip archived":
        lab.delete("s/chip11")
    elif before == "merged":
        corrections.merge_chips(lab.db, lab.chip("s/chip12"), lab.chip("s/chip11"))
    elif before == "restored":
        lab.burst("s/chip11/burst1", 3)
        overwrites.restore(lab.db, lab.bursts("s/chip11")[0])
    else:
        corrections.move_burst(lab.db, lab.bursts("s/chip11")[0], corrections.chip_to_move_to(lab.db, "s/x", new=True))
    notice()
    figures = lab.figures()
    lab.move("s", "t")
    notice()
    assert lab.figures() == renamed(figures, "s/", "t/")


@pytest.mark.parametrize("rename", [None, "burst", "chip", "chip, unnoticed"])
@pytest.mark.parametrize("correction", ["excluded", "moved"])
def test_a_name_that_is_used_again_starts_clean(lab, notice, correction, rename):
    lab.burst("a/burst1")
    lab.burst("b/burst1", 1)
    lab.describe("a", note="first")
    if correction == "excluded":
        corrections.exclude_burst(lab.db, lab.bursts("a")[0], True)
    else:
        corrections.move_burst(lab.db, lab.bursts("a")[0], lab.chip("b"))
    if rename:
        lab.move(*(("a/burst1", "a/burst9") if rename == "burst" else ("a", "old")))
    if rename != "chip, unnoticed":
        notice()
    for number in range(3):
        lab.save(f"a/burst1/{number}.png")
    notice()
    lab.end_bursts()
    good = {name: count for name, count in lab.good().items() if count}
    assert good == {"a": 3, "b": 1 if correction == "excluded" else 3}
    assert lab.report("a").note == ("first" if rename in (None, "burst") else None)
    assert not lab.alerts()


@pytest.mark.parametrize("backup", ["backup/s", "s2"])
@pytest.mark.parametrize("noticed_between", [True, False])
def test_a_backup_makes_no_second_chip_when_most_originals_are_archived(lab, notice, backup, noticed_between):
    series(lab, 1)
    figures = lab.figures()
    lab.copy("s", backup)
    if noticed_between:
        notice()
        assert lab.figures() == figures
    lab.delete("s/chip11/burst1")
    lab.delete("s/chip11/burst2/0.png")
    notice()
    assert lab.figures() == figures
    assert all(frame.on_disk for frame in lab.frames("s/chip11"))
    lab.burst("s/chip11/burst3")
    assert lab.good() == {"s/chip11": 6}


@pytest.mark.parametrize("backup", ["backup/s", "s2"])
@pytest.mark.parametrize("noticed_between", [True, False])
def test_a_chip_that_survives_only_in_a_backup_stays_in_its_series(lab, backup, noticed_between):
    series(lab, 1, 2)
    figures = lab.figures()
    lab.copy("s", backup)
    if noticed_between:
        lab.notice()
    lab.delete("s/chip11")
    lab.notice()
    assert lab.figures() == figures
    lab.delete("s")
    lab.notice()
    assert lab.energies() == {f"{backup}/chip11": 1, f"{backup}/chip12": 2}


@pytest.mark.parametrize("backup", ["backup/s", "a", "z"])
def test_a_backup_that_is_there_at_the_first_start_is_not_taken_for_the_original(lab, notice, backup):
    for number in range(4):
        lab.save(f"s/c/burst1/{number}.png")
    lab.copy("s", backup)
    lab.delete("s/c/burst1/0.png")
    lab.first_start = True
    notice()
    assert lab.good() == {"s/c": 4}


@pytest.mark.parametrize("noticed_between", [True, False])
def test_exclusions_and_scale_survive_copying_and_deleting(lab, notice, noticed_between):
    series(lab, 1, 2)
    lab.describe("s/chip11", um_per_px=0.3)
    corrections.exclude_burst(lab.db, lab.bursts("s/chip11")[0], True)
    figures = lab.figures()
    lab.copy("s", "t")
    if noticed_between:
        notice()
    lab.delete("s")
    notice()
    assert lab.figures() == renamed(figures, "s/", "t/")


def test_a_chip_that_is_moved_file_by_file_arrives_whole_and_can_be_undone(lab):
    series(lab, 1)
    lab.delete("s/chip11/burst2/1.png")
    exclusion = corrections.exclude_burst(lab.db, lab.bursts("s/chip11")[0], True)
    for path in ("burst1/0.png", "burst2/0.png", "burst1/1.png"):
        lab.move(f"s/chip11/{path}", f"t/c/{path}")
        lab.notice()
    assert (lab.good(), lab.energies()) == ({"t/c": 2}, {"t/c": 1})
    history.undo(lab.db, exclusion.id)
    assert (lab.good(), [burst.name for burst in lab.bursts("t/c")]) == ({"t/c": 4}, ["burst1", "burst2"])


def test_a_chip_follows_its_copy_when_the_originals_are_deleted_slowly(lab):
    lab.burst("s/c/burst1", 5)
    lab.copy("s", "t")
    for number in range(5):
        lab.notice()
        assert lab.good() == {"s/c": 5}
        lab.delete(f"s/c/burst1/{number}.png")
    lab.notice()
    assert lab.good() == {"t/c": 5}


def test_a_chip_with_one_frame_retaken_is_renamed_whole(lab, notice):
    lab.burst("a/burst1", 4)
    lab.burst("a/burst1", 1)
    lab.move("a", "b")
    notice()
    assert (lab.good(), len(overwrites.open_questions(lab.db))) == ({"b": 4}, 1)


def test_one_frame_kept_as_an_example_does_not_carry_off_an_archived_chip(lab, notice):
    lab.burst("s/c/burst1", 4)
    (lab.root / "examples").mkdir()
    (lab.root / "examples/nice.png").write_bytes((lab.root / "s/c/burst1/0.png").read_bytes())
    notice()
    lab.delete("s")
    notice()
    assert lab.good() == {"s/c": 4}


def test_a_burst_moved_to_another_folder_takes_its_exclusion_but_not_its_chips_energy(lab, notice):
    series(lab, 1)
    corrections.exclude_burst(lab.db, lab.bursts("s/chip11")[1], True)
    lab.move("s/chip11/burst2", "s/other/burst1")
    notice()
    assert (lab.energies(), lab.good()) == ({"s/chip11": 1, "s/other": None}, {"s/chip11": 2, "s/other": 0})


def test_chips_of_different_energies_stay_apart_in_one_folder_until_merged(lab, notice):
    series(lab, 1, 3)
    for burst in (1, 2):
        lab.move(f"s/chip12/burst{burst}", f"s/chip11/burst{burst + 2}")
    notice()
    assert lab.energies() == {"s/chip11": 1, "s/chip11 (moved in)": 3}
    assert lab.report("s/chip11 (moved in)").warnings[0].kind == "moved_in"
    corrections.merge_chips(lab.db, lab.chip("s/chip11 (moved in)"), lab.chip("s/chip11"), "target")
    assert (lab.energies(), lab.good()) == ({"s/chip11": 1}, {"s/chip11": 8})


def test_a_chip_renamed_to_an_archived_ones_name_does_not_blend_with_it(lab, notice):
    series(lab, 1, 2)
    lab.delete("s/chip12")
    notice()
    lab.move("s/chip11", "s/chip12")
    notice()
    assert lab.energies() == {"s/chip12": 1, "s/chip12 (earlier)": 2}


@pytest.mark.parametrize("folder", ["c", "c/burst1"])
def test_every_frame_saved_under_one_name_counts(lab, folder):
    for _ in range(2):
        for _ in range(3):
            lab.save(f"{folder}/live.png")
            lab.notice()
        lab.end_bursts()
    assert (lab.good(), lab.report("c").pits, lab.alerts()) == ({"c": 6}, 6 * PITS, [])


def test_numbering_that_restarts_within_a_burst_loses_nothing(lab):
    for number in (0, 1, 2, 0, 1):
        lab.save(f"c/burst1/{number}.png")
        lab.notice()
    lab.end_bursts()
    assert (lab.good(), len(lab.bursts("c")), lab.alerts()) == ({"c": 5}, 1, [])


def test_a_folder_that_is_archived_and_filled_again_counts_in_full(lab):
    lab.burst("c/burst1")
    lab.delete("c")
    lab.notice()
    lab.burst("c/burst1")
    assert (lab.good(), lab.alerts()) == ({"c": 4}, [])
    assert [burst.name for burst in lab.bursts("c")] == ["burst1", "burst1 (2)"]


def test_a_camera_that_saves_the_same_bytes_again_gives_frames_but_no_more_pits(lab, notice):
    content = lab.save("c/0.png")
    for number in range(1, 4):
        (lab.root / f"c/{number}.png").write_bytes(content)
    (lab.root / "c/0 - Copy.png").write_bytes(content)
    os.utime(lab.root / "c/0 - Copy.png", (1, 1))
    lab.notice_file(b"c/0.png")
    lab.notice_file(b"c/0 - Copy.png")
    notice()
    lab.move("c", "d")
    notice()
    assert (lab.good(), lab.report("d").pits) == ({"d": 4}, PITS)


class CaseBlindFolder(CaptureFolder):
    """Finds a file under any letter case, as Windows does."""

    def locate(self, path):
        found = self.root
        for part in Path(os.fsdecode(path)).parts:
            alike = [each for each in found.glob("*") if each.name.casefold() == part.casefold()]
            found = alike[0] if alike else found / part
        return found


def test_changing_only_a_folders_letter_case_renames_its_chip(tmp_path):
    lab = Lab(tmp_path, CaseBlindFolder)
    lab.burst("chipa/burst1")
    lab.describe("chipa", energy_mev=2)
    lab.move("chipa", "ChipA")
    lab.notice()
    lab.notice_file(b"chipa/burst1/0.png")  # a late event
    lab.notice()
    assert (lab.good(), lab.energies()) == ({"ChipA": 2}, {"ChipA": 2})
    assert all(frame.path.startswith(b"ChipA") for frame in lab.frames("ChipA"))
    lab.close()


def test_an_acknowledged_alert_stays_so_when_its_folder_is_renamed(lab, notice):
    lab.burst("a/burst1", readings=[BLURRED] * 4)
    (alert,) = alerts.newest_first(lab.db, -1)
    alerts.close(lab.db, alert.id, acknowledged=True)
    lab.move("a/burst1", "b/burst2")
    notice()
    lab.end_bursts()
    (after,) = alerts.newest_first(lab.db, -1)
    assert (after.id, after.acknowledged, after.chip, "Chip b, burst2" in after.message) == (alert.id, True, "b", True)


def test_the_total_of_frames_read_never_falls(lab):
    lab.burst("c/burst1", 3)
    lab.burst("c/burst1", readings=[BLURRED] * 3)
    lab.delete("c")
    lab.notice()
    lab.restart()
    assert frames.totals_read(lab.db) == {"good": 3, "blurred": 3}
