"""Chips and their bursts. A chip's name holds slashes, so it travels as `?id=`."""

import statistics
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Response

from pitwatch.chips import corrections, overwrites
from pitwatch.chips.details import Keep, details_of
from pitwatch.chips.overwrites import Question
from pitwatch.chips.report import ChipReport
from pitwatch.chips.selection import Doubt
from pitwatch.physics.specimen import ChipDetails
from pitwatch.records import Verdict
from pitwatch.reports import tables
from pitwatch.store import bursts, chips, frames, transaction
from pitwatch.store.decisions import Answer
from pitwatch.web.common import Browser, Chip, Daemon, Db, RowId, attachment, found
from pitwatch.web.models import BurstRecord, Changed, Model

_MOST_SUMMED_AT_ONCE = 2

router = APIRouter(prefix="/api")

ChipName = Annotated[str, Body(embed=True, max_length=500)]
WhoseDetails = Annotated[Keep | None, Body(description="Whose details hold, if the two chips' differ.")]
IsNew = Annotated[bool, Body(description="Make a new chip, although the name is like an existing one's.")]


class AwaitedChip(ChipDetails):
    id: str


class ChipList(Model):
    chips: list[ChipReport]
    summing: list[str]  # with wait=false, the chips that are left out because their figures are being worked out
    awaited: list[AwaitedChip]  # described by a table, and not photographed yet


class ChipNames(Model):
    names: list[str]
    emptied: list[str]  # chips that were merged away, or whose bursts were all moved to others


class ChipBurst(BurstRecord):
    good_edge_width_px: float | None
    doubts: list[Doubt]


class ChipPage(ChipReport):
    bursts: list[ChipBurst]
    best_focused_burst: int | None
    questions: list[Question]


class Questions(Model):
    questions: list[Question]


@router.get("/chips")
def list_chips(backend: Daemon, db: Db, wait: bool = True) -> ChipList:
    """Newest first."""
    every = chips.newest_first(db)
    late = [] if wait else [chip for chip in every if not backend.summaries.is_ready(db, chip)]
    left_out = {chip.id: chip.name for chip in late} if len(late) > _MOST_SUMMED_AT_ONCE else {}
    return ChipList(
        chips=[backend.summaries.of(db, chip) for chip in every if chip.id not in left_out],
        summing=list(left_out.values()),
        awaited=[AwaitedChip(id=chip.name, **dict(details_of(chip))) for chip in chips.awaited(db)],
    )


@router.get("/chips/names")
def list_names(db: Db) -> ChipNames:
    """Of the chips that a burst can be moved to."""
    named = [chip for chip in chips.everything(db) if not chip.awaited and chip.host_id is None]
    return ChipNames(
        names=[chip.name for chip in named if chip.last_frame_at],
        emptied=[chip.name for chip in named if not chip.last_frame_at and bursts.at_home_in(db, chip.id)],
    )


@router.get("/chip")
def show_chip(backend: Daemon, db: Db, chip: Chip) -> ChipPage:
    doubts, records = backend.summaries.doubts(db, chip), []
    for burst in bursts.of_chip(db, chip.id):
        record = BurstRecord.of(db, burst)
        widths = [each.edge_width_px for each in record.frames if each.verdict is Verdict.GOOD and each.edge_width_px]
        if record.frames or record.restorable:
            own_doubts = [doubt for doubt in doubts if doubt.burst_id == burst.id]
            width = statistics.median(widths) if widths else None
            records.append(ChipBurst(**dict(record), good_edge_width_px=width, doubts=own_doubts))
    focused = [record for record in records if record.good_edge_width_px and not record.excluded]
    best = min(focused, key=lambda record: record.good_edge_width_px or 0, default=None)
    return ChipPage(
        **dict(backend.summaries.of(db, chip)),
        bursts=records,
        best_focused_burst=best.id if best else None,
        questions=overwrites.open_questions(db, chip.id),
    )


@router.get("/chip/{name}", response_class=Response)
def download(backend: Daemon, db: Db, chip: Chip, name: Literal["pits.csv", "frames.csv", "summary.json"]) -> Response:
    if name == "pits.csv":
        content = tables.pits_csv(backend.summaries.pits_by_frame(db, chip))
    elif name == "frames.csv":
        content = tables.frames_csv(sorted(frames.of_chip(db, chip.id), key=frames.in_shooting_order))
    else:
        content = backend.summaries.of(db, chip).model_dump_json(indent=2).encode()
    return attachment(content, f"{chip.name}_{name}")


@router.post("/chip/merge")
def merge(
    db: Db, name: Annotated[str, Query(alias="id")], into: ChipName, keep: WhoseDetails = None, browser: Browser = None
) -> Changed:
    with transaction(db):
        source, target = found(chips.holder_of(db, name), "chip"), found(chips.get(db, into), "chip to merge into")
        return Changed.by(corrections.merge_chips(db, source, target, keep, browser))


@router.post("/bursts/{burst_id}/move")
def move(
    db: Db, burst_id: RowId, chip: ChipName, new: IsNew = False, keep: WhoseDetails = None, browser: Browser = None
) -> Changed:
    with transaction(db):
        burst, target = found(bursts.get(db, burst_id), "burst"), corrections.chip_to_move_to(db, chip, new=new)
        return Changed.by(corrections.move_burst(db, burst, target, keep, browser))


@router.post("/bursts/{burst_id}/exclude")
def exclude(db: Db, burst_id: RowId, excluded: Annotated[bool, Body(embed=True)], browser: Browser = None) -> Changed:
    with transaction(db):
        return Changed.by(corrections.exclude_burst(db, found(bursts.get(db, burst_id), "burst"), excluded, browser))


@router.post("/bursts/{burst_id}/same-etch")
def vouch_for_etch(db: Db, burst_id: RowId, browser: Browser = None) -> Changed:
    """Count a burst that was kept apart because its chip seemed to have been etched again."""
    with transaction(db):
        return Changed.by(corrections.vouch_for_etch(db, found(bursts.get(db, burst_id), "burst"), browser))


@router.get("/questions")
def list_questions(db: Db) -> Questions:
    """The bursts that overwrote finished frames, and that nobody has explained yet."""
    return Questions(questions=overwrites.open_questions(db))


@router.post("/bursts/{burst_id}/answer")
def answer(
    db: Db,
    burst_id: RowId,
    answer: Annotated[Answer | Literal["another_chip"], Body()],
    chip: ChipName = "",
    new: IsNew = False,
    browser: Browser = None,
) -> Changed:
    """Say why a burst overwrote finished frames. `another_chip` needs the `chip`."""
    with transaction(db):
        burst = found(bursts.get(db, burst_id), "burst")
        if isinstance(answer, Answer):
            return Changed.by(overwrites.answer(db, burst, answer, browser))
        return Changed.by(overwrites.give_to(db, burst, corrections.chip_to_move_to(db, chip, new=new), browser))


@router.post("/bursts/{burst_id}/restore")
def restore(db: Db, burst_id: RowId, browser: Browser = None) -> Changed:
    with transaction(db):
        return Changed.by(overwrites.restore(db, found(bursts.get(db, burst_id), "burst"), browser))
