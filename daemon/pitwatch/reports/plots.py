"""Figures for papers. Matplotlib is large, so the daemon itself never imports this."""

import io
import textwrap
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.figures import Figures, Rates
from pitwatch.physics.looks import contrast_band
from pitwatch.physics.spectrum import Spectrum
from pitwatch.reports.text import calibration_title, headline_lines, provenance_sentence, radius_sentence

# For these figures alone: a notebook's own plots keep their style.
_styled = matplotlib.rc_context(
    {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "pdf.fonttype": 42,
    }
)
_BLUE, _ORANGE, _RED, _SLATE = "#3b7fb8", "#c9701a", "#b3261e", "#33414d"
_POINTS: dict[str, Any] = {"fmt": "o", "color": "black", "markersize": 3.5, "linewidth": 1}
_LEGEND: dict[str, Any] = {"frameon": False, "fontsize": 8.5}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FATE_GROUPS = {
    "has an energy": (["measured"], _BLUE),
    "slow or fast": (["ambiguous"], _ORANGE),
    "darker than protons": (["heavier_ion", "uncalibrated_appearance"], _RED),
    "out of range, oblique or cut": (["out_of_range", "oblique", "removed_by_cuts"], "grey"),
}


@_styled
def file_of(figure: Figure, kind: str) -> bytes:
    """`png` or `pdf`."""
    options: dict[str, Any] = {"dpi": 140, "pil_kwargs": {"compress_level": 1}} if kind == "png" else {"dpi": 300}
    figure.savefig(content := io.BytesIO(), format=kind, **options)
    return content.getvalue()


def png_of(figure: Figure) -> bytes:
    return file_of(figure, "png")


def save(figure: Figure, stem: Path) -> bytes:
    """As PNG and PDF. Returns the PNG."""
    Path(f"{stem}.pdf").write_bytes(file_of(figure, "pdf"))
    Path(f"{stem}.png").write_bytes(picture := png_of(figure))
    return picture


@_styled
def histogram_figure(chip: dict[str, Any]) -> Figure:
    """The radii, with white and black pits apart."""
    return _draw_histogram(_histogram_frame(), chip)


@_styled
def save_histogram(chip: dict[str, Any], stem: Path) -> bytes:
    """As `save` does, but several times quicker for many chips: the axes are used again, and no font is subset."""
    figure = _draw_histogram(_reused_histogram_frame(), chip)
    with matplotlib.rc_context({"pdf.fonttype": 3}):
        figure.savefig(f"{stem}.pdf")
    Path(f"{stem}.png").write_bytes(picture := png_of(figure))
    return picture


def _histogram_frame() -> Figure:
    figure = Figure((7.5, 4.4))
    axes = figure.add_axes((0.1, 0.12, 0.87, 0.65), xlabel="Radius (px)", ylabel="Pits")
    top = figure.add_axes((0.1, 0.77, 0.87, 1e-6), xlabel="Radius (µm)", yticks=[])
    top.xaxis.tick_top()
    # Places that are given spare Matplotlib the search for free ones.
    for axis, place in (axes.xaxis, (0.5, -0.1)), (axes.yaxis, (-0.08, 0.5)), (top.xaxis, (0.5, 1.15)):
        axis.set_label_coords(*place, axes.transAxes)
    for each in axes, top:
        each.set_title("", y=1)
    looks = [Patch(color=_BLUE, label="white"), Patch(color=_SLATE, label="black")]
    axes.legend(handles=looks, **_LEGEND, loc="upper right")
    return figure


_reused_histogram_frame = cache(_histogram_frame)


def _draw_histogram(figure: Figure, chip: dict[str, Any]) -> Figure:
    axes, top = figure.axes
    for earlier in [*axes.patches, *axes.lines]:
        earlier.remove()
    figure.suptitle(f"{chip['id']}: {chip['pits']} pits\n{radius_sentence(chip)}", size=10)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    if chip["pits"]:
        edges, counts, white = (np.array(chip["histogram"][key]) for key in ("edges_px", "counts", "white_counts"))
        axes.stairs(white, edges, fill=True, color=_BLUE)
        axes.stairs(counts, edges, baseline=white, fill=True, color=_SLATE)
        axes.axvline(chip["mean_radius_px"], color="black", linestyle="--", linewidth=1)
        margin = 0.05 * (edges[-1] - edges[0])
        axes.set(xlim=(edges[0] - margin, edges[-1] + margin), ylim=(0, 1.15 * counts.max()))
    top.set(visible=bool(chip["um_per_px"]), xlim=np.multiply(axes.get_xlim(), chip["um_per_px"] or 1))
    return figure


