"""A simulated operator at a simulated microscope, saving frames for the real daemon to find."""

import itertools
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from pitwatch.simulate import Chip, Microscope, Mix, Population, Surface, save_frame

QUIET_SECONDS = 3.0
_FRAME_SECONDS = 0.15
_MICROSCOPE = Microscope(1280, 960, level=170, fringe=0.2, tint=(0.97, 1.0, 1.02))
# Far more frames are good than in a real burst, so that the histogram grows while one watches.
_MIX = Mix(frames=40, mark=3, dark=3, crowded=0, empty=2, good=11)
_CHIPS = 6


def photograph_chips(capture: Path, stopping: threading.Event) -> None:
    """Three bursts of each chip; the first chip's second is out of focus."""
    rng = np.random.default_rng(0)
    for number, burst in itertools.product(range(1, _CHIPS + 1), (1, 2, 3)):
        population = Population(radius_px=28 - 2.5 * number, spread=0.08).with_count(45, 1280 * 960)
        chip = Chip(Surface(population, seed=number, dirt=0.6, roughness=0.01), _MICROSCOPE, _MIX)
        if (number, burst) == (1, 2):
            chip = replace(chip, mix=replace(_MIX, good=1, empty=0))
        for index, shot in enumerate(chip.plan_burst(burst)):
            file = capture / "demo" / f"chip{number:02}" / f"burst{burst}" / f"{index:04}.png"
            save_frame(file, chip.photograph(shot, rng), _MICROSCOPE)
            if stopping.wait(_FRAME_SECONDS):
                return
        if stopping.wait(QUIET_SECONDS + 1):
            return
