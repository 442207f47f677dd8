"""Sets of examples for a network, and the processes that draw them."""

import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from pitwatch.records import Floats, Image, Indices, Mask


@dataclass(frozen=True)
class Examples:
    images: Image
    targets: Floats
    weights: Floats  # how often each is drawn, and how much its loss counts

    @classmethod
    def of(cls, pairs: Iterable[tuple[Image, Floats]]) -> Examples:
        images, targets = zip(*pairs, strict=True)
        return cls(np.stack(images), np.stack(targets), np.ones(len(images)))

    @classmethod
    def of_batches(cls, batches: Iterable[tuple[Image, Floats]]) -> Examples:
        images, targets = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        return cls(images, targets, np.ones(len(images)))

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, which: slice | Mask | Indices) -> Examples:
        return Examples(self.images[which], self.targets[which], self.weights[which])

    def joined(self, other: Examples, share: float) -> Examples:
        """Both sets, the other with that share of the weight."""
        weights = np.r_[self.weights * (1 - share) / self.weights.sum(), other.weights * share / other.weights.sum()]
        return Examples(np.r_[self.images, other.images], np.r_[self.targets, other.targets], weights)


def drawing_processes() -> ProcessPoolExecutor:
    """One a core. The modules that they run load no TensorFlow, so that they start quickly."""
    return ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), initializer=_use_one_thread)


def _use_one_thread() -> None:
    cv2.setNumThreads(1)


def simulate[Drawn](draw: Callable[[tuple[int, ...]], Drawn], seed: int, count: int) -> list[Drawn]:
    """Each result follows from the seed and its index alone."""
    with drawing_processes() as processes:
        return list(processes.map(draw, [(seed, index) for index in range(count)], chunksize=8))