@_styled
def calibration_figure(calibration: Calibration) -> Figure:
    """Radius against energy, the chips' residuals, and the look of their pits."""
    figure = Figure((7.5, 8), layout="constrained")
    curve, residuals, look = figure.subplots(3, sharex=True, height_ratios=[3, 1.3, 1.5])

    def column(name: str) -> Any:
        return np.array([getattr(point, name) for point in calibration.points], float)

    energy, radius, error = column("energy_mev"), column("radius_px"), column("radius_error_px")
    for branch in calibration.branches:
        radii, errors = np.array(branch.radii_px), np.array(branch.radius_errors_px)
        colour = _BLUE if branch.direction == "rising" else _ORANGE
        curve.plot(branch.energies_mev, radii, color=colour, label=f"{branch.direction} branch, ±1 SD")
        band: dict[str, Any] = {"color": colour, "alpha": 0.25, "linewidth": 0}
        curve.fill_between(branch.energies_mev, radii - errors, radii + errors, **band)
        residuals.fill_between(branch.energies_mev, -100 * errors / radii, 100 * errors / radii, **band)
    tolerance = [energy - column("energy_low_mev"), column("energy_high_mev") - energy]
    curve.errorbar(energy, radius, error, tolerance, label="chip: standard error, absorber tolerance", **_POINTS)
    for point in calibration.points:
        if point.chip in calibration.suspects or point.chip in calibration.confirmed:
            state = "does not belong" if point.chip in calibration.suspects else "confirmed"
            place = point.energy_mev, point.radius_px
            curve.annotate(f"{point.chip} ({state})", place, (6, 4), textcoords="offset points", color=_RED, size=8)
    curve.set(title=calibration_title(calibration), ylabel="Radius (px)", xscale="log")
    curve.legend(**_LEGEND, loc="lower left")
    residuals.errorbar(energy, 100 * column("residual_px") / radius, 100 * error / radius, **_POINTS)
    residuals.axhline(0, color="grey", linewidth=0.7)
    residuals.set(ylabel="Residual (%)")
    for name, colour in ("contrast", "black"), ("core", _BLUE):
        if not np.isnan(column(name)).all():
            look.errorbar(energy, column(name), column(f"{name}_spread"), label=name, **_POINTS | {"color": colour})
    look.set(ylabel="Look, with the SD\nof single pits", xlabel="Energy at the chip (MeV)")
    look.legend(**_LEGEND, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97))
    _plain_log_labels(look)
    return figure


@_styled
def spectrum_figure(spectrum: Spectrum) -> Figure:
    """dN/dE at the chip and, if they differ, before the absorber; the radii, as measured and fitted; and each pit."""
    figures = spectrum.figures
    figure = Figure((11, 8.4), layout="constrained")
    second = figures.per_sr or figures.incident
    panels = figure.subplot_mosaic([["chip", "source" if second else "chip"], ["radii", "look"]], height_ratios=[4, 3])
    fluence, temperature, cutoff = headline_lines(figures)
    figure.suptitle(f"{figures.chip}.   {fluence}\n{temperature}.   {cutoff}", size=10)
    figure.supxlabel(textwrap.fill(f"{provenance_sentence(figures)} Intervals are 68 %.", 170), size=8.5)
    curves: list[tuple[Any, Any]] = [(curve.energies_mev, curve.dn_de) for curve in figures.curves]
    if figures.detection_limit_dn_de:
        limit = figures.detection_limit_dn_de, figures.edges_mev
        panels["chip"].stairs(*limit, baseline=None, color="grey", linestyle=":", label="detection limit")
    _draw_rates(panels["chip"], figures, curves, figures)
    panels["chip"].set(xlabel="Energy at the chip (MeV)", ylabel=f"dN/dE (per MeV per {figures.area_unit})")
    if second:
        factor = 1 / figures.choices.steradian_shots_per_cm2
        curves = [(curve.incident_energies_mev, np.multiply(curve.incident_dn_de, factor)) for curve in figures.curves]
        _draw_rates(panels["source"], second, curves, figures)
        panels["source"].set(
            xlabel=f"Energy before {figures.absorber_al_um:g} µm of Al (MeV)" if figures.incident else "Energy (MeV)",
            ylabel=f"dN/dE (per MeV per {'sr per shot' if figures.per_sr else figures.area_unit})",
        )
    _draw_radii(panels["radii"], figures)
    _draw_looks(panels["look"], spectrum)
    return figure


