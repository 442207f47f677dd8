"""Optics and camera: from a chip's transmission to the pixels of a file."""

import math
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.records import Floats, Image, Mask
from pitwatch.simulate.canvas import blur, log_uniform, mottle, one_of, ramp, stamp
from pitwatch.simulate.debris import ghost, speck
from pitwatch.simulate.rays import Optics

SHARP_STEPS = 2.0  # further from focus than this is truly blurred
RADIUS_SHIFT_PX_PER_STEP = -0.6  # painted pits look larger on one side of focus and smaller on the other


@dataclass(frozen=True)
class Focus:
    """How one exposure was focused. A step is about the least change an operator can see."""

    steps: float = 0.0
    tilt_steps: float = 0.0  # change from one side of the frame to the other
    smear_px: float = 0.0
    direction: float = 0.0  # of tilt and smear

    def steps_at(self, x: Floats, y: Floats, width: int, height: int) -> Floats:
        cos, sin = math.cos(self.direction), math.sin(self.direction)
        across = ((x - width / 2) * cos + (y - height / 2) * sin) / (width * abs(cos) + height * abs(sin))
        return np.asarray(self.steps + self.tilt_steps * across)


@dataclass(frozen=True)
class FieldStop:
    """A round opening that leaves the frame's corners dark. Lengths are shares of the frame's shorter side."""

    radius: float = 0.55
    softness: float = 0.02
    offset: complex = 0j
    floor: float = 0.03

    @classmethod
    def random(cls, rng: Generator) -> Self:
        offset = complex(*rng.normal(0, 0.025, 2))
        return cls(rng.uniform(0.4, 0.8), log_uniform(rng, 0.002, 0.12), offset, log_uniform(rng, 0.005, 0.2))

    def opening(self, width: int, height: int) -> Floats:
        """From 0 in its shadow to 1 in the light."""
        across, down = ((np.arange(size, dtype=np.float32) - size / 2) / min(width, height) for size in (width, height))
        distance = np.hypot(across - self.offset.real, down[:, None] - self.offset.imag)
        return np.asarray(0.5 + 0.5 * np.tanh((self.radius - distance) / self.softness), np.float32)


