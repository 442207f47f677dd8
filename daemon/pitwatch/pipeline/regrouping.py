"""Letting chips and bursts follow their frames' files, once those have come to rest.

Files are noticed one at a time and in any order, so recording a move changes only the frame's path. What that means for
its burst and its chip is worked out here, from all the paths together.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from pitwatch.pipeline.destinations import Destination, Evidence, destination_of, last_name
from pitwatch.pipeline.relabelling import relabel
from pitwatch.pipeline.whereabouts import Whereabouts, looks_like_backup
from pitwatch.records import Place
from pitwatch.store import Database, bursts, chips, decisions, files, frames, transaction
from pitwatch.store.bursts import Burst, News
from pitwatch.store.decisions import Subject
from pitwatch.store.frames import Frame, Standing


def follow_files(db: Database, whereabouts: Whereabouts, in_trouble: Collection[bytes]) -> bool:
    """False if it was put off, because files other than those `in_trouble` have changed and have yet to be read."""
    homes = frames.homes_to_regroup(db)
    if not homes:
        return True
    for chip_id in homes:
        if not all(whereabouts.is_as_recorded(f) or f.path in in_trouble for f in files.in_chip_folder(db, chip_id)):
            return False
    with transaction(db):
        _regroup(db, _all_evidence(db, whereabouts, lost_too=False))
    return True


def follow_pattern(db: Database, whereabouts: Whereabouts) -> None:
    """Paths are read by other rules now. Frames whose files are gone go by the path that they last had."""
    frames.mark_all_moved(db)
    _regroup(db, _all_evidence(db, whereabouts, lost_too=True))


def _all_evidence(db: Database, whereabouts: Whereabouts, *, lost_too: bool) -> list[Evidence]:
    backups: dict[str, set[str]] = defaultdict(set)
    for main, copy in files.one_copy_a_burst(db):
        original, copied = whereabouts.place_of(main), whereabouts.place_of(copy)
        if original.series != copied.series and last_name(original.chip) == last_name(copied.chip):
            backups[original.series].add(copied.series)
    return [_evidence(db, whereabouts, each, backups, lost_too) for each in sorted(frames.homes_to_regroup(db))]


def _evidence(
    db: Database, whereabouts: Whereabouts, chip_id: int, backups: Mapping[str, set[str]], lost_too: bool
) -> Evidence:
    members = frames.at_home_in(db, chip_id)
    mains = {frame.path for frame in members if frame.on_disk}
    copies = defaultdict(set)
    for file in files.in_chip_folder(db, chip_id):
        if file.path not in mains and not file.lesser:
            copies[file.frame_id].add(whereabouts.place_of(file.path).chip)
    places = {frame.id: whereabouts.place_of(frame.path) for frame in members if frame.on_disk or lost_too}
    own_bursts = {burst.id: burst for burst in bursts.at_home_in(db, chip_id)}
    chip = chips.with_id(db, chip_id)
    return Evidence(chip, members, own_bursts, places, copies, backups[chip.series])


def _regroup(db: Database, all_evidence: list[Evidence]) -> None:
    destinations = _destinations(db, all_evidence)
    relabel(db, {chip_id: destination.place for chip_id, destination in destinations.items()})
    chips.refresh(db)
    moved = []
    for evidence in all_evidence:
        destination = destinations[evidence.chip.id]
        _note_standings(db, evidence.frames, destination)
        moved += _move_bursts(db, evidence, destination)
    for evidence in all_evidence:
        moved += _take_in_backups(db, evidence)
    for burst_id in moved:
        _join_its_like(db, burst_id)
    frames.note_regrouped(db)
    chips.refresh(db)


def _destinations(db: Database, all_evidence: list[Evidence]) -> dict[int, Destination]:
    owners = {chip.name: chip.id for chip in chips.everything(db) if chip.last_frame_at}

    def find(evidence: Evidence, leaving: Collection[int]) -> Destination:
        chip = evidence.chip

        def is_other_chip(folder: str) -> bool:
            return owners.get(folder, chip.id) not in (chip.id, chip.host_id)

        def has_settled(burst: Burst, place: Place) -> bool:
            return burst.chip == place.chip and burst.chip_id != chip.counts_for and burst.chip_id not in leaving

        return destination_of(evidence, is_other_chip, has_settled)

    everyone = set(owners.values())
    first_guess = [(each.chip, find(each, everyone).place) for each in all_evidence]
    leaving = {chip.id for chip, place in first_guess if place and place.chip != chip.folder}
    return {each.chip.id: find(each, leaving) for each in all_evidence}


def _note_standings(db: Database, members: Iterable[Frame], destination: Destination) -> None:
    for frame in members:
        if frame.id in destination.places and frame.standing is not Standing.ORIGINAL:
            frames.set_standing(db, frame.id, Standing.ORIGINAL)
        elif frame.id not in destination.places and frame.on_disk and frame.standing is Standing.ORIGINAL:
            frames.set_standing(db, frame.id, Standing.COPY)  # a backup that was first seen after its original went
    for frame_id in destination.strays:
        frames.set_standing(db, frame_id, Standing.STRAY)


def _move_bursts(db: Database, evidence: Evidence, destination: Destination) -> list[int]:
    """Each goes where most of its frames go, unless one stays. The rest split off. Returns the bursts that moved."""
    chip_folder = chips.with_id(db, evidence.chip.id).folder
    by_burst: dict[int, dict[Place, list[int]]] = defaultdict(lambda: defaultdict(list))
    for frame in evidence.frames:
        if place := destination.places.get(frame.id):
            by_burst[frame.burst_id][place].append(frame.id)

    def home_for(place: Place, frame_ids: list[int]) -> int:
        if place.chip == chip_folder:
            return evidence.chip.id
        is_new = chips.holder_of(db, place.chip) is None
        home_id = chips.at_folder(db, place.chip, place.series)
        if is_new and place.chip == evidence.chip.folder:  # the chip has moved on, and left its later frames behind
            decisions.extend(db, Subject.CHIP, evidence.chip.id, home_id, since_frame_id=frame_ids[0])
        return home_id

    moved = []
    for burst_id, groups in by_burst.items():
        burst = evidence.bursts[burst_id]
        sizes = Counter({place: len(frame_ids) for place, frame_ids in groups.items()})
        stays = next((place for place in groups if (place.chip, place.burst) == (chip_folder, burst.folder)), None)
        main_place = stays or sizes.most_common(1)[0][0]
        for place, frame_ids in sorted(groups.items(), key=lambda group: group[0] == main_place):
            if place != stays:
                part = burst if place == main_place else bursts.split(db, burst, frame_ids)
                bursts.rehome(db, part, home_for(place, frame_ids), place.burst)
                bursts.note_move(db, burst.id)
                bursts.note_move(db, part.id)
                moved.append(part.id)
            elif chip_folder != evidence.chip.folder:
                moved.append(burst.id)
    return moved


def _take_in_backups(db: Database, evidence: Evidence) -> list[int]:
    """Frames that were found only in a chip's backup are that chip's. Returns the bursts that moved."""
    chip, moved = chips.with_id(db, evidence.chip.id), []
    for folder in {folder for folders in evidence.copies.values() for folder in folders}:
        other = chips.holder_of(db, folder)
        if other is None or other.details or other.counts_for == chip.counts_for or not chip.folder:
            continue
        members = bursts.at_home_in(db, other.id)
        just_found = all(burst.news in (News.ARCHIVE, News.MOVED) for burst in members)
        same_name = last_name(folder) == last_name(chip.folder)
        if looks_like_backup(folder) > looks_like_backup(chip.folder) or (same_name and just_found):
            for burst in members:
                bursts.rehome(db, burst, chip.id, burst.folder)
                bursts.note_move(db, burst.id)
                moved.append(burst.id)
    return moved


def _join_its_like(db: Database, burst_id: int) -> None:
    """Frames that are moved into a burst's folder join that burst, if people have treated the two alike."""
    if (burst := bursts.get(db, burst_id)) is None:
        return
    home = chips.with_id(db, burst.home_id)
    for other in bursts.in_folder_of(db, home.host_id or home.id):
        related = burst.folder is not None or (burst.origin_id or burst.id) == (other.origin_id or other.id)
        if other.id != burst.id and other.folder == burst.folder and related and _are_alike(db, burst, other):
            kept, dropped = sorted((burst, other), key=lambda each: each.id)
            bursts.join(db, kept, dropped)
            bursts.note_move(db, kept.id)
            return


def _are_alike(db: Database, burst: Burst, other: Burst) -> bool:
    return (
        burst.um_per_px == other.um_per_px
        and decisions.same_history(db, Subject.BURST, burst.id, other.id)
        and any(frames.paths_on_disk(db, other.id))
        and other not in bursts.overwriters_of(db, burst.id)
        and burst not in bursts.overwriters_of(db, other.id)
    )