def _draw_rates(axes: Axes, rates: Rates, curves: list[tuple[Any, Any]], figures: Figures) -> None:
    edges, rate, low, high = (
        np.array(column, float) for column in (rates.edges_mev, rates.dn_de, rates.dn_de_low, rates.dn_de_high)
    )
    middles, halves = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    claimed, bounded = low > 0, ~np.isnan(high)
    if (shown := claimed & bounded).any():
        errors = [(rate - low)[shown], (high - rate)[shown]]
        axes.errorbar(middles[shown], rate[shown], errors, halves[shown], label="each bin fitted freely", **_POINTS)
    for shown, bound, marker, label in (
        (~claimed & bounded, high, "v", "at most"),
        (claimed & ~bounded, low, "^", "at least"),
    ):
        if shown.any():
            style: dict[str, Any] = _POINTS | {
                "fmt": marker,
                "color": _SLATE,
                "markerfacecolor": "white",
                "markersize": 6,
            }
            axes.errorbar(middles[shown], bound[shown], None, halves[shown], label=label, **style)
    for number, (energies, values) in enumerate(curves):
        label = ("exponential", "rival exponential", "")[min(number, 2)]
        axes.plot(energies, values, color=_ORANGE if number else _BLUE, linestyle="--" if number else "-", label=label)
    levels = np.r_[low[claimed], high[bounded]]
    axes.set(
        yscale="log", xlim=(0, edges[-1] * 1.02), ylim=(levels.min() / 4, levels.max() * 4) if len(levels) else (1, 10)
    )
    axes.yaxis.set_major_formatter(lambda value, _: "10" + f"{np.log10(value):.0f}".translate(_SUPERSCRIPTS))
    axes.yaxis.set_minor_formatter(NullFormatter())
    if figures.fit.p_value is not None:
        fit = figures.fit
        axes.set_title(
            f"χ² = {fit.chi2:.0f} for {fit.degrees_of_freedom} degrees of freedom, p = {fit.p_value:.2g}", loc="right"
        )
    if axes.get_legend_handles_labels()[0]:
        axes.legend(**_LEGEND)


def _draw_radii(axes: Axes, figures: Figures) -> None:
    radii = figures.radii
    axes.stairs(radii.measured, radii.edges_px, fill=True, color=_BLUE, alpha=0.45, label="measured")
    axes.stairs(radii.fitted, radii.edges_px, color="black", label="fitted")
    if radii.blank:
        axes.stairs(radii.blank, radii.edges_px, color=_RED, label="of which background")
    axes.set(xscale="log", xlabel="Radius (px)", ylabel="Pits taken for protons")
    axes.legend(**_LEGEND, loc="center left")
    _plain_log_labels(axes)
    share = axes.twinx()
    share.stairs(radii.efficiency, radii.edges_px, baseline=None, color="grey", linestyle=":")
    share.set(ylim=(0, 1.02), ylabel="Share counted (dotted)")
    share.spines["right"].set_visible(True)


def _draw_looks(axes: Axes, spectrum: Spectrum) -> None:
    for label, (fates, colour) in _FATE_GROUPS.items():
        if len(pits := spectrum.pits[np.isin(spectrum.energies["fate"], fates)]):
            style: dict[str, Any] = {"color": colour, "markersize": 2.5, "rasterized": True}
            axes.plot(pits["radius"], pits["contrast"], ".", label=f"{label}: {len(pits)}", **style)
    radius, least, most = np.array(contrast_band(spectrum.calibration)).T
    axes.fill_between(radius, least, most, color="grey", alpha=0.3, linewidth=0, label="calibration, ±2 SD", zorder=3)
    axes.set(xlabel="Radius (px)", ylabel="Contrast", ylim=(0, 1.02))
    axes.legend(**_LEGEND, loc="lower right", markerscale=3)


def _plain_log_labels(axes: Axes) -> None:
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
