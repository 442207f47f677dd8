"""Results as CSV."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.figures import Rates
from pitwatch.physics.response import Point
from pitwatch.physics.spectrum import Spectrum
from pitwatch.records import Table, as_text
from pitwatch.reports.readings import pit_rows
from pitwatch.reports.text import provenance
from pitwatch.store.frames import Frame

_PIT_COLUMNS = {
    "x": "x_px", "y": "y_px", "radius": "radius_px", "semi_major": "semi_major_px", "semi_minor": "semi_minor_px",
    "angle_deg": "angle_deg", "contrast": "contrast", "edge_width": "edge_width_px", "fit_error": "fit_error_px",
    "white": "white", "overlaps": "overlaps",
}  # fmt: skip
_FRAME_COLUMNS = (
    "page", "burst", "verdict", "machine_verdict", "reviewed", "confidence", "reason", "polarity", "pit_count",
    "edge_width_px", "excluded", "on_disk", "content_hash", "analysis",
)  # fmt: skip


def pits_csv(pits_by_frame: Iterable[tuple[Frame, Table]]) -> bytes:
    sources = (((as_text(frame.path), frame.page), pits) for frame, pits in pits_by_frame)
    rows = (source + pit for source, pits in sources for pit in pit_rows(pits, _PIT_COLUMNS))
    return _csv(["frame", "page", *_PIT_COLUMNS.values()], rows)


def frames_csv(frames: Iterable[Frame]) -> bytes:
    rows = ([as_text(frame.path), *(_plain(getattr(frame, column)) for column in _FRAME_COLUMNS)] for frame in frames)
    return _csv(["frame", *_FRAME_COLUMNS], rows)


def circles_csv(pits: Table) -> bytes:
    columns = "x", "y", "radius"
    return _csv(columns, pit_rows(pits, columns))


def calibration_csv(calibration: Calibration) -> bytes:
    columns = [name for name in Point.model_fields if name not in ("frame_hashes", "imaging")]
    rows = ([*(getattr(point, name) for name in columns), calibration.name] for point in calibration.points)
    return _csv([*columns, "calibration"], rows)


def spectrum_csv(spectrum: Spectrum) -> bytes:
    """An empty cell is no value, or no bound."""
    figures = spectrum.figures
    edges, incident = figures.edges_mev, figures.incident_edges_mev or figures.edges_mev
    per = "per_mev_cm2" if figures.area_unit == "cm²" else "per_mev_megapixel"

    def rates(name: str, given: Rates | None) -> dict[str, Sequence[object]]:
        return {name: given.dn_de, f"low_{name}": given.dn_de_low, f"high_{name}": given.dn_de_high} if given else {}

    columns: dict[str, Sequence[object]] = {
        "from_mev": edges[:-1],
        "to_mev": edges[1:],
        "incident_from_mev": incident[:-1],
        "incident_to_mev": incident[1:],
        "pits": figures.counts,
        **rates(per, figures),
        **rates(f"incident_{per}", figures.incident),
        **rates("per_mev_sr_shot", figures.per_sr),
        **{f"{cause}_error_{per}": errors for cause, errors in figures.dn_de_errors.items()},
        **({f"detection_limit_{per}": figures.detection_limit_dn_de} if figures.detection_limit_dn_de else {}),
        "efficiency": figures.efficiency,
    }
    source = figures.choices.model_dump(include={"distance_mm", "shots"}, exclude_none=True)
    return _with_provenance(columns, {**provenance(figures), **source})


def energies_csv(spectrum: Spectrum) -> bytes:
    pits, energies = spectrum.pits, spectrum.energies
    numbers = {"radius_px": pits["radius"], "contrast": pits["contrast"]}
    numbers |= {name: energies[name] for name in ("energy_mev", "energy_error_mev", "incident_mev")}
    columns: dict[str, Sequence[object]] = {"fate": energies["fate"].tolist()}
    for name, column in (numbers | {"core": pits["core"]}).items():
        columns[name] = [None if math.isnan(value) else round(value, 4) for value in column.tolist()]
    return _with_provenance(columns, provenance(spectrum.figures))


def _with_provenance(columns: Mapping[str, Sequence[object]], made_with: Mapping[str, object]) -> bytes:
    """Every row says what it was made with, so that the file stays one plain table."""
    return _csv([*columns, *made_with], ((*row, *made_with.values()) for row in zip(*columns.values(), strict=True)))


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_inert, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read accents rightly


def _plain(value: object) -> object:
    return int(value) if isinstance(value, bool) else value


def _inert(cell: object) -> object:
    """A spreadsheet would run a name such as =1+1."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
