"""Another chip's files, or a retake, saved over a finished burst."""

import pytest

from pitwatch.chips import corrections, overwrites
from pitwatch.store import history
from pitwatch.store.decisions import Answer
from tests.lab import field
from tests.made_up_pits import view_of


def photograph(lab, folder, radius, count, backwards=False):
    numbers = range(count)[:: -1 if backwards else 1]
    for number in numbers:
        seed = 1000 * int(folder[-1]) + 10 * radius + number
        lab.save(f"{folder}/{number}.png", view_of(field(seed, radius=radius)))
        lab.notice()
    lab.end_bursts()


def chips_of(lab):
    return {chip.id: (chip.frames["good"], round(chip.mean_radius_px / 5) * 5) for chip in lab.summaries.all(lab.db)}


def new_chip(lab, name):
    return corrections.chip_to_move_to(lab.db, name, new=True)


@pytest.fixture(params=[(2, False), (3, False), (5, False), (5, True)], ids=str)
def second(request, lab):
    """The number of the second chip's frames, which have overwritten a burst of three."""
    photograph(lab, "s/a/burst1", 20, 3)
    lab.describe("s/a", energy_mev=1)
    photograph(lab, "s/a/burst1", 30, *request.param)
    return request.param[0]


def test_the_question_is_asked_and_the_chip_stays_out_of_calibrations_meanwhile(lab, second):
    (question,) = overwrites.open_questions(lab.db)
    assert (question.chip, question.overwritten) == ("s/a", min(second, 3))
    assert ("overwritten", "s/a") in lab.alerts()
    assert "overwritten" in lab.summaries.specimen(lab.db, lab.chip("s/a"), with_views=False).details.excluded_because


def test_another_chip_puts_both_right_and_undo_asks_again(lab, second):
    before = lab.figures()
    edit = overwrites.give_to(lab.db, lab.bursts("s/a")[1], new_chip(lab, "s/b"))
    lab.end_bursts()
    assert (chips_of(lab), lab.energies()) == ({"s/a": (3, 20), "s/b": (second, 30)}, {"s/a": 1, "s/b": None})
    assert (overwrites.open_questions(lab.db), lab.alerts()) == ([], [])
    history.undo(lab.db, edit.id)
    lab.end_bursts()
    assert lab.figures() == before


@pytest.mark.parametrize("answer", list(Answer))
def test_the_other_answers(lab, second, answer):
    overwrites.answer(lab.db, lab.bursts("s/a")[1], answer)
    expected = {Answer.SAME_CHIP: 3 + second, Answer.RETAKE: max(3, second), Answer.MISTAKE: 3}[answer]
    assert (lab.good(), overwrites.open_questions(lab.db)) == ({"s/a": expected}, [])


@pytest.mark.parametrize("restore_first", [True, False])
def test_restore_and_move_in_either_order(lab, second, restore_first):
    old, new = lab.bursts("s/a")
    steps = [lambda: overwrites.restore(lab.db, old), lambda: corrections.move_burst(lab.db, new, new_chip(lab, "s/b"))]
    for step in steps if restore_first else reversed(steps):
        step()
    assert chips_of(lab) == {"s/a": (3, 20), "s/b": (second, 30)}


@pytest.mark.parametrize("restored", [True, False])
@pytest.mark.parametrize("moved", ["s/a", "s/a/burst1"])
def test_moving_the_files_puts_both_right_for_good(lab, second, moved, restored):
    if restored:
        overwrites.restore(lab.db, lab.bursts("s/a")[0])
    lab.move(moved, moved.replace("s/a", "s/b"))
    lab.notice()
    assert (chips_of(lab), lab.energies()) == ({"s/a": (3, 20), "s/b": (second, 30)}, {"s/a": 1, "s/b": None})
    lab.move("s", "t")
    lab.notice()
    assert chips_of(lab) == {"t/a": (3, 20), "t/b": (second, 30)}


def test_one_answer_covers_all_the_second_chips_bursts(lab):
    for radius, bursts in ((20, 2), (30, 3)):
        for burst in range(1, bursts + 1):
            photograph(lab, f"a/burst{burst}", radius, 2)
    (question,) = overwrites.open_questions(lab.db)
    assert question.bursts == ["burst1 (2)", "burst2 (2)", "burst3"]
    overwrites.give_to(lab.db, lab.bursts("a")[2], new_chip(lab, "b"))
    assert chips_of(lab) == {"a": (4, 20), "b": (6, 30)}


@pytest.mark.parametrize("way", ["oldest first", "newest first", "restore"])
def test_the_original_returns_after_two_overwrites(lab, way):
    for radius in (20, 30, 40):
        photograph(lab, "a/burst1", radius, 2)
    first, *later = lab.bursts("a")
    assert len(overwrites.open_questions(lab.db)) == 2
    if way == "restore":
        overwrites.restore(lab.db, first)
        assert chips_of(lab) == {"a": (2, 20)}
    for burst, name in list(zip(later, "bc", strict=True))[:: -1 if way == "newest first" else 1]:
        overwrites.give_to(lab.db, burst, new_chip(lab, name))
    assert chips_of(lab) == {"a": (2, 20), "b": (2, 30), "c": (2, 40)}


def test_a_backup_does_not_answer_the_question_and_putting_it_back_restores_the_chip(lab):
    photograph(lab, "s/a/burst1", 20, 3)
    lab.copy("s", "backup/s")
    lab.notice()
    photograph(lab, "s/a/burst1", 30, 3)
    assert (list(lab.good()), len(overwrites.open_questions(lab.db))) == (["s/a"], 1)
    lab.copy("backup/s", "s")
    lab.notice()
    assert chips_of(lab) == {"s/a": (3, 20)}
