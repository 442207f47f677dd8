"""What `pitwatch focus` prints and plots."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from pitwatch.focusing.stack import Lesson


def focus_report(lesson: Lesson) -> str:
    """A line for each frame, then the findings."""
    width = max(len("Frame"), *(len(check.name) for check in lesson.checks))
    lines = [f"{'Frame':{width}}  Defocus  Pits found  Radius as seen  Corrected  Left out  Usable"]
    low, high = lesson.curve.usable_steps
    for check in lesson.checks:
        seen, corrected, left_out = (
            "-" if share is None else f"{share:+.1%}" for share in (check.shift, check.error, check.left_out_error)
        )
        lines.append(
            f"{check.name:{width}}  {check.steps:+7.1f}  {check.found_share:10.0%}  {seen:>14}  {corrected:>9}  "
            f"{left_out:>8}  {'yes' if low <= check.steps <= high else 'no'}"
        )
    return "\n".join([*lines, "", *lesson.findings])


def focus_figure(lesson: Lesson) -> Figure:
    """The edge at each frame's defocus, and the radius before and after correction."""
    figure = Figure((11, 4.4), layout="constrained")
    edges, radii = figure.subplots(1, 2)
    curve, steps = lesson.curve, np.array([check.steps for check in lesson.checks])
    look = curve.looks[len(curve.looks) // 2]
    shown = np.abs(look.offsets_px) < 0.9 * look.radius_px
    for step in steps[:: 1 + len(steps) // 14]:
        profile = look.profiles[np.abs(look.steps - step).argmin()]
        colour = colormaps["coolwarm"](0.5 + step / np.abs(steps).max() / 2)
        edges.plot(look.offsets_px[shown], profile[shown], color=colour, label=f"{step:+.1f}")
    edges.set(
        title=f"The edge of a pit of {look.radius_px:.0f} px",
        xlabel="Outward from the edge at best focus (px)",
        ylabel="Brightness, relative to clear plastic",
    )
    edges.legend(title="Defocus", fontsize=8, ncols=2, loc="lower right")

    radii.axvspan(*curve.usable_steps, color="0.93", label="usable")
    radii.axhline(0, color="0.5", linewidth=0.8)
    for name, label, style in (
        ("shift", "as seen", "o-"),
        ("error", "corrected by other pits", "o-"),
        ("left_out_error", "and with the frame left out", "x"),
    ):
        radii.plot(steps, 100 * np.array([getattr(check, name) for check in lesson.checks], float), style, label=label)
    radii.set(title="Radius against focus", xlabel="Defocus (steps)", ylabel="Difference from best focus (%)")
    radii.legend(fontsize=8)
    return figure
