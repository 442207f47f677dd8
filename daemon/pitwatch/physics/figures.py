"""A spectrum's figures, as the command and the API give them. Every interval is 68 %, and None is no bound."""

from pydantic import Field

from pitwatch.physics.choices import Choices
from pitwatch.physics.frozen import Frozen
from pitwatch.physics.profiles import Fit
from pitwatch.physics.response import Direction
from pitwatch.settings import HistogramSettings

Column = list[float | None]


class Rates(Frozen):
    """dN/dE in each bin. A bin that the data cannot tell from empty or from full has bounds but no value."""

    edges_mev: list[float]
    dn_de: Column
    dn_de_low: Column
    dn_de_high: Column


class Amount(Frozen):
    value: float | None
    low: float
    high: float | None


class Curve(Frozen):
    """A fitted exponential, per MeV at the chip and per MeV before the absorber."""

    energies_mev: list[float]
    dn_de: list[float]
    incident_energies_mev: list[float]
    incident_dn_de: list[float]


class Radii(Frozen):
    """The protons' pits by radius, as measured and as fitted."""

    edges_px: list[float]
    measured: list[float]
    fitted: list[float]  # by the exponential if there is one, and otherwise by the bins; with the blank
    blank: list[float] | None
    efficiency: list[float]


class Figures(Rates):
    chip: str
    calibration: str
    blank: str | None
    branch: Direction | None
    choices: Choices
    cuts: HistogramSettings  # the calibration's
    absorber_al_um: float
    area: float
    area_unit: str
    window_mev: tuple[float, float]
    counts: list[int]
    efficiency: list[float]
    incident_edges_mev: list[float] | None
    incident: Rates | None  # before the absorber, per MeV there
    per_sr: Rates | None  # the same, per steradian and shot
    detection_limit: float | None  # per area
    detection_limit_dn_de: list[float] | None
    fluence: Amount  # per area, of all protons that leave a countable pit
    window_fluence: Amount
    crowded_share: float
    mean_mev: float | None
    mean_low_mev: float | None
    mean_high_mev: float | None
    median_mev: float | None
    mean_incident_mev: float | None
    fit: Fit
    curves: list[Curve]  # one for each of the fit's solutions
    errors: dict[str, dict[str, float]]  # relative, for each figure by cause
    dn_de_errors: dict[str, list[float]]  # absolute, for each cause by bin
    radii: Radii
    pits: int
    measured: int
    ambiguous: int
    out_of_range: int
    oblique: int
    heavier_ion: int
    uncalibrated_appearance: int
    removed_by_cuts: int
    notes: list[str] = Field(default=[])  # the gravest first
    warnings: int = 0  # how many of them cast doubt on the figures; the rest are assumptions
