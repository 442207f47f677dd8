"""Running a full-int8 TFLite network on 8-bit images of any size."""

import math

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from pitwatch.records import Floats, Image


def as_input(image: Image) -> Floats:
    """The numbers that a network is trained on."""
    return (image.astype(np.float32) - 128) / 64


def probability(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)))


class Network:
    """Not thread-safe."""

    def __init__(self, tflite: bytes) -> None:
        self._interpreter = Interpreter(model_content=tflite, num_threads=1)
        (source,), (result,) = self._interpreter.get_input_details(), self._interpreter.get_output_details()
        if source["dtype"] != np.int8 or result["dtype"] != np.int8:
            raise ValueError("it is not a full-int8 model")
        self._input, self._output = source["index"], result["index"]
        self._output_step, self._output_zero = result["quantization"]
        # Training calibrates the input over the whole 8-bit range, so that quantising a pixel is subtracting 128.
        step, zero = source["quantization"]
        if zero != 0 or abs(step * 64 - 1) > 1e-3:
            raise ValueError("its input is not scaled for 8-bit images")
        self._at_once = int(source["shape"][0])
        self._shape: tuple[int, ...] = ()

    def __call__(self, image: Image) -> Floats:
        return np.asarray(self.run_on_each(image.reshape(1, *image.shape[:2], -1))[0])

    def run_on_each(self, images: Image) -> Floats:
        """In batches of the size that the network was converted for."""
        at_once = self._at_once
        if len(images) == at_once:
            return self._run(images)
        padded = np.zeros((max(math.ceil(len(images) / at_once), 1) * at_once, *images.shape[1:]), np.uint8)
        padded[: len(images)] = images
        outputs = [self._run(batch) for batch in padded.reshape(-1, at_once, *images.shape[1:])]
        return np.concatenate(outputs)[: len(images)]

    def _run(self, images: Image) -> Floats:
        batch = (images ^ 128).view(np.int8)
        if batch.shape != self._shape:
            self._interpreter.resize_tensor_input(self._input, batch.shape)
            self._interpreter.allocate_tensors()
            self._shape = batch.shape
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        values: Floats = self._interpreter.get_tensor(self._output).astype(np.float32)
        values -= self._output_zero
        values *= self._output_step
        return values
