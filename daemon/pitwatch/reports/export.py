"""Everything about some chips, as a folder to take away. Plots and pictures are made in processes of their own."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path

from pitwatch.capture import CaptureFolder, mark_as_output
from pitwatch.capture.folder import is_output
from pitwatch.chips import Summaries, calibrations
from pitwatch.chips.details import details_of
from pitwatch.physics.calibration import Calibration
from pitwatch.records import Role, hash_of
from pitwatch.reports.apart import processes, save_calibration_apart
from pitwatch.reports.chip_folder import SUBFOLDERS, ChipFolder, is_selected, safe_name
from pitwatch.store import Database, chips, frames
from pitwatch.store import calibrations as stored
from pitwatch.store.chips import Chip
from pitwatch.store.database import bound_folder

_CHIPS_UNDER_WAY = 6
_CALIBRATIONS = "calibrations"


class ExportError(Exception):
    """The export would harm something; the message says what."""


class Exporter:
    """Of the named chips and series, or of all. Making one checks the destination; `run` writes."""

    def __init__(self, db: Database, summaries: Summaries, names: Sequence[str], out: Path) -> None:
        chosen = _chosen(db, names)
        self.chips = {chip.name: out.joinpath(*map(safe_name, chip.name.split("/"))) for chip in chosen}
        self._calibrations = _calibrations_of(db, chosen)
        self.steps = len(self._calibrations) + len(chosen)
        self.steps += sum(sum(map(is_selected, frames.of_chip(db, chip.id))) for chip in chosen)
        self._db, self._summaries, self._out = db, summaries, out
        self._capture = CaptureFolder(bound_folder(db) or out)
        if len({str(folder).casefold() for folder in self.chips.values()}) < len(self.chips):
            raise ExportError("Two of these chips would share a folder name. Export them apart.")
        replaced = [out / _CALIBRATIONS] if self._calibrations else []
        for folder in self.chips.values():
            replaced += [folder] if folder.resolve().is_relative_to(self._capture.root) else []
            replaced += [folder / name for name in SUBFOLDERS]
        for folder in replaced:
            if folder.exists() and not is_output(folder):
                raise ExportError(f"{folder} was not made by Pitwatch, and would be changed. Export elsewhere.")

    def run(self) -> Iterator[str | None]:
        """Yields for each calibration, chip and good frame: None, or what could not be exported."""
        mark_as_output(self._out)
        with processes(self._summaries.settings.workers.count) as pool:
            for saved in as_completed(self._start_calibrations(pool)):
                yield saved.result()
            under_way: list[ChipFolder] = []
            for name, folder in sorted(self.chips.items()):
                under_way.append(ChipFolder(self._db, self._summaries, name, folder))
                under_way[-1].start(pool, self._capture)
                if len(under_way) > _CHIPS_UNDER_WAY:
                    yield from under_way.pop(0).finish()
            for each in under_way:
                yield from each.finish()

    def _start_calibrations(self, pool: Executor) -> list[Future[None]]:
        started = []
        for calibration in self._calibrations:
            mark_as_output(self._out / _CALIBRATIONS)
            name = safe_name(calibration.name)
            if sum(safe_name(other.name).casefold() == name.casefold() for other in self._calibrations) > 1:
                name += f"_{hash_of(calibration.name.encode())[:6]}"
            started.append(pool.submit(save_calibration_apart, calibration, self._out / _CALIBRATIONS / name))
        return started


def contents_key(db: Database, summaries: Summaries, names: Sequence[str]) -> str:
    """Changes whenever an export of these would come out differently."""
    state = [(chip.name, chip.revision, chip.details) for chip in _chosen(db, names)]
    settings = summaries.settings
    return hash_of(repr((state, stored.names(db), settings.histogram, settings.pits, summaries.efficiency)).encode())


def _chosen(db: Database, names: Sequence[str]) -> list[Chip]:
    named = {chip.id: chip for name in names for chip in calibrations.chips_named(db, name, series=True, chip=True)}
    return list(named.values()) or list(chips.newest_first(db))


def _calibrations_of(db: Database, chosen: Sequence[Chip]) -> list[Calibration]:
    """Those in use that were made from these chips' series; or all in use, if a shot or a blank may need one."""
    in_use = [calibrations.stored(db, name) for name in stored.names(db)]
    if any(details_of(chip).role is not Role.CALIBRATION for chip in chosen):
        return in_use
    series = {chip.series for chip in chosen}
    return [calibration for calibration in in_use if calibration.series in series]
