"""A real stack: fit on some steps and half of the field, and try the other half at every step."""

from dataclasses import replace

import numpy as np
from tests.stacks import SEARCH, lesson_from, radius_error

from pitwatch.decoding import decode, read_bytes
from pitwatch.focusing.naming import stack_order
from pitwatch.focusing.stack import StackError
from pitwatch.physics.focus_error import focus_error
from pitwatch.physics.views import ChipViews, View, tally
from pitwatch.records import Verdict
from pitwatch.vision import read_frame


def _halves(image):
    (left, right), (top, bottom) = np.array_split(image, 2, 1), np.array_split(image, 2)
    return {"left": left.copy(), "right": right.copy(), "top": top.copy(), "bottom": bottom.copy()}


def run(model, folder):
    files = sorted(folder.iterdir())
    images = {step: next(decode(read_bytes(files[index]))) for index, step in stack_order([f.name for f in files])}
    whole = lesson_from(model, images)
    print(*whole.findings, sep="\n")
    sharpest = min(images, key=lambda step: abs(step - whole.best_step))
    plain = {step: read_frame(image, model, SEARCH) for step, image in images.items()}
    for step, reading in plain.items():
        if reading.verdict is Verdict.GOOD:
            error = radius_error(reading.pits, plain[sharpest].pits, touching=True)
            chip = ChipViews()
            chip.add(View(0, "1", "0", reading))
            stated = focus_error(tally(list(chip.views.values())))
            edge_px = reading.edge_width_px
            print(f"no curve, step {step:g}: radius {error:+.1%}, edge {edge_px:.1f} px, stated error {stated:.1%}")

    halves = {step: _halves(image) for step, image in images.items()}
    for left_out in None, *(step for step in list(images)[1:-1] if step != sharpest):
        print("fitted on every step" if left_out is None else f"fitted without step {left_out:g}")
        for fitted, tried in ("left", "right"), ("right", "left"), ("top", "bottom"), ("bottom", "top"):
            try:
                lesson = lesson_from(model, {step: half[fitted] for step, half in halves.items() if step != left_out})
            except StackError as error:
                print(f"  {fitted}: {error}")
                continue
            reference, cells = read_frame(halves[sharpest][tried], model, SEARCH).pits, []
            for step, half in halves.items():
                reading = read_frame(half[tried], replace(model, curve=lesson.curve), SEARCH)
                known = reading.defocus_steps is not None
                defocus = f"{reading.defocus_steps - (step - whole.best_step):+.1f}" if known else "?"
                radius = (
                    f"{radius_error(reading.pits, reference, touching=True):+.1%}"
                    if reading.verdict is Verdict.GOOD
                    else "-"
                )
                cells.append(f"{step:g}: {radius:>5} {defocus:>4}")
            print(f"  {fitted:6} (radius, steps off)", " | ".join(cells))