@dataclass(frozen=True)
class Microscope:
    """Lengths are pixels at `scale` 1; a smaller scale shows the same chip on fewer pixels."""

    width: int = 2048
    height: int = 1536
    scale: float = 1.0
    blur_px: float = 1.0  # standard deviation, at best focus
    blur_px_per_step: float = 1.2
    fringe: float = 0.0  # the bright line beside edges, on one side of focus
    level: float = 160.0  # grey value of clear plastic; over 255 clips
    unevenness: float = 0.1
    vignette: float = 0.1
    gamma: float = 1.0
    noise: float = 2.0
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    jpeg_quality: int | None = None
    sensor_dust: int = 0
    seed: int = 0  # fixes the lighting and the sensor's dust
    optics: Optics = field(default_factory=Optics)  # for traced pits
    sharpening: float = 0.0  # the camera's, which draws a light line around dark things
    noise_grain_px: float = 0.0  # how far noise is smoothed, as by a colour mosaic or enlarging
    stop: FieldStop | None = None
    dark_field: float = 0.0  # if not zero, edges shine on a ground of this share of the full level

    @classmethod
    def random(cls, rng: Generator, width: int = 2048, height: int = 1536, scale: float = 1.0) -> Self:
        level = one_of(rng, [rng.uniform(110, 235), rng.uniform(55, 110), rng.uniform(235, 330)], p=[0.75, 0.12, 0.13])
        return cls(
            width=width,
            height=height,
            scale=scale,
            blur_px=rng.uniform(0.6, 1.7),
            blur_px_per_step=rng.uniform(1.1, 1.4),
            fringe=one_of(rng, [0, rng.uniform(0, 0.5)]),
            level=level,
            unevenness=rng.uniform(0, 0.35),
            vignette=rng.uniform(0, 0.6) ** 2,
            gamma=log_uniform(rng, 0.7, 1.4),
            noise=log_uniform(rng, 0.002, 0.04) * min(level, 200),
            tint=(rng.uniform(0.85, 1.1), 1.0, rng.uniform(0.85, 1.1)),
            jpeg_quality=int(rng.integers(55, 96)) if rng.random() < 0.25 else None,
            sensor_dust=int(rng.choice([0, 0, 3, 8])),
            seed=int(rng.integers(2**31)),
            optics=Optics.random(rng),
            sharpening=one_of(rng, [0, 0, rng.uniform(0, 0.6)]),
            noise_grain_px=one_of(rng, [0, 0, rng.uniform(0.4, 1.3)]),
            stop=FieldStop.random(rng) if rng.random() < 0.1 else None,
        )

    def blur_at(self, steps: Floats | float) -> Floats:
        """The standard deviation of the blur, in the frame's pixels."""
        return np.asarray(np.hypot(self.blur_px, self.blur_px_per_step * steps) * self.scale)

    def defocus_px(self, steps: Floats) -> Floats:
        """The focal plane's height above the chip that blurs an edge as much as these steps do."""
        aperture = min(self.optics.condenser, self.optics.objective)
        return np.asarray(-2 * self.blur_px_per_step * self.scale * steps / math.tan(math.asin(aperture)))

    def shadow(self) -> Mask:
        """Where the field stop takes most of the light."""
        if self.stop is None:
            return np.zeros((self.height, self.width), bool)
        return np.asarray(self.stop.opening(self.width, self.height) < 0.55)

    def expose(self, transmission: Floats, focus: Focus, rng: Generator, traced: Floats | None = None) -> Image:
        """The grey frame that the camera records. `traced` is a layer of pits that is defocused already."""
        seen = self._defocus(transmission, focus)
        if traced is not None:
            seen *= blur(traced, self.blur_px * self.scale)
        light = self._light(self._smear(seen, focus))
        if self.sharpening:
            light += float(self.sharpening) * (light - blur(light, 2 * self.blur_px * self.scale))
        if self.gamma != 1:
            light = np.maximum(light, 0) ** float(self.gamma)
        noise: Floats = rng.standard_normal(light.shape, np.float32)
        if self.noise_grain_px:
            noise = blur(noise, self.noise_grain_px) * (1 + float(self.noise_grain_px))
        light = light * float(self.level) + noise * float(self.noise)
        frame: Image = np.clip(light + 0.5, 0, 255).astype(np.uint8)
        if self.jpeg_quality is None:
            return frame
        _, packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))

    def colour(self, frame: Image) -> Image:
        """The frame in this camera's tint, in OpenCV's channel order."""
        return np.asarray(cv2.merge([cv2.convertScaleAbs(frame, alpha=gain) for gain in self.tint]))

    def _defocus(self, transmission: Floats, focus: Focus) -> Floats:
        if focus.tilt_steps:
            rows, columns = (np.arange(size, dtype=np.float32) for size in transmission.shape)
            steps = focus.steps_at(columns, rows[:, None], self.width, self.height)
            planes, spacing = np.linspace(steps.min(), steps.max(), 2 + int(abs(focus.tilt_steps)), retstep=True)
            seen = np.zeros_like(transmission)
            for plane in planes:
                seen += self._at_plane(transmission, plane) * np.maximum(1 - np.abs(steps - plane) / spacing, 0)
            return seen
        return self._at_plane(transmission, focus.steps)

    def _smear(self, seen: Floats, focus: Focus) -> Floats:
        if not focus.smear_px:
            return seen
        half = math.ceil(focus.smear_px * self.scale / 2)
        dx, dy = round(half * math.cos(focus.direction)), round(half * math.sin(focus.direction))
        streak = np.zeros((2 * half + 1,) * 2, np.float32)
        cv2.line(streak, (half - dx, half - dy), (half + dx, half + dy), 1)
        return np.asarray(cv2.filter2D(seen, -1, streak / streak.sum()))

    def _at_plane(self, transmission: Floats, steps: float) -> Floats:
        sigma = float(self.blur_at(steps))
        seen = blur(transmission, sigma)
        if self.fringe and steps < 0:
            seen += self.fringe * min(-steps, 1) * (seen - blur(seen, 1.5 * sigma))
        return seen

    def _light(self, seen: Floats) -> Floats:
        rng = np.random.default_rng(self.seed)
        coarse = (48, 64)
        off_axis = 2 * ((ramp(coarse, 0) - 0.5) ** 2 + (ramp(coarse, math.pi / 2) - 0.5) ** 2)
        slope = ramp(coarse, rng.uniform(0, math.tau)) - 0.5 + 0.12 * mottle(rng, coarse, 20)
        lamp = (1 + float(self.unevenness) * slope) * (1 - float(self.vignette) * off_axis)
        if self.dark_field:
            seen = _scattered(seen, self.dark_field, rng, self.scale)
        light = seen * cv2.resize(lamp, (self.width, self.height))
        for make in [speck, speck, ghost] * (self.sensor_dust // 3):
            stamp(light, blur(make(rng, self.scale), 2), rng.uniform(0, self.width), rng.uniform(0, self.height))
        if self.stop:
            light *= self.stop.floor + (1 - self.stop.floor) * self.stop.opening(self.width, self.height)
        return np.asarray(light)


def _scattered(seen: Floats, ground: float, rng: Generator, scale: float) -> Floats:
    """What was dark shines: all of it, as in a negative, or only its outline."""
    shining = 1 - seen
    if rng.random() < 0.5:
        shining = np.hypot(*np.gradient(blur(seen, scale)))
    shining = np.maximum(shining / max(float(shining.max()), 0.05), -0.3) * rng.uniform(0.7, 1.6)
    return np.asarray(ground + (1.2 - ground) * np.maximum(shining, -0.5 * ground), np.float32)
