"""The parts of answers that several routes give."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from pitwatch.records import Verdict, as_text
from pitwatch.store import Database, bursts, frames
from pitwatch.store.bursts import Burst
from pitwatch.store.decisions import Answer
from pitwatch.store.frames import Frame
from pitwatch.store.history import Edit


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class EditBrief(Model):
    id: int
    description: str


class Changed(Model):
    """The answer to every change that can be undone."""

    edit: EditBrief | None  # what an undo would now take back

    @classmethod
    def by(cls, edit: Edit | None) -> Self:
        return cls.model_validate({"edit": edit})


class FrameBrief(Model):
    id: int
    path: str
    page: int
    chip: str
    burst: str
    burst_id: int
    verdict: Verdict
    confidence: float
    edge_width_px: float | None
    pit_count: int | None
    reviewed: bool
    on_disk: bool
    set_aside: bool
    image: str | None

    @staticmethod
    def of(frame: Frame) -> FrameBrief:
        shown = frame.on_disk and frame.machine_verdict is not Verdict.UNREADABLE
        image = f"/api/frames/{frame.id}/image?content={frame.content_hash[:12]}" if shown else None
        return FrameBrief.model_validate(vars(frame) | {"path": as_text(frame.path), "image": image})


class BurstRecord(Model):
    id: int
    chip: str
    name: str
    ended: bool
    excluded: bool
    restorable: int  # its frames that others under the same names have replaced
    answer: Answer | None  # to the question why it overwrote finished frames
    counts: dict[Verdict, int]
    frames: list[FrameBrief]

    @staticmethod
    def of(db: Database, burst: Burst) -> BurstRecord:
        members = sorted(frames.of_burst(db, burst.id), key=frames.in_shooting_order)
        counts = frames.counts(db, burst.id)
        about = {
            "restorable": bursts.replaced_count(db, burst.id),
            "counts": {verdict: counts[verdict] for verdict in Verdict},
            "frames": [FrameBrief.of(frame) for frame in members],
        }
        return BurstRecord.model_validate(vars(burst) | about)
