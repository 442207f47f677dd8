"""The chips, calibrations and spectra of a state folder."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pitwatch.chips import Summaries, calibrations
from pitwatch.chips.report import ChipReport
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.choices import Choices
from pitwatch.physics.spectrum import Spectrum
from pitwatch.records import PIT, Table, as_text
from pitwatch.scripting.paths import AnyPath, as_path
from pitwatch.scripting.state import ReadOnlyState
from pitwatch.settings import Settings, load_settings
from pitwatch.store import calibrations as frozen
from pitwatch.store import chips, frames
from pitwatch.store.frames import Frame

_SOURCE = [("frame", "O"), ("page", "i4"), ("burst", "O")]
_FRAME = np.dtype(
    [
        *_SOURCE,
        ("verdict", "O"),
        ("reason", "O"),
        ("reviewed", "?"),
        ("excluded", "?"),
        ("edge_width_px", "f8"),
        ("defocus_steps", "f8"),
        ("counted_pits", "i4"),
    ]
)


@dataclass(frozen=True, eq=False)
class Chip:
    """One chip as it stood when it was asked for. Its tables are numpy structured arrays, with lengths in pixels."""

    name: str
    summary: ChipReport = field(repr=False)  # its details, figures and warnings, as the API gives them
    pits: Table = field(repr=False)  # those in its histogram, each once, with the frame that it was taken from
    frames: Table = field(repr=False)


class Results:
    """A state folder, for reading. Each call sees what the daemon has stored by then."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._state, self._summaries = ReadOnlyState(settings.state.dir), Summaries(settings)

    def __repr__(self) -> str:
        return f"<Results in {self.settings.state.dir}>"

    def chip_names(self, series: str | None = None) -> list[str]:
        """The names of all chips, or of those of one series, in order."""
        with self._state.reading() as db:
            if series is None:
                return sorted(chip.name for chip in chips.newest_first(db))
            return [chip.name for chip in calibrations.chips_named(db, series, series=True, chip=False)]

    def chip(self, name: str) -> Chip:
        """The chip with that name, such as `series1/chip07`."""
        with self._state.reading() as db:
            (chip,) = calibrations.chips_named(db, name, series=False, chip=True)
            counted = self._summaries.pits_by_frame(db, chip)
            taken = sorted(frames.of_chip(db, chip.id), key=frames.in_shooting_order)
            return Chip(chip.name, self._summaries.of(db, chip), _pit_table(counted), _frame_table(taken, counted))

    def calibration_names(self) -> list[str]:
        """The names of the frozen calibrations."""
        with self._state.reading() as db:
            return frozen.names(db)

    def calibration(self, name: AnyPath) -> Calibration:
        """The calibration that is frozen under that name, or the one in a `.json` file."""
        with self._state.reading() as db:
            return calibrations.stored_or_in_file(db, str(name))

    def calibrate(
        self, series: str, *, polarity: Literal["all", "white", "black"] = "all", confirm: Collection[str] = ()
    ) -> Calibration:
        """Fit a series as `pitwatch calibrate` does, without freezing it. Raises PhysicsError if it is refused."""
        with self._state.reading() as db:
            draft = calibrations.draft(db, self._summaries, series, polarity, confirm)
        return calibrations.with_name(draft, f"{series} (not frozen)")

    def spectrum(
        self,
        chip: str,
        calibration: Calibration | AnyPath,
        *,
        blank: str | None = None,
        branch: Literal["rising", "falling"] | None = None,
        **choices: float | None,
    ) -> Spectrum:
        """Fit a chip's proton spectrum as `pitwatch spectrum` does.

        The further keywords are the command's other options: `min_mev`, `max_mev`, the cuts `min_radius_px`,
        `max_radius_px`, `min_contrast` and `max_contrast`, and `distance_mm` with `shots`.
        """
        chosen = Choices.model_validate({"branch": branch} | choices)
        if not isinstance(calibration, Calibration):
            calibration = self.calibration(calibration)
        with self._state.reading() as db:
            return calibrations.apply(db, self._summaries, chip, calibration, chosen, blank)


def open_results(state: AnyPath | None = None, *, config: AnyPath | None = None) -> Results:
    """Open a state folder for reading, also beside a running daemon. By default it is the one that the commands use.

    `config` is the daemon's settings file, if it has one: its cuts decide which pits count.
    """
    return Results(load_settings(as_path(config), state=as_path(state)))


def _source(frame: Frame) -> tuple[str, int, str]:
    return as_text(frame.path), frame.page, frame.burst


def _pit_table(counted: list[tuple[Frame, Table]]) -> Table:
    pits = np.concatenate([np.zeros(0, PIT), *(pits for _, pits in counted)])
    sources = np.array([_source(frame) for frame, _ in counted], _SOURCE)
    table = np.empty(len(pits), PIT.descr + _SOURCE)
    table[list(PIT.names or ())] = pits
    table[[name for name, _ in _SOURCE]] = sources.repeat([len(pits) for _, pits in counted])
    return table


def _frame_table(taken: list[Frame], counted: list[tuple[Frame, Table]]) -> Table:
    counts = {frame.id: len(pits) for frame, pits in counted}
    rows = [
        (
            *_source(frame),
            frame.verdict.value,
            frame.reason,
            frame.reviewed,
            frame.excluded,
            frame.edge_width_px,
            frame.defocus_steps,
            counts.get(frame.id, 0),
        )
        for frame in taken
    ]
    return np.array(rows, _FRAME)
