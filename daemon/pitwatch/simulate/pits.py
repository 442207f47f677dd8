"""Etched pits: what a chip's population is like, and the shape and look of each."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Mask, Table
from pitwatch.simulate.canvas import log_uniform, one_of
from pitwatch.simulate.rays import Relief

KINDS = ("black", "spotted", "haloed", "white", "domed", "bowl", "shaded")  # of painted pits
SMALLEST_RADIUS_PX = 2.8

DRAWN_PIT = np.dtype(
    [("id", "i8"), ("x", "f8"), ("y", "f8"), ("white", "?"), ("relief", "i4")]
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
            "strength",  # scales all that the pit does to the light
            "shading",  # how much lighter one side is than the middle
        )
    ]
)


@dataclass(frozen=True)
class Population:
    """The pits of one chip. The defaults are sharp, round protons of one energy.

    With `reliefs` the pits are ray-traced, and otherwise painted in the look of their `kinds`.
    """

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
    halo_offset: float = 1.4  # from the edge to the halo's peak, in halo widths
    shading_power: float = 0.0  # the higher, the more a shaded pit's light and shadow keep to its rim
    shoulder: float = 0.0  # how far a painted pit's edge is rounded off, as a share of its radius
    least_strength: float = 1.0  # under 1, the pits range down to this share of their full contrast
    small_share: float = 0.0  # small, shallow pits, as the fastest protons leave
    smallest_px: float = SMALLEST_RADIUS_PX
    reliefs: tuple[Relief, ...] = ()  # one for each of `radii_px`, or any number to choose from, the shallowest last
    lean: float = 1.0  # how far the most oblique track runs sideways for each unit of depth
    stray_light: float = 0.05  # what reaches even the darkest part of a traced pit

    @classmethod
    def random(cls, rng: Generator) -> Self:
        kinds = rng.choice(KINDS, rng.choice([1, 1, 1, 2]), p=[0.15, 0.27, 0.12, 0.17, 0.16, 0.08, 0.05])
        reliefs = _random_reliefs(rng) if rng.random() < 0.4 else ()
        alphas = rng.random() < (0.75 if "spotted" in kinds else 0.25)
        radius_px = one_of(rng, [rng.uniform(3, 7), log_uniform(rng, 6, 60), rng.uniform(14, 32)], p=[0.17, 0.48, 0.35])
        if radius_px < 7 and rng.random() < 0.3:  # labs light such shallow pits from the side, to see them at all
            kinds = np.array(["shaded"])
        rounded_off = {"bowl", "domed", "shaded"} & set(kinds) or rng.random() < 0.15
        uneven = rng.random() < (0.6 if radius_px < 7 else 0.08)
        return cls(
            kinds=tuple(map(str, kinds)),
            radius_px=radius_px,
            spread=rng.uniform(0.15, 0.5) if alphas else log_uniform(rng, 0.02, 0.6),
            cover=log_uniform(rng, 0.008, 0.35),
            oblique_share=rng.uniform(0.3, 0.9) if alphas else one_of(rng, [0, 0, 0.1]),
            faint_share=rng.uniform(0.15, 0.65) if "domed" in kinds else one_of(rng, [0, 0, 0, 0.15]),
            clumped_share=one_of(rng, [0, 0.2, 0.4]),
            floor=log_uniform(rng, 0.015, 0.12) if alphas else rng.uniform(0.02, 0.5),
            core=rng.uniform(0.9, 1.8),
            rim=rng.uniform(0.1, 0.42),
            power=log_uniform(rng, 3, 40),
            halo=rng.uniform(0.02, 0.2) if "bowl" in kinds else rng.uniform(0.05, 0.8),
            halo_width_px=radius_px * rng.uniform(0.1, 0.8) if "bowl" in kinds else rng.uniform(1, 4.5),
            side_light=rng.uniform(0, 0.55) if "domed" in kinds else one_of(rng, [0, 0, 0.1]),
            side_light_angle=rng.uniform(0, math.tau),
            overlap=str(rng.choice(["deepest", "deepest", "darkest", "latest"])),
            halo_offset=rng.uniform(0, 0.6) if "bowl" in kinds else rng.uniform(0.3, 2),
            shading_power=rng.uniform(0, 2.5),
            shoulder=rng.uniform(0, 0.13 if "bowl" in kinds else 0.08) if rounded_off else 0,
            least_strength=rng.uniform(0.08, 0.5) if uneven else 1,
            small_share=one_of(rng, [0, 0.08, 0.25]) * (radius_px > 10),
            reliefs=reliefs,
            lean=rng.uniform(0.4, 2.2),
            stray_light=log_uniform(rng, 0.02, 0.5),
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
        pits["strength"] = self.least_strength ** rng.random(count) if self.least_strength < 1 else 1
        if self.small_share:
            self._shrink(rng, pits, rng.random(count) < self.small_share)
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
        typical: Floats | float = self.radius_px
        if self.radii_px:
            pits["relief"] = rng.choice(len(self.radii_px), count)
            typical = np.array(self.radii_px)[pits["relief"]]
        if self.reliefs and len(self.reliefs) != len(self.radii_px):
            pits["relief"] = rng.choice(len(self.reliefs), count)
        radius = typical * np.exp(self.spread * rng.standard_normal(count))
        radius = np.where(radius > self.largest_px, self.largest_px**2 / radius, radius)
        slant = rng.beta(1.15, 2.1, count) * (rng.random(count) < self.oblique_share)
        pits["radius"] = pits["true_radius"] = np.maximum(radius * (1 - 0.5 * slant**2), self.smallest_px)
        pits["roundness"] = 1 - 0.72 * slant
        pits["angle"] = rng.uniform(0, math.tau, count)
        pits["egg"] = np.minimum(slant * rng.uniform(0, 0.7, count), 0.3)
        pits["pinch"] = np.minimum(slant * 0.3, 0.14) * (rng.random(count) < 0.3)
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
        pits["halo"] = ((kind == "haloed") | (kind == "bowl")) * vary(self.halo)
        if (bowl := kind == "bowl").any():  # darkest in the middle, and paling toward a slight but sharp edge
            depth = vary(np.interp(self.floor, [0.02, 0.5], [0.85, 0.25]))
            pits["core"][bowl] = (1 - depth)[bowl]
            pits["floor"][bowl] = (1 - depth * np.interp(self.rim, [0.1, 0.42], [0.08, 0.6]))[bowl]
            pits["rim"][bowl], pits["power"][bowl] = 0, np.interp(self.core, [0.9, 1.8], [1, 2.8])
        if (shaded := kind == "shaded").any():  # in shadow on one side and bright on the other
            depth = np.interp(self.floor, [0.02, 0.5], [0.6, 0.15]) * rng.uniform(0.35, 1.1, count)
            pits["core"][shaded] = (1 - depth * np.interp(self.core, [0.9, 1.8], [1.2, 0]))[shaded]
            pits["floor"][shaded] = (1 - depth * np.interp(self.rim, [0.1, 0.42], [0, 0.5]))[shaded]
            pits["shading"][shaded], pits["rim"][shaded] = depth[shaded], 0
            pits["halo"][shaded] = (depth * self.halo)[shaded]

    def _shrink(self, rng: Generator, pits: Table, small: Mask) -> None:
        count = int(small.sum())
        pits["radius"][small] = pits["true_radius"][small] = rng.uniform(5, 10, count)
        pits["relief"][small] = max(len(self.reliefs) - 1, 0)
        pits["roundness"][small] = 1
        for name in ("egg", "pinch", "point", "fade", "spot"):
            pits[name][small] = 0
        paling = np.minimum(rng.uniform(0.25, 0.9, count) / np.maximum(1 - pits["floor"][small], 0.01), 1)
        for name in ("floor", "core"):
            pits[name][small] = 1 + (pits[name][small] - 1) * paling
        pits["halo"][small] *= paling
        pits["rim"][small] = np.where(pits["rim"][small] > 0.1, np.maximum(pits["rim"][small], 0.28), 0)


def _random_reliefs(rng: Generator) -> tuple[Relief, ...]:
    """A chip's usual pit, and on some chips shallower ones among them."""
    usual = Relief.random(rng)
    if rng.random() < 0.35:
        return (usual,)
    shallow = replace(usual, wall_deg=usual.wall_deg * rng.uniform(0.5, 0.9), bottom=usual.bottom * rng.uniform(1, 2.5))
    return usual, usual, shallow
