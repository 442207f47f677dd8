"""A random chip under a microscope that suits it."""

from dataclasses import replace

from numpy.random import Generator

from pitwatch.simulate.microscope import Microscope
from pitwatch.simulate.pits import Population
from pitwatch.simulate.rays import Optics, radial_profile

_LEAST_CONTRAST = 0.2
_TRIES = 20


def microscope_for(population: Population, rng: Generator, width: int, height: int, scale: float = 1.0) -> Microscope:
    """Nobody photographs pits through optics that hide them, or so brightly that the pale ones vanish."""
    microscope = Microscope.random(rng, width, height, scale)
    if population.reliefs:
        choices = [microscope.optics, *(Optics.random(rng) for _ in range(_TRIES))]
        showing = (optics for optics in choices if _contrast(population, optics) > _LEAST_CONTRAST)
        microscope = replace(microscope, optics=next(showing, Optics(0.2, 0.22)))
    if population.least_strength < 1 and rng.random() < 0.7:
        microscope = replace(microscope, noise=min(microscope.noise, rng.uniform(0.4, 1.5)), jpeg_quality=None)
    faint = population.faint_share or population.least_strength < 1
    pale = population.reliefs or faint or {"bowl", "shaded"} & set(population.kinds)
    if pale and microscope.level > 215 and (not population.reliefs or _contrast(population, microscope.optics) < 0.8):
        microscope = replace(microscope, level=rng.uniform(120, 215))
    # High magnification enlarges the blur with the pits.
    if population.radius_px > 30 and rng.random() < 0.35:
        microscope = replace(microscope, blur_px=rng.uniform(1.5, 1.5 + (min(population.radius_px, 55) - 20) / 25))
    return microscope


def _contrast(population: Population, optics: Optics) -> float:
    """Of the usual pit's rim at best focus. Light from one side shadows a wall as a narrower objective would."""
    centred = Optics(optics.condenser, max(optics.objective - abs(optics.off_axis), optics.condenser))
    rim = radial_profile(population.reliefs[0], centred, 6, 0)[10]
    return float((1 - rim) * (1 - population.stray_light))
