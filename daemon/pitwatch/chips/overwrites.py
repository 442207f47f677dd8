"""The question that a burst raises by overwriting finished frames, and its answers."""

from dataclasses import dataclass

from pitwatch.chips.corrections import CorrectionError, reviving
from pitwatch.store import Database, bursts, history
from pitwatch.store.bursts import Burst
from pitwatch.store.chips import Chip
from pitwatch.store.decisions import Answer, Decision, Subject
from pitwatch.store.history import Edit

_DESCRIPTIONS = {
    Answer.SAME_CHIP: "Kept both {burst} of {chip} and the frames that it overwrote",
    Answer.RETAKE: "Kept {burst} of {chip} as a retake of the frames that it overwrote",
    Answer.MISTAKE: "Restored the frames of {chip} that {burst} overwrote",
}


@dataclass(frozen=True)
class Question:
    """Are these bursts of the same chip, of another chip, or a retake?"""

    burst_id: int  # the first of them, by which it is answered
    chip: str
    bursts: list[str]
    overwritten: int  # frames


def open_questions(db: Database, chip_id: int | None = None) -> list[Question]:
    """Of one chip, or of all. The oldest comes first."""
    questions: list[Question] = []
    asked: set[int] = set()
    for burst in bursts.with_open_question(db):
        if chip_id in (None, burst.chip_id) and burst.id not in asked:
            sitting = _sitting_from(db, burst)
            asked.update(each.id for each in sitting)
            names = [each.name for each in sitting]
            questions.append(Question(burst.id, burst.chip, names, sum(each.overwritten for each in sitting)))
    return questions


def answer(db: Database, burst: Burst, given: Answer, browser: str | None = None) -> Edit:
    """An earlier answer may be changed."""
    if not bursts.has_overwritten(db, burst.id):
        raise CorrectionError("This burst has overwritten no frames.")
    concerned = [each for each in _sitting_from(db, burst) if each == burst or each.overwritten]
    decided = [Decision(Subject.BURST, each.id, "answer", given) for each in concerned]
    if repeated := history.latest_decided(db, decided[0]):
        return repeated
    return history.record(db, _DESCRIPTIONS[given].format(burst=burst.spoken, chip=burst.chip), decided, browser)


def give_to(db: Database, burst: Burst, target: Chip, browser: str | None = None) -> Edit:
    """The burst, and those taken with it, were of another chip. What they overwrote counts again."""
    if target.id == burst.chip_id:
        if repeated := history.latest_decided(db, Decision(Subject.BURST, burst.id, "chip", target.id)):
            return repeated
        raise CorrectionError("Name the other chip.")
    moving = {each.id for each in _sitting_from(db, burst)}
    decided = [*(Decision(Subject.BURST, each, "chip", target.id) for each in moving), *reviving(db, target, moving)]
    description = f"Gave {burst.spoken} of {burst.chip} to {target.name}, and restored the frames that it overwrote"
    return history.record(db, description, decided, browser)


def restore(db: Database, burst: Burst, browser: str | None = None) -> Edit:
    """Count overwritten frames again, in place of the bursts that overwrote them. `burst` may be on either side."""
    rivals = bursts.overwriters_of(db, burst.id) or [burst] * bursts.has_overwritten(db, burst.id)
    if not rivals:
        raise CorrectionError("No frame of this burst was overwritten.")
    description = f"Restored the overwritten frames of {burst.chip}"
    decided = [Decision(Subject.BURST, each.id, "answer", Answer.MISTAKE) for each in rivals]
    if burst.answer is Answer.MISTAKE and burst not in rivals:
        decided.append(Decision(Subject.BURST, burst.id, "answer", Answer.RETAKE))
    return history.record(db, description, decided, browser)


def _sitting_from(db: Database, first: Burst) -> list[Burst]:
    """The burst and those that followed it in its folder, up to one that overwrote any of them in turn."""
    sitting = [first]
    overwriters = set(bursts.overwriters_of(db, first.id))
    # A burst that was split off has a newer id than its frames would suggest.
    by_age = {bursts.first_frame_id(db, each.id): each for each in bursts.in_folder_of(db, first.home_id)}
    began = bursts.first_frame_id(db, first.id)
    for burst in (by_age[age] for age in sorted(by_age) if age > began and by_age[age].chip_id == first.chip_id):
        if burst in overwriters or burst.answer:
            break
        sitting.append(burst)
        overwriters.update(bursts.overwriters_of(db, burst.id))
    return sitting
