"""A curve that rises and then falls, or does only one of the two, fitted without assuming its formula."""

import numpy as np

from pitwatch.records import Floats

_EVIDENCE_FOR_TURNOVER = 4.0  # the chi-square that a second branch must save
_SAMPLES = 80


def fit_branches(x: Floats, y: Floats, error: Floats) -> dict[str, tuple[Floats, Floats]]:
    """Each branch, `rising` or `falling`, as closely spaced points. `x` is sorted, and may repeat.

    Points that break a branch's order are pooled, and a monotone cubic joins what remains.
    """
    weight = 1 / error**2
    places = np.unique(x, return_inverse=True)[1]
    total = np.bincount(places, weight)
    points = np.stack([np.bincount(places, weight * x) / total, np.bincount(places, weight * y) / total, total], 1)
    fits = []
    for split in range(len(points) + 1):
        (up, up_cost), (down, down_cost) = _pool(points[:split], 1), _pool(points[split:], -1)
        knots = np.array(up + down)
        turns = 0 < knots[:, 1].argmax() < len(knots) - 1
        fits.append((up_cost + down_cost + turns * _EVIDENCE_FOR_TURNOVER, knots))
    knot_x, knot_y, _ = min(fits, key=lambda fit: fit[0])[1].T
    peak = int(knot_y.argmax())
    if 0 < peak < len(knot_x) - 1:
        knot_x, knot_y = _with_summit(knot_x, knot_y, peak)
        peak = int(knot_y.argmax())
    spans = {"rising": (knot_x[0], knot_x[peak]), "falling": (knot_x[peak], knot_x[-1])}
    dense = {name: np.linspace(low, high, _SAMPLES) for name, (low, high) in spans.items() if high > low}
    return {name: (at, _monotone_cubic(knot_x, knot_y, at)) for name, at in dense.items()}


def _pool(points: Floats, direction: int) -> tuple[list[Floats], float]:
    """Isotonic regression: the blocks, each as x, y and weight, and the chi-square that pooling them cost."""
    blocks: list[Floats] = []
    cost = 0.0
    for point in points:
        while blocks and direction * (point[1] - blocks[-1][1]) <= 0:
            last = blocks.pop()
            weight = last[2] + point[2]
            cost += last[2] * point[2] / weight * (point[1] - last[1]) ** 2
            point = np.append((last[:2] * last[2] + point[:2] * point[2]) / weight, weight)
        blocks.append(point)
    return blocks, cost


def _with_summit(x: Floats, y: Floats, peak: int) -> tuple[Floats, Floats]:
    """The true peak lies between measured points: add that of the parabola through the highest and its neighbours."""
    parabola = np.polyfit(x[peak - 1 : peak + 2], y[peak - 1 : peak + 2], 2)
    summit = -parabola[1] / (2 * parabola[0])
    if np.polyval(parabola, summit) <= y[peak] + 1e-9:
        return x, y
    place = np.searchsorted(x, summit)
    return np.insert(x, place, summit), np.insert(y, place, np.polyval(parabola, summit))


def _monotone_cubic(x: Floats, y: Floats, at: Floats) -> Floats:
    """Steffen's interpolation: smooth, and never overshooting a knot."""
    steps = np.diff(x)
    chords = np.diff(y) / steps
    slopes = np.gradient(y, x, edge_order=2 if len(x) > 2 else 1)
    before, after = np.r_[chords[0], chords], np.r_[chords, chords[-1]]
    monotone = (before * after > 0) & (slopes * before > 0)
    slopes = monotone * np.sign(before) * np.minimum(np.abs(slopes), 2 * np.minimum(np.abs(before), np.abs(after)))
    i = np.clip(np.searchsorted(x, at) - 1, 0, len(steps) - 1)
    t = (at - x[i]) / steps[i]
    bend = (1 - t) * (slopes[i] - chords[i]) - t * (slopes[i + 1] - chords[i])
    return np.asarray(y[i] + t * steps[i] * (chords[i] + (1 - t) * bend))
