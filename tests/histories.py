"""Random histories of saving, housekeeping and correcting, played against a model of what the figures should be.

The model knows what the program has to work out: which chip and burst each exposure was taken for. Each frame has six
pits of its own, so a chip's frames and pits show at once whether one was lost or counted twice.
"""

import itertools
import random
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from pitwatch.chips import corrections, overwrites
from pitwatch.records import Verdict, hash_of
from pitwatch.store import bursts, chips, frames, history
from pitwatch.store.decisions import Answer
from pitwatch.store.marks import Mark, MarkKind
from tests.lab import PITS, Lab

picks = st.integers(0, 11)
orders = st.none() | st.integers(0, 999).map(random.Random)


@dataclass(eq=False)
class Chip:
    folder: str


@dataclass(eq=False)
class Burst:
    home: Chip
    folder: str
    exposures: list = field(default_factory=list)
    on_disk: bool = True
    overwrote: Burst | None = None


@dataclass
class Model:
    bursts: list = field(default_factory=list)
    edits: list = field(default_factory=list)  # each is {(subject, field): value}

    def decided(self, subject, name, default=None):
        return next((edit[subject, name] for edit in reversed(self.edits) if (subject, name) in edit), default)

    def chip_of(self, burst):
        chip = self.decided(burst, "chip", burst.home)
        while merged := self.decided(chip, "merged_into"):
            chip = merged
        return chip

    def counted(self, burst):
        """The exposures that no others under their names have replaced."""
        if burst.overwrote and self.decided(burst, "answer") is Answer.MISTAKE and self.compete(burst):
            return []
        for later in self.bursts:
            if later.overwrote is burst and self.compete(later):
                answer = self.decided(later, "answer")
                still_open = answer is None and not (self.decided(later, "excluded") or self.decided(burst, "excluded"))
                if answer is Answer.RETAKE or still_open:
                    return burst.exposures[len(later.exposures) :]
        return burst.exposures

    def compete(self, later):
        return self.chip_of(later) is self.chip_of(later.overwrote)

    def chips(self):
        return list(dict.fromkeys(self.chip_of(burst) for burst in self.bursts if self.counted(burst)))

    def figures(self, chip):
        """Its energy, good frames and pits."""
        included = [each for each in self.bursts if self.chip_of(each) is chip and not self.decided(each, "excluded")]
        good = [each for burst in included for each in self.counted(burst) if not self.decided(each, "rejected")]
        removed = sum(self.decided(each, "pit removed", False) for each in good)
        return self.decided(chip, "energy"), len(good), PITS * len(good) - removed


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp(prefix="pitwatch-history-"))
        self.lab, self.model = Lab(self.scratch), Model()
        self.series, self.numbers = "s", itertools.count(1)

    def teardown(self):
        try:
            if sys.exception() is None:
                self.look_at_the_figures()
        finally:
            self.lab.close()
            shutil.rmtree(self.scratch)

    def path(self, what):
        return f"{self.path(what.home)}/{what.folder}" if isinstance(what, Burst) else f"{self.series}/{what.folder}"

    def on_disk(self):
        return [burst for burst in self.model.bursts if burst.on_disk]

    def homes(self):
        return list(dict.fromkeys(burst.home for burst in self.model.bursts))

    def tidy(self, chip):
        """Whether none of its files overwrote others. Renaming such a folder answers the question, as tested apart."""
        return not any(burst.overwrote for burst in self.model.bursts if burst.home is chip)

    def stored_frame(self, exposure):
        return next(frame for frame in frames.everything(self.lab.db) if frame.content_hash == hash_of(exposure))

    def stored_burst(self, burst):
        return bursts.require(self.lab.db, self.stored_frame(burst.exposures[0]).burst_id)

    def stored_chip(self, chip):
        return chips.holder_of(self.lab.db, self.path(chip))

    def notice(self, order):
        self.lab.notice(order and order.shuffle)
        for burst in bursts.unsettled(self.lab.db):
            bursts.end(self.lab.db, burst.id)
            bursts.note_judgement(self.lab.db, burst, final=True)

    def photograph(self, burst, count):
        burst.exposures = [self.lab.save(f"{self.path(burst)}/{number}.png") for number in range(count)]
        self.model.bursts.append(burst)

    def decide(self, edit, values):
        if edit.id not in [each["id"] for each in self.model.edits]:  # the same change twice in a row is one
            self.model.edits.append({"id": edit.id} | values)

    @initialize()
    def start(self):
        for name in (0, 1):
            self.save_a_burst(name, 0, 2, None)

    @rule(name=st.integers(0, 3), number=st.integers(0, 2), count=st.integers(1, 3), order=orders)
    def save_a_burst(self, name, number, count, order):
        """Into a new folder, one that was archived or renamed, or over the files of a finished burst."""
        home = next((chip for chip in self.homes() if chip.folder == f"chip{name}"), None) or Chip(f"chip{name}")
        burst = Burst(home, f"burst{number}")
        if old := next((each for each in self.on_disk() if self.path(each) == self.path(burst)), None):
            if old.overwrote:
                return
            burst.overwrote, old.on_disk, count = old, False, max(count, len(old.exposures))
        self.photograph(burst, count)
        self.notice(order)

    @precondition(on_disk)
    @rule(pick=picks, reuse=st.booleans(), order=orders)
    def rename_a_chip(self, pick, reuse, order):
        """Its old name may be in use again before the program hears of either."""
        chip = choose(self.on_disk(), pick).home
        if self.tidy(chip):
            old_path, old_folder, chip.folder = self.path(chip), chip.folder, f"renamed{next(self.numbers)}"
            self.lab.move(old_path, self.path(chip))
            if reuse:
                self.photograph(Burst(Chip(old_folder), "burst0"), 2)
            self.notice(order)

    @precondition(on_disk)
    @rule(first=picks, second=picks, order=orders)
    def swap_two_chips_names(self, first, second, order):
        one, other = (choose(self.on_disk(), pick).home for pick in (first, second))
        if one is not other and self.tidy(one) and self.tidy(other):
            for old, new in [(self.path(one), "x"), (self.path(other), self.path(one)), ("x", self.path(other))]:
                self.lab.move(old, new)
            one.folder, other.folder = other.folder, one.folder
            self.notice(order)

    @precondition(on_disk)
    @rule(pick=picks, order=orders)
    def rename_a_burst(self, pick, order):
        burst = choose(self.on_disk(), pick)
        old_path, burst.folder = self.path(burst), f"burst{100 + next(self.numbers)}"
        self.lab.move(old_path, self.path(burst))
        self.notice(order)

    @precondition(on_disk)
    @rule(way=st.sampled_from(["rename", "copy, then delete", "copy and delete"]), order=orders)
    def move_the_series(self, way, order):
        old, new = self.series, f"s{next(self.numbers)}"
        if way == "rename":
            self.lab.move(old, new)
        else:
            self.lab.copy(old, new)
            if way == "copy, then delete":
                self.notice(order)
                self.each_exposure_is_there_once_and_counts_for_its_chip()
            self.lab.delete(old)
        self.series = new
        self.notice(order)

    @precondition(on_disk)
    @rule(pick=picks, order=orders)
    def back_up_and_later_remove_the_backup(self, pick, order):
        """Meanwhile a burst is archived, if that leaves the series another."""
        self.lab.copy(self.series, f"backup/{self.series}")
        self.notice(order)
        if len(self.on_disk()) > 1:
            self.archive_a_burst(pick, order)
        self.each_exposure_is_there_once_and_counts_for_its_chip()
        self.lab.delete("backup")
        self.notice(order)

    @precondition(on_disk)
    @rule(pick=picks, order=orders)
    def archive_a_burst(self, pick, order):
        burst = choose(self.on_disk(), pick)
        self.lab.delete(self.path(burst))
        if not any((self.lab.root / self.path(burst.home)).iterdir()):
            self.lab.delete(self.path(burst.home))
        burst.on_disk = False
        self.notice(order)

    @rule(pick=picks, energy=st.sampled_from([None, 1, 2]))
    def enter_an_energy(self, pick, energy):
        chip = choose(self.model.chips(), pick)
        if energy != self.model.decided(chip, "energy"):
            self.decide(self.lab.describe(self.path(chip), energy_mev=energy), {(chip, "energy"): energy})

    @rule(pick=picks, frame=picks, rejected=st.booleans())
    def review_a_frame(self, pick, frame, rejected):
        exposure = choose(choose(self.model.bursts, pick).exposures, frame)
        edit = corrections.review(self.lab.db, self.stored_frame(exposure), Verdict.MARK if rejected else None)
        self.decide(edit, {(exposure, "rejected"): rejected})

    @rule(pick=picks, frame=picks, removed=st.booleans())
    def mark_a_pit(self, pick, frame, removed):
        exposure = choose(choose(self.model.bursts, pick).exposures, frame)
        stored, pit = self.stored_frame(exposure), self.lab.readings[exposure].pits[0]
        mark = Mark(stored.id, MarkKind.REMOVED if removed else MarkKind.ACCEPTED, pit["x"], pit["y"], pit["radius"])
        self.decide(corrections.mark_pit(self.lab.db, mark, stored), {(exposure, "pit removed"): removed})

    @rule(pick=picks, excluded=st.booleans())
    def exclude_a_burst(self, pick, excluded):
        burst = choose(self.model.bursts, pick)
        edit = corrections.exclude_burst(self.lab.db, self.stored_burst(burst), excluded)
        self.decide(edit, {(burst, "excluded"): excluded})

    def energy_carried(self, source, target):
        energy = self.model.decided(target, "energy") or self.model.decided(source, "energy")
        return {(target, "energy"): energy}

    @rule(pick=picks, to=picks)
    def move_a_burst(self, pick, to):
        burst, target = choose(self.model.bursts, pick), choose(self.model.chips(), to)
        if (source := self.model.chip_of(burst)) is not target:
            last = sum(self.model.chip_of(each) is source for each in self.model.bursts) == 1
            carried = self.energy_carried(source, target) if last and target is not burst.home else {}
            edit = corrections.move_burst(self.lab.db, self.stored_burst(burst), self.stored_chip(target), "target")
            self.decide(edit, {(burst, "chip"): target} | carried)

    @rule(first=picks, second=picks)
    def merge_two_chips(self, first, second):
        source, target = (choose(self.model.chips(), pick) for pick in (first, second))
        if source is not target:
            edit = corrections.merge_chips(self.lab.db, self.stored_chip(source), self.stored_chip(target), "target")
            self.decide(edit, {(source, "merged_into"): target} | self.energy_carried(source, target))

    @precondition(lambda self: any(burst.overwrote for burst in self.model.bursts))
    @rule(pick=picks, answer=st.sampled_from(Answer))
    def answer_the_question(self, pick, answer):
        burst = choose([each for each in self.model.bursts if each.overwrote], pick)
        if sum(bool(each.overwrote) and each.home is burst.home for each in self.model.bursts) == 1:
            self.decide(overwrites.answer(self.lab.db, self.stored_burst(burst), answer), {(burst, "answer"): answer})

    @precondition(lambda self: self.model.edits)
    @rule()
    def undo(self):
        edit = self.model.edits.pop()
        assert history.latest(self.lab.db).id == edit["id"]
        corrections.undo(self.lab.db, edit["id"])

    @rule()
    def reanalyse(self):
        """The same pits are found again, a little off and in another order."""
        for burst in self.on_disk():
            for exposure in burst.exposures:
                self.lab.reanalyse(self.stored_frame(exposure), self.lab.readings[exposure])

    @rule()
    def restart(self):
        self.lab.restart()

    @rule()
    def look_at_the_figures(self):
        """Also at the end. Looking only now and then is what shows a stale cache."""
        reports = self.lab.summaries.all(self.lab.db)
        found = {chip.id: (chip.energy_mev, chip.frames[Verdict.GOOD], chip.pits) for chip in reports}
        assert found == {self.path(chip): self.model.figures(chip) for chip in self.model.chips()}

    @invariant()
    def each_exposure_is_there_once_and_counts_for_its_chip(self):
        model = self.model
        assert self.lab.energies() == {self.path(chip): model.decided(chip, "energy") for chip in model.chips()}
        stored = [
            (frame.content_hash, frame.chip, frame.excluded, frame.verdict is Verdict.MARK, not frame.replaced)
            for frame in frames.everything(self.lab.db)
        ]
        expected = [
            (
                hash_of(each), self.path(model.chip_of(burst)), model.decided(burst, "excluded", False),
                model.decided(each, "rejected", False), each in model.counted(burst),
            )
            for burst in model.bursts
            for each in burst.exposures
        ]  # fmt: skip
        assert sorted(stored) == sorted(expected)


def choose(options, pick):
    return options[pick % len(options)]
