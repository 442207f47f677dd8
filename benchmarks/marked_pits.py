"""Teaching the finder a look that it has never seen, from 100 marked pits. Needs the train extra.

The look is light discs with no dark rim, as in phase contrast, which the shipped model takes for glints of dirt.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from tests import drawn

from benchmarks.scoring import as_circles, match
from pitwatch.records import RadiusRange, usable
from pitwatch.store.marks import Mark, MarkKind
from pitwatch.training.build import fill_from
from pitwatch.training.marked_frames import MarkedFrame
from pitwatch.training.teach_finder import teach_finder
from pitwatch.vision import load_model, measure_regardless


def frame_of(seed):
    """A frame, and its pits' places and radii."""
    rng = np.random.default_rng([2033, seed])
    pits = [(*place, rng.uniform(9, 20), rng.uniform(170, 230)) for place in drawn.spaced_places(rng, 20, 60)]
    return drawn.shapes(drawn.disc, pits, plastic=130, blur_px=1.3, noise=2.5), as_circles([pit[:3] for pit in pits])


def f1_score(model):
    found = total = 0
    for image, truth in map(frame_of, range(100, 130)):
        pits = measure_regardless(image, model, RadiusRange()).pits
        circles = as_circles(pits[usable(pits)][["x", "y", "radius"]].tolist())
        found, total = found + match(truth, circles).shape[1], total + len(truth) + len(circles)
    return 2 * found / total


def main():
    rng, marked = np.random.default_rng(0), []
    for image, truth in map(frame_of, range(10)):
        clicks = truth[:10] + rng.normal(0, 1, (10, 3))  # a person's are a pixel off
        marked.append(MarkedFrame(image, [Mark(0, MarkKind.ADDED, *click) for click in clicks.tolist()]))
    with tempfile.TemporaryDirectory() as folder:
        fill_from(Path(folder))
        started = time.monotonic()
        print(*teach_finder(marked, Path(folder), RadiusRange(), seed=1, effort=1), sep="\n")
        print(f"It took {(time.monotonic() - started) / 60:.1f} minutes.")
        before, after = f1_score(load_model()), f1_score(load_model(Path(folder)))
        print(f"F1 on 30 other frames: {before:.3f} before, {after:.3f} after")


if __name__ == "__main__":
    main()
