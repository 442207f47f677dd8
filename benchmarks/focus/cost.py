"""The processor time of a lab's burst with and without a curve, and that of learning one."""

import time
from dataclasses import replace

import cv2
import numpy as np
from tests.stacks import SEARCH, SHAPES, lesson_from, traced

from pitwatch.decoding import decode
from pitwatch.records import Verdict, hash_of
from pitwatch.simulate import Chip, Microscope, Mix, Population, Surface
from pitwatch.vision import read_frame

SIZE, PITS, FRAMES = (2048, 1536), 150, 47  # a third of a burst


def _seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return min(times), result


def run(model):
    stack = {step: traced("bowl", step - 7.3, size=SIZE, pits=PITS).image for step in range(16)}
    took, lesson = _seconds(lambda: lesson_from(model, stack), 1)
    print(f"learning from {len(stack)} frames of {SIZE[0]}×{SIZE[1]} px: {took:.1f} s")
    relief, optics = SHAPES["bowl"]
    population = Population(reliefs=(relief,)).with_count(PITS, SIZE[0] * SIZE[1])
    chip = Chip(Surface(population, 9, 1, 0.015), Microscope(*SIZE, blur_px=1.3, optics=optics), Mix().resized(FRAMES))
    frames = [chip.photograph(shot, np.random.default_rng(0)).image for shot in chip.plan_burst(1)]
    reading = {}
    for name, each in ("without", model), ("with", replace(model, curve=lesson.curve)):
        reading[name], readings = _seconds(lambda each=each: [read_frame(frame, each, SEARCH) for frame in frames])
        good = sum(result.verdict is Verdict.GOOD for result in readings)
        print(f"{name} a curve: {1000 * reading[name] / FRAMES:.1f} ms a decoded frame; {good} good of {FRAMES}")
    for suffix in ".png", ".bmp":
        files = [cv2.imencode(suffix, chip.microscope.colour(frame))[1].tobytes() for frame in frames[::6]]
        decoding, _ = _seconds(lambda files=files: [(hash_of(file), next(decode(file)).shape) for file in files])
        decoding *= FRAMES / len(files)
        print(f"with decoding {suffix}: {(decoding + reading['with']) / (decoding + reading['without']):.2f}× as long")
