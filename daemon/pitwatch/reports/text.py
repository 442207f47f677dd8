"""Summaries for a terminal."""

from typing import Any


def chip_lines(chip: dict[str, Any]) -> list[str]:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in chip["frames"].items() if count)
    lines = [chip["id"], f"  frames: {counts or 'all excluded'}"]
    if chip["pits"]:
        spread = "not known" if chip["sd_radius_px"] is None else f"{chip['sd_radius_px']:.2f} px"
        error = "not known (under 5 fields)" if chip["sem_radius_px"] is None else f"{chip['sem_radius_px']:.3f} px"
        lines.append(f"  pits: {chip['pits']}; distinct fields: {chip['fields']}; frames used: {chip['polarity']}")
        lines.append(f"  mean radius {chip['mean_radius_px']:.2f} px, SD {spread}, standard error {error}")
    return lines + [f"  warning: {warning['message']}" for warning in chip["warnings"]]
