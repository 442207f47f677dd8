"""Draws the manual's figures, from simulated frames. In the project's folder: python -m docs.draw_figures"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from tests.running import pitwatch

from pitwatch import measure
from pitwatch.simulate import Field, Focus, Microscope, Population, Relief, Surface, photograph

PICTURES = Path(__file__).parent / "pictures"
LOOKS = {
    "Cone": {"reliefs": (Relief(60, 0.35, 10),)},
    "Bowl": {"reliefs": (Relief(60, 1.3, 3),)},
    "White": {"kinds": ("white",)},
    "Haloed": {"kinds": ("haloed",), "halo": 0.5},
    "Side-lit": {"kinds": ("shaded",), "halo": 0.1},
    "Oblique": {"kinds": ("spotted",), "floor": 0.05, "oblique_share": 1},
}
REACH_PX = 40


def draw_looks() -> None:
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    for column, (name, look) in zip(figure.subplots(2, len(LOOKS)).T, LOOKS.items(), strict=True):
        surface = Surface(Population(radius_px=20, lattice_pitch_px=170, **look), seed=1, roughness=0.01)
        image = photograph(Field(surface), Microscope(1024, 768, level=160), Focus(), np.random.default_rng(0)).image
        pits = measure(image)[0].pits
        pit = pits[np.argsort(pits["semi_major"] / pits["semi_minor"])[len(pits) * 2 // 3]]
        x, y = pit["x"], pit["y"]
        for axes in column:
            axes.imshow(image, cmap="gray", vmin=0, vmax=255)
            axes.set(xlim=(x - REACH_PX, x + REACH_PX), ylim=(y + REACH_PX, y - REACH_PX), xticks=[], yticks=[])
        column[0].set_title(name)
        widths = 2 * pit["semi_major"], 2 * pit["semi_minor"]
        column[1].add_patch(Ellipse((x, y), *widths, angle=pit["angle_deg"], fill=False, color="lime"))
    figure.savefig(PICTURES / "looks.png", dpi=90)


def draw_spectrum(folder: Path) -> None:
    """The tutorial's."""
    frames, plots, state = folder / "frames", folder / "plots", ("--state", folder / "results")
    for arguments in (
        ("simulate", frames, "--series"),
        ("run", frames, "--once", *state),
        ("chips", "import", frames / "chips.csv", *state),
        ("calibrate", "series1", "--name", "january", *state),
        ("spectrum", "shots/shot1", "--calibration", "january", "--blank", "shots/blank1", "--out", plots, *state),
    ):
        pitwatch(*arguments, optics__um_per_px=0.2).check_returncode()
    shutil.copyfile(plots / "spectrum.png", PICTURES / "spectrum.png")


if __name__ == "__main__":
    draw_looks()
    with tempfile.TemporaryDirectory() as scratch:
        draw_spectrum(Path(scratch))
