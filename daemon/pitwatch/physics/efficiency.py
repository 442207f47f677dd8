"""The share of pits that the finder finds, against their radius, contrast and crowding."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import model_validator

from pitwatch.physics.frozen import Frozen
from pitwatch.records import Floats, Indices, Table

LEAST_EFFICIENCY = 0.5  # below it a correction would be mostly guesswork
CORRECTION_ERROR = 0.2  # of the correction: the trial's frames are not the chip's own
SIZE_RATIOS = np.array([0.25, 0.5, 1, 2, 4])  # a neighbour's radius over the pit's own
RADII_PX = np.geomspace(2, 160, 64)  # where crowding is worked out
_SMALL_PX = 8
_ROUNDS = 6
Ratios = tuple[float, float, float, float, float]  # for each of SIZE_RATIOS


class Efficiency(Frozen):
    """The outcome of laying known pits into frames and finding them again."""

    model: str = ""  # the version of the model that was tried
    radii_px: list[float]
    contrasts: list[list[float]]  # as measured, for each radius, from pale to dark
    found: list[list[float]]  # the share found of such pits when they stand alone
    lost_to_neighbour: tuple[
        Ratios, Ratios
    ]  # among black and among white pits: the chance that one touching pit hides it
    lost_to_cover: tuple[float, float]  # a further loss, as exp(-this * cover²), where pits cover much of the frame
    lost_when_small: tuple[float, float] = (0, 0)  # a further chance for each touching pit, times `smallness`

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        if np.shape(self.contrasts) != np.shape(self.found) or len(self.found) != len(self.radii_px):
            raise ValueError("contrasts and found need one row for each radius")
        return self

    def alone(self, radii_px: Floats, contrasts: Floats) -> Floats:
        """The share found of pits that touch no other."""
        by_radius = [np.interp(contrasts, *row) for row in zip(self.contrasts, self.found, strict=True)]
        return np.asarray((node_weights(radii_px, self.radii_px) * np.transpose(by_radius)).sum(1))

    def in_crowd(self, pits: Table, weights: Floats, frame_of_pit: Indices, areas_px2: Floats) -> tuple[Floats, Floats]:
        """The share that their neighbours leave visible: of each pit given, and of the chip's pits at RADII_PX.

        Pits land at random, so the share is exp(-Σ n·π(r + R)²·g) over the densities n of neighbours of radius R, with
        g from `lost_to_neighbour`. Hidden pits hide others too, so the densities are found by iteration. `weights` is
        how many pits each stands for before crowding.
        """
        white = float(pits["white"].mean()) if len(pits) else 0
        to_neighbour, to_cover, when_small = (
            np.dot([1 - white, white], loss)
            for loss in (self.lost_to_neighbour, self.lost_to_cover, self.lost_when_small)
        )
        ratios = RADII_PX / RADII_PX[:, None]
        chance = (
            np.interp(np.log(ratios), np.log(SIZE_RATIOS), to_neighbour) + when_small * smallness(RADII_PX)[:, None]
        )
        cross_section = chance * np.pi * (RADII_PX + RADII_PX[:, None]) ** 2
        places = np.interp(np.log(pits["radius"]), np.log(RADII_PX), np.arange(len(RADII_PX))).round().astype(int)
        slots, shape = frame_of_pit * len(RADII_PX) + places, (len(areas_px2), len(RADII_PX))
        areas_px2 = np.maximum(areas_px2, 1)
        visible = np.ones(len(pits))
        for _ in range(_ROUNDS):
            counts = np.bincount(slots, weights / visible, np.prod(shape)).reshape(shape)
            cover = counts @ (np.pi * RADII_PX**2) / areas_px2
            loss = counts @ cross_section.T / areas_px2[:, None] + to_cover * cover[:, None] ** 2
            by_itself = weights / visible * cross_section[places, places] / areas_px2[frame_of_pit]
            visible = np.maximum(np.exp(by_itself - loss[frame_of_pit, places]), LEAST_EFFICIENCY / 2)
        per_frame = counts.sum(1)
        if not per_frame.any():
            return visible, np.ones(len(RADII_PX))
        of_others = 1 - 1 / np.maximum(per_frame, 1)
        return visible, np.average(np.exp(-loss * of_others[:, None]), axis=0, weights=per_frame)


def smallness(radii_px: Floats) -> Floats:
    """The finder cannot part centres that are a few pixels apart, which touching small pits more often are."""
    return np.asarray(np.minimum(_SMALL_PX / radii_px, 1) ** 2)


def node_weights(values: ArrayLike, nodes: ArrayLike) -> Floats:
    """One row for each value: its weights in linear interpolation between the nodes, in logarithms."""
    log_values, log_nodes = np.log(np.asarray(values)), np.log(np.asarray(nodes))
    return np.stack([np.interp(log_values, log_nodes, unit) for unit in np.eye(len(log_nodes))], axis=-1)


PERFECT = Efficiency(
    radii_px=[1],
    contrasts=[[1]],
    found=[[1]],
    lost_to_neighbour=((0, 0, 0, 0, 0), (0, 0, 0, 0, 0)),
    lost_to_cover=(0, 0),
)
