"""Running a full-int8 TFLite network on 8-bit images of any size."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from pitwatch.records import Floats, Image


def as_input(image: Image) -> Floats:
    """The numbers that a network is trained on."""
    return (image.astype(np.float32) - 128) / 64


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
        self._shape: tuple[int, ...] = ()

    def __call__(self, image: Image) -> Floats:
        batch = (image ^ 128).view(np.int8).reshape(1, *image.shape[:2], -1)
        if batch.shape != self._shape:
            self._interpreter.resize_tensor_input(self._input, batch.shape)
            self._interpreter.allocate_tensors()
            self._shape = batch.shape
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        values: Floats = self._interpreter.get_tensor(self._output)[0].astype(np.float32)
        values -= self._output_zero
        values *= self._output_step
        return values
