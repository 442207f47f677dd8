"""Painting pits from a description of how they look, for looks that the ray model does not give."""

import math
from typing import Any

import numpy as np

from pitwatch.records import Floats, Table
from pitwatch.simulate.canvas import windows
from pitwatch.simulate.pits import DRAWN_PIT, Population


def paint_pits(canvas: Floats, pits: Table, population: Population, scale: float) -> None:
    """Draw pits, given in the canvas's pixels. Each outline is where the pit covers half of a pixel."""
    cover, halo, shade = (np.zeros_like(canvas) for _ in range(3))
    winner = np.full_like(canvas, np.inf)
    halo_width = population.halo_width_px * scale
    reach = pits["radius"] / np.sqrt(pits["roundness"]) * (1.06 + 3 * population.shoulder) + 1.5
    reach += (pits["halo"] > 0) * 4.5 * halo_width
    halves = np.ceil(reach / 2).astype(int) * 2
    for half in np.unique(halves):
        alike = pits[halves == half]
        for batch in np.array_split(alike, min(len(alike), 1 + len(alike) * half**2 // 20_000)):
            for pit, *layers in zip(batch, *_sprites(batch, half, population, halo_width), strict=True):
                here, part = windows(canvas.shape, layers[0].shape, round(pit["x"]), round(pit["y"]))
                own_cover, own_halo, own_shade, own_rank = (layer[part] for layer in layers)
                np.maximum(cover[here], own_cover, out=cover[here])
                np.maximum(halo[here], own_halo, out=halo[here])
                np.copyto(shade[here], own_shade, where=own_rank < winner[here])
                np.minimum(winner[here], own_rank, out=winner[here])
    canvas *= (1 + halo) * (1 - cover) + shade * cover


def _sprites(pits: Table, half: int, population: Population, halo_width: float) -> tuple[Floats, ...]:
    """Cover, halo, shade and rank (the lowest shows) of each pit, on squares about its nearest pixel."""
    pit: dict[str, Any] = {name: pits[name].astype(np.float32)[:, None, None] for name in DRAWN_PIT.names or ()}
    steps = np.arange(-half, half + 1, dtype=np.float32)
    dx = (steps - (pit["x"] - np.round(pits["x"]).astype(np.float32)[:, None, None])) / pit["radius"]
    dy = (steps[:, None] - (pit["y"] - np.round(pits["y"]).astype(np.float32)[:, None, None])) / pit["radius"]
    cos, sin, stretch = np.cos(pit["angle"]), np.sin(pit["angle"]), np.sqrt(pit["roundness"])
    along, across = (dx * cos + dy * sin) * stretch, (dy * cos - dx * sin) / stretch
    girth = 1 - pit["egg"] * np.clip(along, -1, 1) - pit["pinch"] * (np.exp(-14 * (along - 0.35) ** 2) - 0.3)
    girth -= pit["point"] * (np.minimum(along**2, 1) - 0.25)
    rho = np.sqrt(along**2 + (across / girth) ** 2)
    outside_px = (rho - 1) * pit["radius"]

    inner = np.clip(rho / (1 - pit["rim"]), 0.2 * (pit["power"] > 8), 1)
    shade = pit["core"] + (pit["floor"] - pit["core"]) * inner ** pit["power"]
    from_spot = (along - 1.3 * (1 - pit["roundness"])) ** 2 + across**2
    shade += pit["spot"] * np.exp(-np.minimum(from_spot / (2 * pit["spot_size"] ** 2), 20))
    shade += (1 - shade) * pit["fade"] * np.clip((along - pit["fade_from"]) / (0.95 - pit["fade_from"]), 0, 1)
    toward_light = dx * math.cos(population.side_light_angle) + dy * math.sin(population.side_light_angle)
    lit = population.side_light * toward_light
    lit += pit["blotch"] * np.sin(2.5 * along + 9 * pit["angle"]) * np.cos(2 * across)
    shade += lit * np.minimum(shade, np.abs(1 - shade) * 1.5)
    shade = np.maximum(shade + pit["shading"] * toward_light * np.minimum(rho, 1) ** population.shading_power, 0.005)

    halo = pit["halo"] * np.exp(-np.minimum(0.5 * (outside_px / halo_width - population.halo_offset) ** 2, 20))
    halo *= np.where(pit["shading"] > 0, np.clip(0.3 + toward_light / np.maximum(rho, 0.1), 0, 1), 1)
    cover = np.clip(0.5 - outside_px, 0, 1)
    if population.shoulder:
        cover = 0.5 - 0.5 * np.tanh(outside_px / np.hypot(0.4, 1.25 * population.shoulder * pit["radius"]))
    shade, halo = 1 + (shade - 1) * pit["strength"], halo * pit["strength"]
    inside_rank = {"deepest": rho - 2, "darkest": shade - 4, "latest": -pit["id"] / 2**53}[population.overlap]
    return cover, halo, shade, np.where(outside_px < 0, inside_rank, outside_px)
