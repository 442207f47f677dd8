"""Things drawn without the simulator, so that it is not the only witness."""

import cv2
import numpy as np

_FINE = 4


def shapes(draw, places, size=(600, 800), plastic=180, blur_px=1.0, noise=0.0):
    """`draw(canvas, x, y, *rest)` is called for each place, with x and y in the canvas's finer pixels."""
    fine = np.full((_FINE * size[0], _FINE * size[1]), plastic, np.uint8)
    for x, y, *rest in places:
        draw(fine, round(_FINE * x), round(_FINE * y), *rest)
    image = cv2.GaussianBlur(
        cv2.resize(fine, size[::-1], interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), blur_px
    )
    return np.clip(image + np.random.default_rng(0).normal(0.5, noise, size), 0, 255).astype(np.uint8)


def disc(canvas, x, y, radius, level=25, core=None):
    cv2.circle(canvas, (x, y), round(_FINE * radius), level, -1)
    if core is not None:
        cv2.circle(canvas, (x, y), round(_FINE * 0.6 * radius), core, -1)


def square(canvas, x, y, half_side):
    cv2.rectangle(
        canvas, (x - _FINE * half_side, y - _FINE * half_side), (x + _FINE * half_side, y + _FINE * half_side), 40, -1
    )


def needle(canvas, x, y, length):
    tip = _FINE * length * np.exp(1j * (x + y))
    cv2.line(canvas, (x, y), (x + round(tip.real), y + round(tip.imag)), 40, 3 * _FINE)


def spaced_places(rng, count, spacing, size=(600, 800), avoiding=()):
    """Random places that keep `spacing` from each other, from the border, and from those to avoid."""
    places = [complex(place) for place in avoiding]
    while len(places) < count + len(avoiding):
        place = complex(*rng.uniform(spacing / 2, np.array(size[::-1]) - spacing / 2))
        if not places or np.abs(np.array(places) - place).min() > spacing:
            places.append(place)
    return [(place.real, place.imag) for place in places[len(avoiding) :]]
