"""The other detectors. This runs as a script in an environment of its own, since EDCircles needs opencv-contrib.

Given image paths, it prints JSON: {method: {setting: [circles of each image]}}.
"""

import json
import sys
from functools import partial

import cv2
import numpy as np


def _hough(image, method, spacing, **options):
    circles = cv2.HoughCircles(image, method, 1.5 if method == cv2.HOUGH_GRADIENT_ALT else 1, spacing, **options)
    return [] if circles is None else circles.reshape(-1, 3).tolist()


def published_hough(image, votes):
    """Radii 5 to 45 px give a mean; a second pass keeps within 8 px of it."""
    search = partial(_hough, cv2.medianBlur(image, 5), cv2.HOUGH_GRADIENT, param1=100, param2=votes)
    first = search(20, minRadius=5, maxRadius=45)
    if not first:
        return []
    mean = round(np.mean([radius for *_, radius in first]))
    return search(mean, minRadius=max(mean - 8, 1), maxRadius=mean + 8)


def hough_alt(image, perfectness):
    smooth = cv2.GaussianBlur(image, (0, 0), 1.5)
    found = _hough(smooth, cv2.HOUGH_GRADIENT_ALT, 8, param1=100, param2=perfectness, minRadius=5, maxRadius=60)
    return _outermost(found)


def threshold_watershed(image, level):
    coarse = cv2.medianBlur(cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA), 41)
    dark = (image < level * cv2.resize(coarse, image.shape[::-1])).astype(np.uint8)
    cv2.drawContours(dark, cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, -1)
    depth = cv2.GaussianBlur(cv2.distanceTransform(dark, cv2.DIST_L2, 5), (0, 0), 1)
    peaks = (depth >= cv2.dilate(depth, np.ones((11, 11)))) & (depth > 4)
    count, markers = cv2.connectedComponents(cv2.dilate(peaks.astype(np.uint8), np.ones((5, 5))))
    markers[dark == 0] = count
    cv2.watershed(cv2.cvtColor(255 * dark, cv2.COLOR_GRAY2BGR), markers)
    rows, columns = np.nonzero((markers > 0) & (markers < count))
    area, x, y = (np.bincount(markers[rows, columns], weights) for weights in (None, columns, rows))
    radius = np.sqrt(area / np.pi) + 0.5
    return [[x[i] / area[i], y[i] / area[i], radius[i]] for i in np.flatnonzero((radius >= 5) & (radius <= 60))]


def dark_blobs(image, threshold):
    """scikit-image's difference of Gaussians, on the frame divided by its illumination."""
    from skimage.feature import blob_dog  # here, so that it does not slow the start of the timed peers

    coarse = cv2.medianBlur(cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA), 41)
    darkening = 1 - image.astype(np.float32) / np.maximum(cv2.resize(coarse, image.shape[::-1]), 1)
    blobs = blob_dog(darkening, min_sigma=2, max_sigma=42, sigma_ratio=1.3, threshold=threshold)
    return [[x, y, sigma * 2**0.5] for y, x, sigma in blobs.tolist()]


def bare_edcircles(image):
    detector = cv2.ximgproc.createEdgeDrawing()
    detector.detectEdges(image)
    return detector.detectEllipses()


def edcircles(image):
    found = bare_edcircles(image)
    rows = [] if found is None else found.reshape(-1, 6).tolist()
    circles = [[x, y, radius or (major * minor) ** 0.5] for x, y, radius, major, minor, _ in rows]
    return _outermost([circle for circle in circles if 5 <= circle[2] <= 70])


def _outermost(circles):
    kept = []
    for x, y, radius in sorted(circles, key=lambda circle: -circle[2]):
        if all(np.hypot(x - other[0], y - other[1]) > 0.5 * other[2] for other in kept):
            kept.append([x, y, radius])
    return kept


METHODS = {
    "Published Hough, as printed": {"votes 50": partial(published_hough, votes=50)},
    "Published Hough, tuned": {f"votes {votes}": partial(published_hough, votes=votes) for votes in (14, 18, 22, 28)},
    "HOUGH_GRADIENT_ALT": {f"param2 {level}": partial(hough_alt, perfectness=level) for level in (0.3, 0.5, 0.7, 0.85)},
    "Threshold and watershed": {
        f"level {level}": partial(threshold_watershed, level=level) for level in (0.4, 0.6, 0.8)
    },
    "blob_dog": {f"threshold {level}": partial(dark_blobs, threshold=level) for level in (0.03, 0.1, 0.3)},
    "EDCircles": {"defaults": edcircles},
}

if __name__ == "__main__":
    images = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[2:]]
    wanted = {name: settings for name, settings in METHODS.items() if sys.argv[1] in ("all", name)}
    found = {
        name: {setting: [detect(image) for image in images] for setting, detect in settings.items()}
        for name, settings in wanted.items()
    }
    json.dump(found, sys.stdout)
