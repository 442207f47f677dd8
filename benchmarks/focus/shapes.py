"""Traced cones, bowls and dishes, on other fields and radii than the stack's."""

from dataclasses import replace

import numpy as np
from tests.stacks import SEARCH, lesson_from, radius_error, traced

from pitwatch.records import Verdict, usable
from pitwatch.vision import read_frame

SPACING = 0.5
STEPS = np.arange(-14, 15) * SPACING


def curve_model(model, shape, **scene):
    """From a stack of 22 px pits, in steps of one, none of which is at best focus."""
    lesson = lesson_from(model, {step: traced(shape, step - 7.3, **scene).image for step in range(16)})
    return replace(model, curve=lesson.curve)


def run(model):
    print("shape, radius: steps that are good without and with a curve; then the worst good frame with one")
    for shape in "cone", "bowl", "dish":
        curved = curve_model(model, shape)
        for radius in 10, 15, 22, 32, 45:
            photos = [traced(shape, steps, radius, seed=radius) for steps in STEPS]
            before, after = ([read_frame(photo.image, each, SEARCH) for photo in photos] for each in (model, curved))
            was, now = (np.flatnonzero([each.verdict is Verdict.GOOD for each in both]) for both in (before, after))
            sharp = before[len(STEPS) // 2].pits
            errors = [radius_error(after[at].pits, photos[at].pits) for at in now]
            drifts = [radius_error(after[at].pits, sharp) for at in now]
            touching = [radius_error(after[at].pits, photos[at].pits, touching=True) for at in now]
            unmended = [radius_error(before[at].pits, photos[at].pits) for at in was]
            off = [after[at].defocus_steps - STEPS[at] for at in now if after[at].defocus_steps is not None]
            found = (
                min(usable(after[at].pits).sum() for at in now if after[at].sharp_regions.all()) / usable(sharp).sum()
            )
            print(
                f"{shape} {radius:2}: {len(was) * SPACING:4} to {len(now) * SPACING:4} ({len(now) / len(was):.1f}×);"
                f" radius {max(errors, key=abs):+.1%} from the mouth (was {max(unmended, key=abs):+.1%}),"
                f" {max(drifts, key=abs):+.1%} from that at best focus, {max(touching, key=abs):+.1%} with touching"
                f" pits; defocus {max(off, key=abs):+.2f};"
                f" pits {found:.0%}; without a defocus {len(now) - len(off)}",
                flush=True,
            )
