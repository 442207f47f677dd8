"""Plastic that has etched to an orange peel has dark patches of a pit's size, which the finder half believes in."""

import numpy as np

from pitwatch.records import Image, Mask, Table
from pitwatch.vision.sampling import quantile

_SURE_SCORE = 0.8
_CRISP_EDGE_PX, _CRISP_FIT = 5.5, 0.06  # the fit error is a share of the radius
_CLEAR_OF_TEXTURE = 5  # standard deviations


def mere_texture(quarter: Image, pits: Table) -> Mask:
    """The doubtful candidates that have no crisp outline, and are no darker than the plastic often is.

    `quarter` is the frame at a quarter of its size.
    """
    crisp = (pits["edge_width"] < _CRISP_EDGE_PX) & (pits["fit_error"] < _CRISP_FIT * pits["radius"])
    suspect = (pits["score"] < _SURE_SCORE) & ~crisp
    if suspect.any():
        suspect &= pits["contrast"] < _CLEAR_OF_TEXTURE * _roughness(quarter)
    return np.asarray(suspect)


def _roughness(quarter: Image) -> float:
    """The plastic's standard deviation over its brightness, from places 16 px apart. A low quantile avoids pits."""
    levels = quarter[::4, ::16].astype(np.float32)
    return quantile(np.abs(np.diff(levels, axis=0)), 0.3) / 0.545 / max(quantile(levels, 0.5), 1)
