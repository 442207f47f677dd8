"""Details and the history, through merges, moves and imports."""

import pytest

from pitwatch.chips import corrections
from pitwatch.chips.corrections import CorrectionError
from pitwatch.chips.details import ConflictError
from pitwatch.chips.importing import import_table
from pitwatch.store import chips, history, transaction
from pitwatch.store.history import UndoError


@pytest.fixture
def two(lab):
    lab.burst("lab/A/burst1")
    lab.burst("lab/B/burst1")
    return lab


def combine(lab, way, keep=None):
    with transaction(lab.db):
        if way == "merge":
            return corrections.merge_chips(lab.db, lab.chip("lab/A"), lab.chip("lab/B"), keep)
        return corrections.move_burst(lab.db, lab.bursts("lab/A")[0], lab.chip("lab/B"), keep)


@pytest.mark.parametrize("way", ["merge", "move"])
def test_details_are_kept_and_undo_takes_them_back(two, way):
    two.describe("lab/A", energy_mev=3, note="scratched")
    two.describe("lab/B", etch_hours=5, note="second box")
    before = two.figures()
    edit = combine(two, way)
    chip = two.report("lab/B")
    assert (chip.energy_mev, chip.etch_hours, chip.note) == (3, 5, "second box; scratched")
    corrections.undo(two.db, edit.id)
    assert two.figures() == before


@pytest.mark.parametrize("way", ["merge", "move"])
@pytest.mark.parametrize(("keep", "energy"), [("source", 3), ("target", 1)])
def test_conflicting_details_are_asked_about(two, way, keep, energy):
    two.describe("lab/A", energy_mev=3)
    two.describe("lab/B", energy_mev=1)
    with pytest.raises(ConflictError, match=r"energy \(MeV\) 3 against 1"):
        combine(two, way)
    assert two.energies() == {"lab/A": 3, "lab/B": 1}
    combine(two, way, keep)
    assert two.energies() == {"lab/B": energy}


def test_a_shot_does_not_merge_into_a_calibration_chip_unasked(two):
    two.describe("lab/A", role="shot")
    two.describe("lab/B", energy_mev=1)
    with pytest.raises(ConflictError, match="role"):
        combine(two, "merge")


def test_moving_a_burst_back_ends_the_merge(two):
    two.burst("lab/A/burst2", 1)
    combine(two, "merge")
    corrections.move_burst(two.db, two.bursts("lab/B")[0], corrections.chip_to_move_to(two.db, "lab/A", new=False))
    two.burst("lab/A/burst3", 4)
    assert two.good() == {"lab/A": 6, "lab/B": 3}


@pytest.mark.parametrize("slip", ["B", "lab/b", "b"])
def test_a_slip_for_a_chips_name_makes_no_new_chip(two, slip):
    with pytest.raises(CorrectionError, match="Do you mean lab/B"):
        corrections.chip_to_move_to(two.db, slip, new=False)
    assert len(chips.everything(two.db)) == 2


def test_a_double_tap_makes_one_edit(two):
    source, target, burst = two.chip("lab/A"), two.chip("lab/B"), two.bursts("lab/A")[0]
    for change in (
        lambda: corrections.exclude_burst(two.db, burst, True),
        lambda: corrections.review(two.db, two.frames("lab/B")[0], "dark"),
        lambda: two.describe("lab/B", energy_mev=2),
        lambda: corrections.merge_chips(two.db, chips.with_id(two.db, source.id), target),
    ):
        assert change() == change()
    last = history.latest(two.db)
    for _ in range(2):
        corrections.undo(two.db, last.id)
    assert [edit.undone_at is None for edit in history.newest_first(two.db, 9)] == [False, True, True, True]


def test_a_browser_undoes_only_its_own_change_and_never_one_that_was_built_upon(two):
    first, second = two.bursts("lab/A")[0], two.bursts("lab/B")[0]
    mine = corrections.exclude_burst(two.db, first, True, "mine")
    theirs = corrections.exclude_burst(two.db, second, True, "theirs")
    assert history.latest(two.db, "mine") == mine
    with pytest.raises(CorrectionError):
        corrections.undo(two.db, theirs.id, "mine")
    corrections.undo(two.db, mine.id, "mine")
    assert (two.good(), history.latest(two.db, "mine")) == ({"lab/A": 2, "lab/B": 0}, None)
    corrections.exclude_burst(two.db, second, False, "mine")
    with pytest.raises(UndoError, match="Undo that first: Included burst1 of lab/B"):
        corrections.undo(two.db, theirs.id, "theirs")


def test_an_import_made_ahead_of_the_frames_can_be_undone_after_them(lab):
    imported = import_table(lab.db, b"chip,energy_mev,um_per_px\nc1,2,0.3")
    assert [chip.name for chip in chips.awaited(lab.db)] == ["c1"]
    lab.burst("s/c1")
    assert (lab.report("s/c1").energy_mev, lab.report("s/c1").um_per_px, chips.awaited(lab.db)) == (2, 0.3, [])
    corrections.undo(lab.db, imported.edit.id)
    assert (lab.report("s/c1").energy_mev, lab.report("s/c1").um_per_px) == (None, None)


def test_correcting_a_misspelt_folder_gives_it_the_details_that_waited(lab):
    import_table(lab.db, b"chip,energy_mev\nchip1,2")
    lab.burst("s/chp1")
    lab.move("s/chp1", "s/chip1")
    lab.notice()
    assert (lab.energies(), chips.awaited(lab.db)) == ({"s/chip1": 2}, [])


def test_the_next_series_table_asks_and_then_waits_for_its_chips(lab):
    lab.burst("may/c1")
    import_table(lab.db, b"chip,energy_mev,etch_hours\nc1,2,5")
    following = b"chip,energy_mev,etch_hours\nc1,2,7\nc2,3,7"
    with pytest.raises(ConflictError, match="next series") as asked:
        import_table(lab.db, following)
    assert ("wait" in asked.value.choices, chips.awaited(lab.db)) == (True, [])
    assert "Not photographed yet: c1, c2" in import_table(lab.db, following, "wait").report
    lab.move("may", "May 2027")
    lab.notice()
    lab.burst("june/c1")
    assert [lab.report(name).etch_hours for name in ("May 2027/c1", "june/c1")] == [5, 7]


@pytest.mark.parametrize(("choice", "expected"), [("keep", (2.5, "cracked", 6)), ("replace", (2, None, 6))])
def test_importing_again_first_shows_the_corrections_that_it_would_revert(lab, choice, expected):
    lab.burst("s/c1")
    table = "chip,energy_mev,etch_hours,excluded_because\ns/c1,2,{},"
    import_table(lab.db, table.format(4).encode())
    import_table(lab.db, table.format(5).encode())  # the table may correct itself
    lab.describe("s/c1", energy_mev=2.5, excluded_because="cracked")
    with pytest.raises(ConflictError) as asked:
        import_table(lab.db, table.format(6).encode())
    shown = [(each.field, each.current, each.proposed) for each in asked.value.differences]
    assert (shown, lab.report("s/c1").etch_hours) == (
        [("energy_mev", 2.5, 2), ("excluded_because", "cracked", None)],
        5,
    )
    import_table(lab.db, table.format(6).encode(), choice)
    chip = lab.report("s/c1")
    assert (chip.energy_mev, chip.excluded_because, chip.etch_hours) == expected
