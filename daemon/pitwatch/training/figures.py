"""The pictures that show how training went."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pitwatch.records import Verdict
from pitwatch.reports.plots import png_of
from pitwatch.training.comparison import Comparison
from pitwatch.training.fit import Check, best_of
from pitwatch.training.labels import TEACHABLE
from pitwatch.training.study import Sample

_COLUMNS, _MOST_MISTAKES = 4, 24


def write_figures(
    folder: Path, checks: list[Check], held_out: Sequence[Sample], comparison: Comparison[Verdict]
) -> None:
    (folder / "learning-curves.png").write_bytes(png_of(_learning_curves(checks)))
    (folder / "confusion.png").write_bytes(png_of(_confusion(comparison)))
    (folder / "mistakes.png").write_bytes(png_of(_mistakes(held_out, comparison)))


def _learning_curves(checks: list[Check]) -> Figure:
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    steps, training, validation = zip(*checks, strict=True)
    axes.plot(steps, training, marker=".", label="Training, with hard frames repeated")
    axes.plot(steps, validation, marker=".", label="Validation")
    axes.axvline(best_of(checks).step, color="black", linestyle="--", linewidth=1, label="The model that was kept")
    axes.set(title="Learning curves", xlabel="Steps", ylabel="Loss (lower is better)", ylim=(0, None))
    axes.legend(frameon=False)
    return figure


def _confusion(comparison: Comparison[Verdict]) -> Figure:
    figure = Figure((9.5, 4.6), layout="constrained")
    models = {"Model in use": comparison.in_use, "New model": comparison.new}
    for axes, (name, verdicts) in zip(figure.subplots(1, 2), models.items(), strict=True):
        pairs = list(zip(comparison.truth, verdicts, strict=True))
        counts = np.array([[pairs.count((true, said)) for said in TEACHABLE] for true in TEACHABLE])
        axes.imshow(np.sqrt(counts / counts.max()) * (2 * np.eye(len(counts)) - 1), cmap="RdBu", vmin=-2, vmax=2)
        for row, column in np.argwhere(counts):
            axes.text(column, row, str(counts[row, column]), ha="center", va="center")
        axes.set_xticks(range(len(TEACHABLE)), TEACHABLE)
        axes.set_yticks(range(len(TEACHABLE)), TEACHABLE)
        title = f"{name}: {comparison.right(verdicts)} of {len(verdicts)} held-out frames right"
        axes.set(title=title, xlabel="The model's verdict", ylabel="Label")
    return figure


def _mistakes(held_out: Sequence[Sample], comparison: Comparison[Verdict]) -> Figure:
    wrong = [
        (sample, said) for sample, said in zip(held_out, comparison.new, strict=True) if said != sample.label.verdict
    ]
    shown = wrong[:_MOST_MISTAKES]
    rows = -(-len(shown) // _COLUMNS)
    figure = Figure((11, 0.6 + 2.5 * rows), layout="constrained")
    title = f"Held-out frames that the new model gets wrong: {len(wrong) or 'none'}"
    figure.suptitle(title + f" (the first {len(shown)} are shown)" * (len(shown) < len(wrong)))
    for place, (sample, said) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        axes.imshow(sample.examples[0][0][..., 0], cmap="gray", vmin=0, vmax=255)
        axes.set_title(f"{sample.label.name[-40:]}\nlabelled {sample.label.verdict}, called {said}", fontsize=8)
        axes.set_axis_off()
    return figure
