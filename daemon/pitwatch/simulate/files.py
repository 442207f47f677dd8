"""Saving simulated bursts as a microscope would, with the truth beside them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pitwatch.simulate.canvas import log_uniform
from pitwatch.simulate.chip import Chip, Mix
from pitwatch.simulate.field import Photo, Surface
from pitwatch.simulate.microscope import Microscope
from pitwatch.simulate.setups import microscope_for

TRUTH_FILE = "truth.jsonl"


def random_chip(seed: int | tuple[int, ...], frames: int = 140, width: int = 2048, height: int = 1536) -> Chip:
    """Any kind of pit under any microscope, at the lab's radii of 10 to 50 px."""
    rng = np.random.default_rng(seed)
    surface = Surface.random(rng)
    population = replace(surface.population, radius_px=log_uniform(rng, 10, 50), cover=log_uniform(rng, 0.01, 0.2))
    population = replace(population, halo_width_px=min(population.halo_width_px, 0.8 * population.radius_px))
    population = replace(population, cover=max(population.cover, population.with_count(15, width * height).cover))
    microscope = microscope_for(population, rng, width, height)
    return Chip(replace(surface, population=population), microscope, Mix().resized(frames))


def save_frame(file: Path, photo: Photo, microscope: Microscope) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(cv2.imencode(file.suffix, microscope.colour(photo.image))[1].tobytes())


def truth_of(photo: Photo) -> dict[str, Any]:
    """The verdict, and each pit that reaches into the frame. A pit keeps its id in every view of it."""
    return {
        "verdict": photo.verdict,
        "pits": [
            {"id": int(pit["id"]), "white": bool(pit["white"]), "whole": bool(whole), "sharp": bool(sharp)}
            | {name: round(float(pit[name]), 3) for name in ("x", "y", "radius", "true_radius")}
            for pit, whole, sharp in zip(photo.pits, photo.whole, photo.sharp, strict=True)
        ],
    }


def write_chip(root: Path, name: str, chip: Chip, bursts: int) -> Iterator[Path]:
    """Write `name/burstN/NNNN.png` below `root`, adding to its truth file. Yields each frame once it is saved."""
    rng = np.random.default_rng(chip.surface.seed)
    root.mkdir(parents=True, exist_ok=True)
    with (root / TRUTH_FILE).open("a", encoding="utf-8") as truth:
        for burst in range(1, bursts + 1):
            for index, shot in enumerate(chip.plan_burst(burst)):
                path = f"{name}/burst{burst}/{index:04}.png"
                photo = chip.photograph(shot, rng)
                save_frame(root / path, photo, chip.microscope)
                known: dict[str, Any] = truth_of(photo) | ({"pits": []} if shot.field.obstacle else {})
                truth.write(json.dumps({"path": path, "focus_steps": round(shot.focus.steps, 3)} | known) + "\n")
                yield root / path
