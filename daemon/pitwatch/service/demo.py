"""A simulated operator at a simulated microscope, saving frames for the real daemon to find."""

import itertools
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from pitwatch.chips import Summaries, calibrations
from pitwatch.chips.importing import import_table
from pitwatch.settings import Sources
from pitwatch.simulate import Chip, Microscope, Mix, Population, Surface, save_frame, series
from pitwatch.store import connect, frames

_QUIET_SECONDS = 2.0
_FRAME_SECONDS = 0.1
_MICROSCOPE = Microscope(1024, 768, level=170, fringe=0.2, tint=(0.97, 1.0, 1.02))
# Far more frames are good than in a real burst, so that the histogram grows while one watches.
_MIX = Mix(frames=36, mark=3, dark=3, crowded=0, empty=2, good=9)
_CHIPS = 8


def demo_sources(sources: Sources) -> Sources:
    """The simulated microscope's own pace and scale win over any others."""
    own = {"burst": {"quiet_seconds": _QUIET_SECONDS, "min_frames": 20}, "optics": {"um_per_px": series.UM_PER_PX}}
    return Sources({**sources.layers, "the demo": own})


def operate(summaries: Summaries, stopping: threading.Event) -> None:
    """First a finished series with its calibration and a shot; then live chips."""
    capture = summaries.settings.capture.required_dir()
    with closing(connect(summaries.settings.state.dir)) as db:
        import_table(db, series.series_table().encode())
        saved = sum(1 for _ in itertools.takewhile(lambda _: not stopping.is_set(), series.write_series(capture, 4)))
        while frames.counts(db).total() < saved and not stopping.wait(0.1):
            pass
        if not stopping.is_set():
            calibrations.freeze(db, calibrations.draft(db, summaries, "series1"), "demo")
            _photograph_chips(capture, stopping)


def _photograph_chips(capture: Path, stopping: threading.Event) -> None:
    """Three bursts of each chip; the very first is out of focus."""
    rng = np.random.default_rng(0)
    for number, burst in itertools.product(range(1, _CHIPS + 1), (1, 2, 3)):
        population = Population(radius_px=26 - 1.5 * number, spread=0.08).with_count(35, 1024 * 768)
        chip = Chip(Surface(population, seed=number, dirt=0.6, roughness=0.01), _MICROSCOPE, _MIX)
        if (number, burst) == (1, 1):
            chip = replace(chip, mix=replace(_MIX, good=1, empty=0))
        for index, shot in enumerate(chip.plan_burst(burst)):
            file = capture / "series2" / f"chip{number:02}" / f"burst{burst}" / f"{index:04}.png"
            save_frame(file, chip.photograph(shot, rng), _MICROSCOPE)
            if stopping.wait(_FRAME_SECONDS):
                return
        if stopping.wait(_QUIET_SECONDS + 1):
            return
