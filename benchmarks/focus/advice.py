"""Four bursts over a tilted chip: following the advice, against choosing each focus at random."""

import functools
from dataclasses import replace

import numpy as np
from tests.stacks import SEARCH, traced

from benchmarks.focus.shapes import curve_model
from pitwatch.focusing.advice import BurstFocus, advise
from pitwatch.geometry import centres_of, within_reach
from pitwatch.records import MEASURED_VERDICTS, Verdict, usable
from pitwatch.vision import read_frame

SHAPE, COLUMNS, ROWS, BURSTS, TRIALS = "bowl", 12, 2, 4, 40
KNOB_ERROR_STEPS = 0.3
_HOPELESS_STEPS = 10  # frames further off are all drawn at this


def run(model):
    models = {True: curve_model(model, SHAPE), False: replace(model, curve=None)}

    @functools.cache
    def look(field, steps, curved):
        """The verdict, the defocus, and the true ids of the pits that were measured."""
        photo = traced(SHAPE, steps, 18, seed=500 + field, size=(640, 480), pits=20)
        reading = read_frame(photo.image, models[curved], SEARCH)
        pits = reading.pits[usable(reading.pits)]
        _, true = within_reach(centres_of(pits), centres_of(photo.pits), 4.0)
        return reading.verdict, reading.defocus_steps, set(photo.pits["id"][true].tolist())

    def burst(heights, knob, curved):
        steps = np.round(knob - heights).clip(-_HOPELESS_STEPS, _HOPELESS_STEPS)
        verdicts, defocus, pits = zip(*(look(*each, curved) for each in enumerate(steps.tolist())), strict=True)
        sharp, blurred = np.isin(verdicts, MEASURED_VERDICTS), np.isin(verdicts, [Verdict.BLURRED])
        return BurstFocus(np.array(defocus, float), sharp, blurred), set().union(*pits)

    def advised(heights, knobs, rng):
        """Where there is no advice, the next random focus is taken."""
        knob, bursts, pits = knobs[0], [], set()
        for fallback in [*knobs[1:], 0]:
            focus, seen = burst(heights, knob, curved=True)
            bursts.append(focus)
            pits |= seen
            advice = advise(bursts, models[True].curve)
            knob = knob + advice.change_steps + rng.normal(0, KNOB_ERROR_STEPS) if advice else fallback
        return len(pits)

    rng = np.random.default_rng(1)
    row, column = np.divmod(np.arange(ROWS * COLUMNS), COLUMNS)
    slope = column + 0.5 * row
    for span in 20, 40, 80:
        heights, totals = span * (slope / slope.max() - 0.5), np.zeros(3)
        for _ in range(TRIALS):
            knobs = rng.uniform(-span / 2, span / 2, BURSTS)
            random = [set().union(*(burst(heights, knob, curved)[1] for knob in knobs)) for curved in (False, True)]
            totals += *map(len, random), advised(heights, knobs, rng)
        plain, curved, guided = totals / TRIALS
        print(
            f"a chip that spans {span} steps: {guided:.0f} distinct pits with advice; at random focus {plain:.0f} with"
            f" no curve ({guided / plain:.2f}×) and {curved:.0f} with one ({guided / curved:.2f}×)",
            flush=True,
        )
