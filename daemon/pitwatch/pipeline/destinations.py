"""Where a chip has gone, going by its frames' files. Nothing is changed here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pitwatch.pipeline.whereabouts import looks_like_backup
from pitwatch.records import Place
from pitwatch.store.bursts import Burst
from pitwatch.store.chips import Chip, same
from pitwatch.store.decisions import Answer
from pitwatch.store.frames import Frame, Standing


@dataclass(frozen=True)
class Evidence:
    """About the frames that were in one chip's folder."""

    chip: Chip
    frames: Sequence[Frame]  # oldest first
    bursts: Mapping[int, Burst]
    places: Mapping[int, Place]  # of their main files, by frame id
    copies: Mapping[int, set[str]]  # the chip folders that hold their other files
    series_backups: Collection[str]  # the series that hold copies of chips which are still in this chip's series


@dataclass(frozen=True)
class Destination:
    place: Place | None  # of the chip itself; None if no file says where it is
    places: dict[int, Place]  # of the frames that go where their files are; the rest stay with their bursts
    strays: list[int]  # frames whose files will say nothing from now on


def destination_of(
    evidence: Evidence, is_other_chip: Callable[[str], bool], has_settled: Callable[[Burst, Place], bool]
) -> Destination:
    """A chip goes where its earliest frames go, unless one of them stays.

    `is_other_chip` tells whether a folder is another chip's. `has_settled` tells whether a place is in the chip that a
    person had moved the burst to.
    """
    chip = evidence.chip
    places = _telling_places(evidence, is_other_chip)
    voters = [frame for frame in evidence.frames if frame.id in places]
    voters = [frame for frame in voters if not has_settled(evidence.bursts[frame.burst_id], places[frame.id])]
    intruders = _intruding_bursts(evidence)
    intruded = _most_common(
        places[frame.id] for frame in evidence.frames if frame.id in places and frame.burst_id in intruders
    )
    carried_off: list[int] = []
    if intruded and not same(last_name(intruded.chip), last_name(chip.folder or "")):
        # Files that overwrote this chip's were moved to another name. They say nothing about where this chip is.
        since = min(frame.id for frame in evidence.frames if frame.burst_id in intruders)
        overwritten = _mostly_overwritten(evidence) - intruders
        carried_off = [f.id for f in voters if f.burst_id in overwritten and places[f.id].chip == intruded.chip]
        voters = [frame for frame in voters if frame.id < since and frame.id not in carried_off]

    earliest = [places[frame.id] for frame in _earliest_generation(evidence.frames, voters)]
    place = next((each for each in earliest if each.chip == chip.folder), None) or _most_common(earliest)
    went_along = intruded and intruded.chip == (place.chip if place else chip.folder)
    strays = [] if went_along else carried_off
    return Destination(place, {each: at for each, at in places.items() if each not in strays}, strays)


def last_name(chip: str) -> str:
    """Without its series."""
    return chip.rpartition("/")[2]


def _telling_places(evidence: Evidence, is_other_chip: Callable[[str], bool]) -> dict[int, Place]:
    """The places of the files that say where their frames belong.

    A backup says so only once the originals are all gone, of the whole series if that is what was copied. A few
    frames that were copied as samples never do.
    """
    chip = evidence.chip
    by_folder: dict[str, list[Frame]] = defaultdict(list)
    for frame in evidence.frames:
        if (place := evidence.places.get(frame.id)) is None:
            continue
        silent = frame.standing is Standing.STRAY or bool(frame.overwritten_by and _is_copy(frame, place, chip))
        silent |= place.series in evidence.series_backups and last_name(place.chip) == last_name(chip.folder or "")
        if place.chip == chip.folder or not silent:
            by_folder[place.chip].append(frame)

    burst_sizes = Counter(frame.burst_id for frame in evidence.frames)
    mirrors = {
        folder
        for main, members in by_folder.items()
        for frame in members
        for folder in evidence.copies[frame.id] - {main}
    }
    backups, samples = set(), set()
    for folder, members in by_folder.items():
        if not is_other_chip(folder):
            whole = sum(burst_sizes[burst_id] for burst_id in {frame.burst_id for frame in members})
            if folder in mirrors or looks_like_backup(folder) > looks_like_backup(chip.folder or ""):
                backups.add(folder)
            if folder != chip.folder and 2 * len(members) < whole and all(f.standing is Standing.COPY for f in members):
                samples.add(folder)
    telling = by_folder.keys() - backups - samples or by_folder.keys() - samples
    return {frame.id: evidence.places[frame.id] for folder in telling for frame in by_folder[folder]}


def _is_copy(frame: Frame, place: Place, chip: Chip) -> bool:
    return frame.standing is Standing.COPY or looks_like_backup(place.chip) > looks_like_backup(chip.folder or "")


def _intruding_bursts(evidence: Evidence) -> set[int]:
    """Those that overwrote finished frames, and that nobody has said are of the same chip."""
    overwriters = {frame.overwritten_by for frame in evidence.frames}
    burst_ids = {frame.burst_id for frame in evidence.frames if frame.id in overwriters}
    return {each for each in burst_ids if evidence.bursts[each].answer not in (Answer.SAME_CHIP, Answer.RETAKE)}


def _mostly_overwritten(evidence: Evidence) -> set[int]:
    """The bursts that lost at least half of their files so. What is left of one is easily moved off with the rest."""
    sizes = Counter(frame.burst_id for frame in evidence.frames)
    lost = Counter(frame.burst_id for frame in evidence.frames if frame.overwritten_by)
    return {burst_id for burst_id, count in lost.items() if 2 * count >= sizes[burst_id]}


def _earliest_generation(every: Sequence[Frame], voters: list[Frame]) -> list[Frame]:
    """The voters from before the folder was next found emptied. Later ones may be a new chip under the old name."""
    if not voters:
        return []
    restart = next((frame.id for frame in every if frame.fresh and frame.id > voters[0].id), None)
    return [frame for frame in voters if restart is None or frame.id < restart]


def _most_common(places: Iterable[Place]) -> Place | None:
    counted = Counter(Place(place.series, place.chip, None) for place in places)
    return counted.most_common(1)[0][0] if counted else None
