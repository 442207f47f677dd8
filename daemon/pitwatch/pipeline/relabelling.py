"""Giving chips the names of the folders that they have moved to."""

import itertools
from collections import defaultdict
from collections.abc import Mapping

from pitwatch.chips.details import conflicts_between
from pitwatch.pipeline.destinations import last_name
from pitwatch.records import Place
from pitwatch.store import Database, bursts, chips, frames
from pitwatch.store.chips import Chip


def relabel(db: Database, found_at: Mapping[int, Place | None]) -> None:
    """`found_at` says, by chip id, where each chip's files are now. Chips that are not in it have not moved."""
    every = {chip.id: chip for chip in chips.everything(db) if not chip.awaited}

    def has_files(chip: Chip) -> bool:
        if chip.id in found_at:
            return found_at[chip.id] is not None
        return any(any(frames.paths_on_disk(db, burst.id)) for burst in bursts.at_home_in(db, chip.id))

    moves = {each: place for each, place in found_at.items() if place and place.chip != every[each].folder}
    if not moves:
        return
    fileless = {chip.id for chip in every.values() if not has_files(chip)}
    moves |= _moves_with_series(every, moves, fileless) | _moves_with_companions(every, moves, fileless)
    arriving: dict[str, list[Chip]] = defaultdict(list)
    for chip_id, place in moves.items():
        arriving[place.chip].append(every[chip_id])
        chips.relabel(db, chip_id, name="", series=place.series, folder=place.chip, host_id=None)
    for folder in {every[chip_id].folder for chip_id in moves} | arriving.keys():
        staying = [chip for chip in every.values() if folder and chip.folder == folder and chip.id not in moves]
        if folder in arriving and all(chip.id in fileless for chip in staying):
            staying = _make_way(db, staying)
        if folder:
            _settle(db, folder, sorted(staying, key=_seniority), sorted(arriving[folder], key=_seniority))


def _seniority(chip: Chip) -> tuple[bool, int]:
    return chip.name != chip.folder, chip.id


def _moves_with_companions(
    every: Mapping[int, Chip], moves: Mapping[int, Place], fileless: set[int]
) -> dict[int, Place]:
    """Chips that share a folder are one to their users, so one without files goes with the others."""
    found: dict[int, Place] = {}
    for chip_id, place in moves.items():
        host_id = every[chip_id].host_id or chip_id
        group = [chip.id for chip in every.values() if host_id in (chip.id, chip.host_id)]
        if all(each in moves or each in fileless for each in group):
            found |= {each: place for each in group if each not in moves}
    return found


def _moves_with_series(every: Mapping[int, Chip], moves: Mapping[int, Place], fileless: set[int]) -> dict[int, Place]:
    """When a whole series is renamed, its chips without files, such as archived ones, go with it."""
    known = {chip.series for chip in every.values() if chip.id not in fileless and chip.id not in moves}
    renamed = {
        every[chip_id].series: place.series
        for chip_id, place in moves.items()
        if last_name(place.chip) == last_name(every[chip_id].folder or "")
    }
    renamed = {old: new for old, new in renamed.items() if old not in known and new not in known}
    taken = {place.chip for place in moves.values()}
    found = {}
    for chip in every.values():
        if chip.id in fileless and chip.folder and chip.series in renamed:
            series = renamed[chip.series]
            folder = f"{series}/{last_name(chip.folder)}".lstrip("/")
            if folder not in taken:
                found[chip.id] = Place(series, folder, None)
    return found


def _make_way(db: Database, fileless: list[Chip]) -> list[Chip]:
    """Chips whose files have all gone give up their name to one that is moved there. Returns those that do not."""
    if any(chip.last_frame_at and not bursts.in_folder_of(db, chip.id) for chip in fileless):
        return fileless  # it was made on the page, and has been waiting for such a folder
    for chip in fileless:
        name = _free_name(db, f"{chip.folder} (earlier") if chip.name == chip.folder else chip.name
        chips.relabel(db, chip.id, name=name, series=chip.series, folder=None, host_id=chip.host_id)
    return []


def _settle(db: Database, folder: str, staying: list[Chip], arriving: list[Chip]) -> None:
    """The senior chip in a folder has its name. The rest count for that one, unless their details disagree."""
    if not staying and not arriving:
        return
    host, *others = [*staying, *arriving]
    series = chips.with_id(db, host.id).series
    if host in arriving and (entered := chips.awaited_as(db, folder)):
        renamed = not chips.same(last_name(folder), last_name(host.folder or ""))
        if (renamed or not host.details) and not conflicts_between(host, entered):
            chips.take_details(db, host.id, entered.id)
    for chip in others:
        chips.relabel(db, chip.id, name="", series=series, folder=folder, host_id=None)
    chips.relabel(db, host.id, name=folder, series=series, folder=folder, host_id=None)
    for chip in others:
        together = (chip.host_id or chip.id) == (host.host_id or host.id) or not conflicts_between(chip, host)
        name = _free_name(db, f"{folder} (moved in")
        chips.relabel(db, chip.id, name=name, series=series, folder=folder, host_id=host.id if together else None)


def _free_name(db: Database, opening: str) -> str:
    names = (f"{opening})" if number == 1 else f"{opening} {number})" for number in itertools.count(1))
    return next(name for name in names if chips.holder_of(db, name) is None)
