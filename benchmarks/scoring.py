"""Counting a detector's mistakes against labels."""

import numpy as np

LEAST_SCORED_RADIUS_PX = 8


def as_circles(rows):
    return np.array(rows, float).reshape(-1, 3)


def match(truth, found, by_place=False):
    """Index pairs, closest first. Centres may differ by half a radius and radii by a quarter, with some slack.

    `by_place` is for labels that mark only a side-lit pit's dark half, and so are rough in both.
    """
    gaps = np.linalg.norm(truth[:, None, :2] - found[None, :, :2], axis=2)
    radius = truth[:, 2:]
    plausible = (gaps <= np.maximum(radius / 2, 3)) & (np.abs(found[:, 2] - radius) <= np.maximum(radius / 4, 2.5))
    if by_place:
        plausible = (gaps <= np.maximum(1.5 * radius, 3)) & (np.abs(np.log(found[:, 2] / radius)) <= np.log(2.5))
    found_for, used = {}, set()
    for label, circle in np.argwhere(plausible)[np.argsort(gaps[plausible], kind="stable")]:
        if label not in found_for and circle not in used:
            found_for[label] = circle
            used.add(circle)
    return np.array(list(found_for.items()), int).reshape(-1, 2).T


def mistakes(label, found, width, height):
    """Found, missed and invented. Tiny pits, pits at the border and spots to ignore count neither way."""

    by_place = label.get("by_place", False)

    def counts(circles):
        margin = np.minimum(circles[:, :2], [width, height] - circles[:, :2]).min(1) - circles[:, 2]
        if by_place:
            return margin > 2 * circles[:, 2]
        return (margin > 2) & (circles[:, 2] >= LEAST_SCORED_RADIUS_PX)

    truth, found = as_circles(label["pits"]), as_circles(found)
    labels_hit, circles_used = match(truth, found, by_place)
    hit = np.isin(np.arange(len(truth)), labels_hit)
    extra = np.delete(found, circles_used, 0)
    neutral = np.vstack([as_circles(label.get("ignore", [])), truth[~counts(truth)]])
    excused = (np.linalg.norm(extra[:, None, :2] - neutral[:, :2], axis=2) <= neutral[:, 2]).any(1)
    return np.array([(hit & counts(truth)).sum(), (~hit & counts(truth)).sum(), (counts(extra) & ~excused).sum()])
