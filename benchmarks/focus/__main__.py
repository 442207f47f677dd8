"""Every figure in docs/focus.md: python -m benchmarks.focus [PART...] [--real STACK_DIR] [--model DIR]"""

import argparse
from pathlib import Path

import cv2

from benchmarks.focus import advice, cost, real, series, shapes
from pitwatch.vision import load_model

PARTS = {"shapes": shapes, "series": series, "advice": advice, "cost": cost}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of real, {', '.join(PARTS)}; by default all")
parser.add_argument("--real", type=Path, help="a real stack, whose files are numbered by step")
parser.add_argument("--model", type=Path)
arguments = parser.parse_args()
cv2.setNumThreads(1)
model = load_model(arguments.model)
if arguments.real and "real" in (arguments.parts or ["real"]):
    print("## real")
    real.run(model, arguments.real)
for name, part in PARTS.items():
    if name in (arguments.parts or PARTS):
        print(f"## {name}", flush=True)
        part.run(model)
