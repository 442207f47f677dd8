"""How surely and how quickly fields are recognised again, on made-up pits: python -m benchmarks.matching"""

import time
from collections import Counter

import numpy as np
from tests.made_up_pits import WIDTH, measured_again, resampled, scatter, turned, view_of

from pitwatch.physics import ChipViews, View, previews, repeats
from pitwatch.physics.views import tally

_TRIES = 100
_DENSITIES = {20: 20, 100: 20, 1000: 8, 5000: 3.5}  # pits in a frame, and their radius

rng = np.random.default_rng(0)


def field(count, frames=1):
    radius = _DENSITIES[count]
    return scatter(rng, count * frames**2, radius, radius / 10, (frames * WIDTH, frames * WIDTH * 3 / 4))


def again(pits, *place, missed=0.05):
    return view_of(measured_again(rng, pits, missed=missed), *place, edge=rng.uniform(3, 4))


def matched(readings, order=None):
    chip = ChipViews()
    for number in range(len(readings)) if order is None else order:
        chip.add(View(int(number), "1", str(number), readings[number]))
    return sorted(chip.views.values(), key=lambda view: view.id)


def recognised(count):
    found = Counter()
    for _ in range(_TRIES):
        pits, middle = field(count, 2), complex(WIDTH, WIDTH * 3 / 4) / 2
        first = again(pits)
        blurred = view_of(measured_again(rng, pits, 2, missed=0.15, growth=0.07), 30, 20, edge=13)
        others = {
            "turned": again(turned(pits, rng.uniform(0, 360), middle)),
            "half shared": again(pits, WIDTH / 2),
            "a tenth shared": again(pits, 0.9 * WIDTH),
        } | ({"blurred": blurred} if count <= 100 else {})
        for name, other in others.items():
            found[name] += bool(repeats(matched([first, other])))
        found["preview"] += bool(previews(matched([first, resampled(again(pits, missed=0.3), 0.5)])))
    print(f"{count} pits a frame, recognised of {_TRIES}: {dict(found)}")


def timed(name, readings):
    started = time.process_time()
    counted = tally(matched(readings))
    each_ms = (time.process_time() - started) / len(readings) * 1000
    merged = sum(map(bool, counted.overlaps.values()))
    print(f"{name}: {each_ms:.1f} ms of CPU a frame; {merged} of {len(readings)} give way to another")


def order_matters(chips=100):
    differing = 0
    for _ in range(chips):
        pits = field(rng.choice([20, 100]), 3)
        bursts = [turned(pits, rng.normal(0, 1)) for _ in range(4)]
        readings = [again(each, x + rng.normal(0, 25), rng.normal(300, 25)) for each in bursts for x in (0, 1700, 3400)]
        first, second = (tally(matched(readings, rng.permutation(len(readings)))) for _ in range(2))
        differing += (first.distinct.tolist(), first.own_share.tolist()) != (
            second.distinct.tolist(),
            second.own_share.tolist(),
        )
    print(f"chips whose count or area depends on the order of arrival: {differing} of {chips}")


if __name__ == "__main__":
    for count in _DENSITIES:
        recognised(count)
    for count, frames in ((20, 2000), (100, 2000), (1000, 500), (5000, 200)):
        timed(f"different fields of {count} pits", [again(field(count)) for _ in range(frames)])
    still = field(100, 2)
    for frames in (450, 5000):
        timed("one field", [again(still, *rng.normal(0, 0.5, 2)) for _ in range(frames)])
    timed("a drifting stage", [again(still, x) for x in np.linspace(0, WIDTH, 2000)])
    order_matters()
