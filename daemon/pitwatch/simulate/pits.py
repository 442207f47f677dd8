"""Etched pits: what a chip's population is like, and how each pit is drawn."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Table
from pitwatch.simulate.canvas import log_uniform, windows

KINDS = ("black", "spotted", "haloed", "white", "domed")

DRAWN_PIT = np.dtype(
    [("id", "i8"), ("x", "f8"), ("y", "f8"), ("white", "?")]
    + [
        (name, "f4")
        for name in (
            "radius",  # as it appears, which focus changes
            "true_radius",
            "roundness",  # minor over major axis
            "angle",
            "egg",  # how much narrower the tip is than the blunt end
            "pinch",  # depth of the waist behind the tip
            "point",  # how pointed both ends are
            "fade",  # how far the tip pales
            "fade_from",  # where along the major axis it starts to
            "blotch",  # strength of uneven shading inside
            "floor",  # transmission of the darkest part
            "core",  # transmission at the centre
            "rim",  # share of the radius that stays at the floor
            "power",  # of the fall from core to floor: 2 is a dome, 30 a hard ring
            "spot",
            "spot_size",
            "halo",
        )
    ]
)


@dataclass(frozen=True)
class Population:
    """The pits of one chip. The defaults are sharp, round protons of one energy."""

    kinds: tuple[str, ...] = ("white",)
    radius_px: float = 22.0
    radii_px: tuple[float, ...] = ()  # if given, each pit takes one of these in place of `radius_px`
    spread: float = 0.06  # of the logarithm of the radius
    largest_px: float = 58.0
    cover: float = 0.03  # summed pit area over chip area
    oblique_share: float = 0.0
    faint_share: float = 0.0
    clumped_share: float = 0.0  # placed against another pit, beyond what chance does
    lattice_pitch_px: float | None = None  # pits stand apart in rows, as on a test target; replaces `cover`
    floor: float = 0.15
    core: float = 1.3
    rim: float = 0.25
    power: float = 12.0
    halo: float = 0.35
    halo_width_px: float = 2.0
    side_light: float = 0.0  # how much darker one side of each pit is
    side_light_angle: float = 0.0
    overlap: str = "deepest"  # which pit shows where two meet: deepest, darkest or latest

    @classmethod
    def random(cls, rng: Generator) -> Self:
        kinds = rng.choice(KINDS, rng.choice([1, 1, 1, 2]), p=[0.12, 0.32, 0.14, 0.21, 0.21])
        alphas = rng.random() < (0.75 if "spotted" in kinds else 0.25)
        return cls(
            kinds=tuple(map(str, kinds)),
            radius_px=log_uniform(rng, 6, 55) if rng.random() < 0.6 else rng.uniform(14, 32),
            spread=rng.uniform(0.15, 0.5) if alphas else log_uniform(rng, 0.02, 0.6),
            cover=log_uniform(rng, 0.008, 0.35),
            oblique_share=rng.uniform(0.3, 0.9) if alphas else rng.choice([0, 0, 0.1]),
            faint_share=rng.uniform(0.15, 0.65) if "domed" in kinds else rng.choice([0, 0, 0, 0.15]),
            clumped_share=rng.choice([0, 0.15, 0.3]),
            floor=log_uniform(rng, 0.015, 0.12) if alphas else rng.uniform(0.02, 0.5),
            core=rng.uniform(0.9, 1.8),
            rim=rng.uniform(0.1, 0.42),
            power=log_uniform(rng, 3, 40),
            halo=rng.uniform(0.1, 0.7),
            halo_width_px=rng.uniform(1.3, 4),
            side_light=rng.uniform(0, 0.55) if "domed" in kinds else rng.choice([0, 0, 0.1]),
            side_light_angle=rng.uniform(0, math.tau),
            overlap=str(rng.choice(["deepest", "deepest", "darkest", "latest"])),
        )

    def with_count(self, pits: float, area_px2: float) -> Self:
        """The same pits, so dense that about this many fall in the area."""
        return replace(self, cover=pits * self._mean_area_px2 / area_px2)

    @property
    def _mean_area_px2(self) -> float:
        return math.pi * min(self.radius_px * math.exp(self.spread**2), self.largest_px) ** 2

    def scatter(self, rng: Generator, width: float, height: float) -> Table:
        """Pits over a rectangle."""
        if self.lattice_pitch_px:
            rows, columns = (max(1, int(length / self.lattice_pitch_px)) for length in (height, width))
            down, across = (np.indices((rows, columns)).reshape(2, -1) + 0.5) / [[rows], [columns]]
            down, across = rng.normal([down, across], 1 / width)
        else:
            down, across = rng.random((2, rng.poisson(self.cover * width * height / self._mean_area_px2)))
        count = len(down)
        pits = np.zeros(count, DRAWN_PIT)
        pits["id"] = rng.integers(0, 2**53, count)
        self._shape(rng, pits)
        self._shade(rng, pits)
        pits["x"], pits["y"] = across * width, down * height
        guests = np.flatnonzero(rng.random(count) < self.clumped_share)
        hosts = pits[guests - 1]
        gap = (hosts["radius"] + pits["radius"][guests]) * rng.uniform(0.3, 1.05, len(guests))
        direction = rng.uniform(0, math.tau, len(guests))
        pits["x"][guests] = hosts["x"] + gap * np.cos(direction)
        pits["y"][guests] = hosts["y"] + gap * np.sin(direction)
        return pits

    def _shape(self, rng: Generator, pits: Table) -> None:
        count = len(pits)
        typical = rng.choice(self.radii_px, count) if self.radii_px else self.radius_px
        radius = typical * np.exp(self.spread * rng.standard_normal(count))
        radius = np.where(radius > self.largest_px, self.largest_px**2 / radius, radius)
        slant = rng.beta(1.15, 2.1, count) * (rng.random(count) < self.oblique_share)
        pits["radius"] = pits["true_radius"] = np.maximum(radius * (1 - 0.5 * slant**2), 4.5)
        pits["roundness"] = 1 - 0.72 * slant
        pits["angle"] = rng.uniform(0, math.tau, count)
        pits["egg"] = np.minimum(slant * rng.uniform(0, 0.7, count), 0.3)
        pits["pinch"] = np.minimum(slant * 0.3, 0.14) * (rng.random(count) < 0.2)
        pits["point"] = np.clip((slant - 0.25) * rng.uniform(-0.3, 1.1, count), 0, 0.35)
        pits["fade"] = np.clip((slant - 0.35) * rng.uniform(-0.5, 4, count), 0, 0.95)
        pits["fade_from"] = rng.uniform(0, 0.7, count)

    def _shade(self, rng: Generator, pits: Table) -> None:
        count = len(pits)
        kind = rng.choice(self.kinds, count)
        white, domed, spotted = kind == "white", kind == "domed", kind == "spotted"

        def vary(value: float) -> Floats:
            return value * rng.uniform(0.85, 1.15, count)

        shallowness = np.clip(self.radius_px / pits["radius"], 0.5, 2)
        faint = (rng.random(count) < self.faint_share * shallowness) & (pits["radius"] > 10) & ~spotted
        floor = np.where(domed, rng.uniform(0.03, 0.5, count), vary(self.floor))
        floor = np.where(faint, np.where(white, rng.uniform(0.5, 0.65, count), rng.uniform(0.6, 0.87, count)), floor)
        dome_top = np.maximum(rng.uniform(0.7, 1.02, count), floor + 0.06)
        pits["white"] = white | domed
        pits["floor"] = floor
        pits["core"] = np.select([white, domed], [vary(self.core), dome_top], floor + rng.uniform(-0.01, 0.05, count))
        pits["rim"] = np.where(white, np.maximum(vary(self.rim), 2 / pits["radius"]), rng.uniform(0, 0.15, count))
        pits["power"] = np.where(white, self.power, rng.uniform(1.6, 4, count))
        pits["spot"] = spotted * rng.uniform(0, 1.6, count) * pits["roundness"] ** 2.5 * (rng.random(count) < 0.88)
        # A shallow, small pit has a wide flat bottom, and so a wide spot.
        shallow = (pits["radius"] < 0.7 * self.radius_px) & (rng.random(count) < 0.4)
        pits["spot_size"] = np.where(shallow, rng.uniform(0.15, 0.36, count), rng.uniform(0.06, 0.17, count))
        pits["blotch"] = rng.uniform(0, 0.5, count) * (domed & (self.side_light > 0))
        pits["halo"] = (kind == "haloed") * vary(self.halo)


def paint_pits(canvas: Floats, pits: Table, population: Population, scale: float) -> None:
    """Draw pits, given in the canvas's pixels. Each outline is where the pit covers half of a pixel."""
    cover, halo, shade = (np.zeros_like(canvas) for _ in range(3))
    winner = np.full_like(canvas, np.inf)
    halo_width = population.halo_width_px * scale
    reach = pits["radius"] / np.sqrt(pits["roundness"]) * 1.06 + 1.5 + (pits["halo"] > 0) * 4.5 * halo_width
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
    lit = dx * math.cos(population.side_light_angle) + dy * math.sin(population.side_light_angle)
    lit = population.side_light * lit + pit["blotch"] * np.sin(2.5 * along + 9 * pit["angle"]) * np.cos(2 * across)
    shade = np.maximum(shade + lit * np.minimum(shade, np.abs(1 - shade) * 1.5), 0.005)

    halo = pit["halo"] * np.exp(-np.minimum(0.5 * (outside_px / halo_width - 1.4) ** 2, 20))
    inside_rank = {"deepest": rho - 2, "darkest": shade - 4, "latest": -pit["id"] / 2**53}[population.overlap]
    return np.clip(0.5 - outside_px, 0, 1), halo, shade, np.where(outside_px < 0, inside_rank, outside_px)
