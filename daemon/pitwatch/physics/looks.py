"""What a pit's look says: whether a slow or a fast proton made it, or a heavier ion.

A slow and a fast proton can leave pits of one radius, but not of one depth, so their contrast and core differ. At
each radius the two are told apart along Fisher's linear discriminant, wherever the calibration shows a difference.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from pitwatch.physics.calibration import Calibration
from pitwatch.physics.response import Direction, Response
from pitwatch.records import Floats, Mask, Table

_LEAST_ERRORS = np.array([0.01, 0.03])  # of contrast and core from chip to chip, whatever the calibration shows
_LEAST_SEPARATION = 1.5  # SDs between the branches
_FARTHEST_THRESHOLD = 3.5  # SDs from the fast protons' look: what lies beyond is not a fast proton
_MISREAD_SHARE = 0.03  # may be read as the other branch's, however far apart they lie: touching pits, for one
_ERRORS_ALLOWED = 1.5
_LOOK_LOST_AT = np.log(3)  # at a third of the slowest chip's radius, a slow proton may have any look
_RARE_POLARITY = 0.1
_UNFAMILIAR_SDS = 4.0
_ION_SDS = 3.5
_CONTRAST_DRIFT = 0.05  # SD of the contrast of slow protons, for each factor of e in radius below the slowest chip


@dataclass(frozen=True)
class Look:
    """Protons of one branch, at each of some radii. The last axes are contrast and, if it is known, core."""

    mean: Floats
    spread: Floats  # covariance of single pits
    error: Floats  # covariance of the mean on another chip
    white_share: Floats

    def distance(self, traits: Floats) -> Floats:
        """Of one pit at each radius, in SDs."""
        offsets = traits - self.mean
        return np.asarray(np.sqrt((offsets * _solved(self.spread + self.error, offsets)).sum(1)))


class Looks:
    """Both branches at each of some radii, and how well they can be told apart there."""

    def __init__(self, response: Response, radii_px: Floats, with_core: bool) -> None:
        self._names = ["contrast", "core"] if with_core and response.core else ["contrast"]
        self._slow, self._fast = (self._look(response, radii_px, branch) for branch in ("rising", "falling"))
        slowest_px = float(response.radius_at(response.min_mev))
        self.below_slowest = np.maximum(np.log(slowest_px / radii_px), 0)
        # Below the slowest chip, slow protons are taken to differ from fast ones as they do at that chip.
        difference = self._slow.mean - self._look(response, np.maximum(radii_px, slowest_px), "falling").mean
        pooled = (self._slow.spread + self._slow.error + self._fast.spread + self._fast.error) / 2
        self._axis = _solved(pooled, difference)
        self._gap = (self._axis * difference).sum(1)
        both_seen = response.min_mev < response.turnover_mev < response.max_mev
        self.tell_apart: Mask = both_seen & (self._gap > _LEAST_SEPARATION**2)
        slow_sd, fast_sd = (self._along(look.spread + look.error) for look in (self._slow, self._fast))
        self._threshold = fast_sd * np.minimum(self._gap / (slow_sd + fast_sd), _FARTHEST_THRESHOLD)

    def looks_fast(self, pits: Table) -> Mask:
        """For one pit at each radius."""
        return np.asarray(((self._traits(pits) - self._fast.mean) * self._axis).sum(1) < self._threshold)

    def fast_looking_share(self, direction: Direction) -> tuple[Floats, Floats]:
        """The least and the most of a branch's protons that may look fast."""
        look, centre = (self._slow, self._gap) if direction == "rising" else (self._fast, 0)
        leeway, spread = _ERRORS_ALLOWED * self._along(look.error), self._along(look.spread)
        least, most = (ndtr((self._threshold - centre + side * leeway) / spread) for side in (-1, 1))
        if direction == "falling":
            return least * (1 - _MISREAD_SHARE), most
        # Below the slowest chip they may instead keep that chip's look, while the fast ones change toward it.
        unchanged = ((look.mean - self._fast.mean) * self._axis).sum(1)
        most = np.maximum(most, ndtr((self._threshold - unchanged + leeway) / spread))
        unknown = np.minimum(_MISREAD_SHARE + (self.below_slowest / _LOOK_LOST_AT) ** 2, 1)
        return least, most + (1 - most) * unknown

    def polarity_is_new(self, pits: Table) -> Mask:
        """Whether the calibration has hardly any pits of this polarity at this radius."""
        white = np.array([self._slow.white_share, self._fast.white_share])
        return np.asarray(np.where(pits["white"], white, 1 - white).max(0) < _RARE_POLARITY)

    def is_unfamiliar(self, pits: Table) -> Mask:
        """Whether a pit looks like neither branch, where both are known."""
        distance = np.minimum(*(look.distance(self._traits(pits)) for look in (self._slow, self._fast)))
        return np.asarray(self.polarity_is_new(pits) | ((distance > _UNFAMILIAR_SDS) & (self.below_slowest == 0)))

    def most_contrast(self, direction: Direction) -> Floats:
        """Above this, a pit is darker than a proton of that branch."""
        look, drift = (self._slow, _CONTRAST_DRIFT * self.below_slowest) if direction == "rising" else (self._fast, 0)
        return np.asarray(look.mean[:, 0] + _ION_SDS * np.sqrt((look.spread + look.error)[:, 0, 0] + drift**2))

    def _traits(self, pits: Table) -> Floats:
        return np.stack([pits[name] for name in self._names], axis=1).astype(float)

    def _along(self, covariance: Floats) -> Floats:
        return np.asarray(np.sqrt(np.einsum("ki,kij,kj->k", self._axis, covariance, self._axis)) + 1e-12)

    def _look(self, response: Response, radii_px: Floats, direction: Direction) -> Look:
        energies = response.energy_at(radii_px, direction)
        mean, spread, error = (
            np.stack([response.at(getattr(getattr(response, name), part), energies) for name in self._names], axis=1)
            for part in ("mean", "spread", "error")
        )
        error = np.maximum(error, _LEAST_ERRORS[: len(self._names)])
        same = np.eye(len(self._names))
        correlation = np.clip(response.at(response.look_correlation, energies), -0.9, 0.9)[:, None, None]
        covariance = spread[:, :, None] * spread[:, None] * (same + (1 - same) * correlation)
        return Look(mean, covariance, error[:, None] ** 2 * same, response.at(response.white_share, energies))


def _solved(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrices, vectors[..., None])[..., 0])


def contrast_band(calibration: Calibration) -> list[list[float]]:
    """Radius, and the contrast two SDs below and above protons', along the curve from the slowest to the fastest."""
    if (response := calibration.response) is None:
        return []
    energies = np.geomspace(response.min_mev, response.max_mev, 60)
    mean, spread = (response.at(column, energies) for column in (response.contrast.mean, response.contrast.spread))
    band: list[list[float]] = (
        np.c_[response.radius_at(energies), mean - 2 * spread, mean + 2 * spread].round(3).tolist()
    )
    return band
