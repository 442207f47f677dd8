"""Ray-traced pits through focus, and curves learnt from them."""

from dataclasses import replace

import numpy as np
from scipy.stats import trim_mean

from pitwatch.focusing.learning import learn_curve
from pitwatch.focusing.stack import StackFrame
from pitwatch.geometry import centres_of, within_reach
from pitwatch.records import RadiusRange, usable
from pitwatch.simulate import Field, Focus, Microscope, Population, Surface, photograph
from pitwatch.simulate.rays import Optics, Relief
from pitwatch.vision import measure_regardless

SEARCH = RadiusRange()
SHAPES = {
    "cone": (Relief(60, 0.35, 10, 0.23), Optics(0.3, 0.4)),
    "bowl": (Relief(60, 1.3, 3), Optics(0.3, 0.4)),  # white on one side of focus, and black on the other
    "dish": (Relief(60, 1.8), Optics(0.2, 0.3)),
    "shallow cone": (Relief(41, 0.5, 2), Optics(0.3, 0.4)),
}


def traced(shape, steps, radius=22, seed=0, *, tilt=0.0, size=(1024, 768), pits=40, x=0, **camera):
    """Each seed is another field."""
    relief, optics = SHAPES[shape]
    population = Population(radius_px=radius, reliefs=(relief,)).with_count(pits, size[0] * size[1])
    field = Field(Surface(replace(population, cover=min(population.cover, 0.1)), seed, 0.3, 0.01), x=x)
    microscope = Microscope(*size, blur_px=1.3, optics=optics, **camera)
    return photograph(field, microscope, Focus(steps, tilt), np.random.default_rng([seed, round(10 * steps) % 1000]))


def lesson_from(model, images_by_step):
    stack = [StackFrame(f"{step:g}.png", step, image) for step, image in images_by_step.items()]
    return learn_curve(stack, lambda frame: measure_regardless(frame, replace(model, curve=None), SEARCH).pits)


def radius_error(pits, reference, *, touching=False):
    """The mean share by which usable pits are larger than in `reference`: those that stand alone, or all.

    Pairs that the finder takes for one pit are trimmed from those that stand alone.
    """
    pits = pits[usable(pits) & (touching | ~pits["overlaps"])]
    own, others = within_reach(centres_of(pits), centres_of(reference), 1.5 + 0.15 * pits["radius"])
    return float(trim_mean(pits["radius"][own] / reference["radius"][others], 0 if touching else 0.1) - 1)
