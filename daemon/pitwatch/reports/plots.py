"""Figures for papers. Matplotlib is large, so the daemon itself never imports this."""

import io
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.proton_radius import FOCUS_SYSTEMATIC
from pitwatch.physics.spectrum import FATES, Spectrum, contrast_band
from pitwatch.reports.text import radius_sentence

matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "pdf.fonttype": 42,
    }
)
_BLUE, _ORANGE = "#3b7fb8", "#c9701a"


def png_of(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=140)
    return picture.getvalue()


def save(figure: Figure, stem: Path) -> bytes:
    """As PNG and PDF. Returns the PNG."""
    figure.savefig(f"{stem}.pdf")
    Path(f"{stem}.png").write_bytes(picture := png_of(figure))
    return picture


def histogram_figure(chip: dict[str, Any]) -> Figure:
    figure = Figure((7.5, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.set(title=f"{chip['id']}: {chip['pits']} pits\n{radius_sentence(chip)}", xlabel="Radius (px)", ylabel="Pits")
    if chip["pits"]:
        axes.stairs(chip["histogram"]["counts"], chip["histogram"]["edges_px"], fill=True, color=_BLUE)
        axes.axvline(chip["mean_radius_px"], color="black", linestyle="--", linewidth=1)
    if scale := chip["um_per_px"]:
        axes.secondary_xaxis("top", (lambda px: px * scale, lambda um: um / scale)).set_xlabel("Radius (µm)")
    return figure


def calibration_figure(calibration: Calibration) -> Figure:
    figure = Figure((7.5, 7), layout="constrained")
    curve, residuals, left_out = figure.subplots(3, sharex=True, height_ratios=[3, 1, 1])
    energy, low, high, radius, error, residual, missed = np.array(
        [
            (
                p.energy_mev,
                p.energy_low_mev,
                p.energy_high_mev,
                p.radius_px,
                p.radius_error_px,
                p.residual_px,
                p.left_out_error_mev,
            )
            for p in calibration.points
        ],
        float,
    ).T
    for branch, colour in zip(calibration.branches, (_BLUE, _ORANGE), strict=False):
        radii = np.array(branch.radii_px)
        curve.plot(branch.energies_mev, radii, color=colour, label=f"{branch.direction} branch")
        band = radii * (1 - FOCUS_SYSTEMATIC), radii * (1 + FOCUS_SYSTEMATIC)
        shaded = curve.fill_between(branch.energies_mev, *band, color="grey", alpha=0.15, linewidth=0)
    shaded.set_label(f"focus systematic, ±{FOCUS_SYSTEMATIC:.0%}")
    style: dict[str, Any] = {"fmt": "o", "color": "black", "markersize": 3.5, "linewidth": 1}
    curve.errorbar(
        energy, radius, error, [energy - low, high - energy], label="chip: standard error, absorber tolerance", **style
    )
    curve.set(title=f"Calibration {calibration.name}: {calibration.polarity} pits", ylabel="Radius (px)")
    curve.legend(frameon=False)
    residuals.errorbar(energy, residual, error, **style)
    residuals.set(ylabel="Residual (px)")
    left_out.errorbar(energy, 100 * missed / energy, **style)
    left_out.set(ylabel="Energy error when\nleft out (%)", xlabel="Energy at the chip (MeV)")
    for axes in (residuals, left_out):
        axes.axhline(0, color="grey", linewidth=0.7)
    return figure


def spectrum_figure(spectrum: Spectrum, calibration: Calibration) -> Figure:
    figures = spectrum.figures
    figure = Figure((11, 4.6), layout="constrained")
    flux, look = figure.subplots(1, 2)
    tally = ", ".join(f"{figures[fate]} {fate.replace('_', ' ')}" for fate in FATES if figures[fate])
    figure.suptitle(
        f"{figures['chip']} by calibration {calibration.name}, assuming protons\n{tally or 'no pits'}", size=10
    )
    flux.set(xlabel="Energy at the chip (MeV)", ylabel=f"dN/dE (per MeV per {figures['area_unit']})")
    if figures["edges_mev"]:
        edges, rate, low, high = (np.array(figures[key]) for key in ("edges_mev", "dn_de", "dn_de_low", "dn_de_high"))
        flux.stairs(rate, edges, fill=True, color=_BLUE, alpha=0.6)
        flux.errorbar(
            (edges[1:] + edges[:-1]) / 2, rate, [rate - low, high - rate], fmt="none", color="black", linewidth=1
        )
    measured = ~np.isnan(spectrum.energies_mev)
    for which, colour, marker, label in (measured, _BLUE, ".", "measured"), (~measured, _ORANGE, "x", "no energy"):
        pits = spectrum.pits[which]
        look.plot(pits["radius"], pits["contrast"], marker, color=colour, markersize=3, label=label, rasterized=True)
    radius, least, most = np.array(contrast_band(calibration)).T
    look.fill_between(radius, least, most, color="grey", alpha=0.35, label="calibration's protons, ±2 SD", zorder=3)
    look.set(xlabel="Radius (px)", ylabel="Contrast", ylim=(0, 1.02))
    look.legend(frameon=False, loc="lower right")
    return figure
