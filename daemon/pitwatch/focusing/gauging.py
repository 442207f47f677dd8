"""A frame's defocus, from the edges of its pits."""

from dataclasses import dataclass

import numpy as np

from pitwatch.focusing.curve import EXTRAPOLATED, FocusCurve
from pitwatch.focusing.profiles import clear_rays, has_enough
from pitwatch.focusing.templates import Fits, fit_profiles, peaks
from pitwatch.geometry import centres_of
from pitwatch.records import Floats, Image, Indices, Mask, Points, Table

_MOST_PITS = 64
_NOISE_MISFIT = 0.0003  # fits that are better than this are all as good
_LEAST_PITS_FOR_TILT = 6
_TRIAL_PLANES = 40
_DARKNESS_SCATTER = 0.04
_CORE_SAYS_FROM, _CORE_SAY = (1.5, 3), 0.3  # between those depths of focus, its weight rises to that
_MIRROR_DEPTHS = 1.1  # nearer than this, the two sides of focus are one
_STACK_SLACK = 1.25
_SIGNIFICANT_TILT = 12  # the variance that it explains, over that which one pit adds


@dataclass(frozen=True)
class Plane:
    """Defocus over a frame, in steps."""

    origin: complex
    steps: float  # at the origin
    slope: complex = 0j  # for each pixel, along x and along y

    def at(self, points: Points) -> Floats:
        """The defocus at each point."""
        return np.asarray(self.steps + ((points - self.origin) * self.slope.conjugate()).real)


@dataclass(frozen=True)
class Gauged:
    """The arrays have an entry for each of `rows`, the pits whose edges were read, at the plane's defocus."""

    plane: Plane
    rows: Indices
    look: Indices  # its place in the curve
    enlargement: Floats  # the radius as seen, over that at best focus
    misfit: Floats
    darkness: Floats  # contrast, over what the curve expects
    within_stack: bool  # whether the stack went as far from focus, for pits of this size
    side_evidence: float  # how much worse the usual pit fits far over on the other side of focus; 0 if no worse
    mirror_enlargement: Floats  # what it would be there


def gauge(frame: Image, pits: Table, curve: FocusCurve) -> Gauged | None:
    """Fit one plane of defocus to the pits' edges. None if no pit shows enough of its edge."""
    height, width = frame.shape
    rows, clear = readable(pits, width, height, _MOST_PITS)
    if not len(rows):
        return None
    centres, every = centres_of(pits[rows]), np.arange(len(rows))
    fits = fit_profiles(frame, pits[rows], clear, curve)
    cost = np.log((fits.edge_misfit + _NOISE_MISFIT) * (fits.whole_misfit + _NOISE_MISFIT))
    cost += np.log1p(((fits.darkness - 1) / _DARKNESS_SCATTER) ** 2)
    rough, chosen = _likeliest_plane(fits, cost, centres)
    fits, cost = fits[chosen], cost[chosen]
    own = _own_steps(fits, rough, curve.depth_steps)
    plane = fitted_plane(centres, own)
    steps = plane.at(centres)
    mirrored = (fits.steps * steps[:, None] < 0) & (
        np.abs(fits.steps - steps[:, None]) > _MIRROR_DEPTHS * curve.depth_steps
    )
    mirror_cost = np.where(mirrored, cost, cost.max())
    return Gauged(
        plane,
        rows,
        fits.look,
        enlargement=_at(fits, fits.enlargement, steps),
        misfit=_at(fits, fits.edge_misfit, steps),
        darkness=_at(fits, fits.darkness, steps),
        within_stack=bool(np.median(np.maximum(*(steps / fits.steps[:, [0, -1]].T))) < _STACK_SLACK / EXTRAPOLATED),
        side_evidence=float(np.median(mirror_cost.min(1) - np.where(mirrored, cost.max(), cost).min(1))),
        mirror_enlargement=fits.enlargement[every, mirror_cost.argmin(1)],
    )


