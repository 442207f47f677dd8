"""A lab's labelled frames: files in folders named by verdict, or the reviews made on the page."""

from dataclasses import dataclass
from pathlib import Path

from pitwatch.capture import CaptureFolder, PassedOver, place_of
from pitwatch.records import Verdict, as_text
from pitwatch.store import Database, frames

TEACHABLE = tuple(verdict for verdict in Verdict if verdict not in (Verdict.UNEXPLAINED, Verdict.UNREADABLE))


class LabelError(Exception):
    """The labelled frames cannot be learnt from; the message says why."""


@dataclass(frozen=True)
class Label:
    name: str
    file: Path
    verdict: Verdict
    chip: str | None
    page: int | None = None  # None stands for every page
    content_hash: str | None = None  # of the file as it was reviewed


def from_folders(root: Path, pattern: str | None) -> list[Label]:
    """Below each verdict's folder, paths name their chips as they do in a capture folder."""
    if not root.is_dir():
        raise LabelError(f"There is no folder {root}.")
    folder, passed_over, labels = CaptureFolder(root), PassedOver(), []
    paths = sorted(path for path, *_ in folder.walk(passed_over))
    if passed_over.closed_folders:
        raise LabelError(f"The folder {root / passed_over.closed_folders[0]} cannot be listed.")
    for path in paths:
        name = as_text(path)
        top, _, below = name.partition("/")
        verdict = top.strip().casefold()
        if not below or verdict not in tuple(Verdict):
            raise LabelError(f"{name} is not in a folder named by its verdict: {', '.join(TEACHABLE)}.")
        if verdict in TEACHABLE:
            chip = place_of(below, "", pattern).chip
            known = chip and chip.casefold() != verdict  # good_001.png names no chip
            labels.append(Label(name, folder.locate(path), Verdict(verdict), chip if known else None))
    return labels


def from_reviews(db: Database, folder: CaptureFolder) -> list[Label]:
    """Verdicts that a person confirmed count as well as those they changed."""
    return [
        Label(
            as_text(frame.path), folder.locate(frame.path), frame.verdict, frame.chip,
            frame.page, frame.content_hash,
        )
        for frame in frames.reviewed_on_disk(db)
        if frame.verdict in TEACHABLE
    ]  # fmt: skip