def readable(pits: Table, width: int, height: int, most: int) -> tuple[Indices, Mask]:
    """The rows of pits that show enough of their edge, and their clear rays. Those that stand alone come first."""
    spread_out = np.random.default_rng(0).permutation(np.flatnonzero(~pits["cut"] & ~pits["doubtful"]))
    rows = spread_out[np.argsort(pits["overlaps"][spread_out], kind="stable")[:most]]
    if not len(rows):
        return rows, np.zeros((0, 0), bool)
    clear = clear_rays(pits, rows, width, height)
    return rows[has_enough(clear)], clear[has_enough(clear)]


def _design(centres: Points) -> Floats:
    offsets = centres - centres.mean()
    return np.asarray(np.c_[np.ones(len(centres)), offsets.real, offsets.imag])


def _likeliest_plane(fits: Fits, cost: Floats, centres: Points) -> tuple[Floats, Indices]:
    """Each pit's defocus on the likeliest plane, and the row of the look that fits it best there.

    Level planes and planes through three pits compete on the cost of all pits, so that a pit which could be on either
    side of focus goes with the rest.
    """
    design, every, looks = _design(centres), np.arange(len(centres)), len(cost) // len(centres)
    own = fits.steps.reshape(len(centres), -1)[every, cost.reshape(len(centres), -1).argmin(1)]
    trials = np.c_[own, np.zeros((len(own), 2))][:_TRIAL_PLANES]
    if len(centres) >= _LEAST_PITS_FOR_TILT:
        triples = np.random.default_rng(0).integers(len(centres), size=(_TRIAL_PLANES, 3))
        triples = triples[np.abs(np.linalg.det(design[triples])) > 1]
        trials = np.r_[trials, np.linalg.solve(design[triples], own[triples, None])[..., 0]]
    steps = trials @ design.T
    costs = _at(fits, cost, steps.repeat(looks, 1)).reshape(len(trials), len(centres), looks)
    best = costs.min(2).sum(1).argmin()
    return steps[best], looks * every + costs[best].argmin(1)


def _own_steps(fits: Fits, expected: Floats, depth_steps: float) -> Floats:
    """Each pit's best defocus near that expected. Far out, a wide edge could as well be a larger pit's at less defocus,
    and the core has a say too."""
    depths = np.abs(expected[:, None]) / depth_steps
    misfit = fits.edge_misfit + np.interp(depths, _CORE_SAYS_FROM, (0, _CORE_SAY)) * fits.whole_misfit
    far = np.abs(fits.steps - expected[:, None]) > depth_steps * (1 / 2 + depths / 3)
    place, _ = peaks(-np.where(far, np.maximum(misfit, _at(fits, misfit, expected)[:, None]), misfit))
    return np.asarray(fits.steps[:, 0] + place * (fits.steps[:, 1] - fits.steps[:, 0]))


def fitted_plane(centres: Points, steps: Floats) -> Plane:
    """Least squares with Cauchy weights. The plane is level unless its tilt stands out of the scatter."""
    level = Plane(complex(centres.mean()), float(np.median(steps)))
    if len(centres) < _LEAST_PITS_FOR_TILT:
        return level
    design, off = _design(centres), steps - level.steps
    for _ in range(3):
        weights = 1 / np.hypot(1, off / (2 * np.median(np.abs(off)) + 1e-6))
        fit = np.linalg.lstsq(design * weights[:, None], steps * weights)[0]
        off = steps - design @ fit
    variance = (1.5 * np.median(np.abs(off))) ** 2 * len(off) / (len(off) - 3)
    if np.sum((design[:, 1:] @ fit[1:]) ** 2) < _SIGNIFICANT_TILT * variance:
        return level
    return Plane(level.origin, float(fit[0]), complex(fit[1], fit[2]))


def _at(fits: Fits, values: Floats, steps: Floats) -> Floats:
    """Each pit's value at its defocus, interpolated. The pits are along the last axis of `steps`."""
    place = np.clip((steps - fits.steps[:, 0]) / (fits.steps[:, 1] - fits.steps[:, 0]), 0, values.shape[1] - 1.001)
    pit, column = np.arange(len(values)), place.astype(int)
    return np.asarray(values[pit, column] + (place - column) * (values[pit, column + 1] - values[pit, column]))
