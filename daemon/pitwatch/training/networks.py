"""The four networks, and their conversion to full int8."""

import contextlib
import io
import warnings
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from pitwatch.records import Image
from pitwatch.vision.classifier import CLASSES, THUMBNAIL_SIZE
from pitwatch.vision.examiner import FEATURES, OVERLAP, WIDTH_DOUBT
from pitwatch.vision.finder import GAINS
from pitwatch.vision.gauge import PATCH_PX
from pitwatch.vision.network import as_input
from pitwatch.vision.rays import RAYS

ACTIVATIONS = ("relu", "relu6", "leaky_relu", "hard_silu")
_STAGE_FILTERS = (12, 24, 32, 48, 64)  # each stage halves the resolution
_DEEPENED_STAGES = (4, 3, 2, 4, 3)  # where each further layer goes
DEPTHS = (len(_STAGE_FILTERS), len(_STAGE_FILTERS) + len(_DEEPENED_STAGES))
_OUTPUT_LIMIT = 12


@dataclass(frozen=True)
class Shape:
    """Of a classifier."""

    depth: int = 7  # convolutions
    width: float = 1.0  # scales their filters
    activation: str = "relu"

    def __str__(self) -> str:
        return f"depth {self.depth}, width {self.width:g}, {self.activation}"


DEFAULT_SHAPE = Shape()


def _convolve(
    features: Any, filters: int, size: int = 3, stride: int = 1, activation: str = "relu", name: str | None = None
) -> Any:
    features = layers.Conv2D(filters, size, stride, padding="same", use_bias=False, name=name)(features)
    features = layers.BatchNormalization(momentum=0.95, name=name and f"{name}_norm")(features)
    return layers.Activation(activation)(features)


def _repack(features: Any, operation: Any, block: int) -> Any:
    """Trade resolution for channels or back. Unlike resizing layers, this fits any frame size after conversion."""
    channels = operation(tf.zeros((1, block, block, features.shape[-1])), block).shape[-1]
    return layers.Lambda(lambda tensor: operation(tensor, block), output_shape=(None, None, channels))(features)


def _merge_up(coarse: Any, fine: Any) -> Any:
    """Add coarse features to those of twice the resolution."""
    return layers.ReLU()(fine + _repack(layers.Conv2D(4 * fine.shape[-1], 1)(coarse), tf.nn.depth_to_space, 2))


def build_classifier(shape: Shape = DEFAULT_SHAPE) -> Any:
    features = thumbnail = keras.Input((*THUMBNAIL_SIZE[::-1], 2))
    extras = _DEEPENED_STAGES[: shape.depth - len(_STAGE_FILTERS)]
    for stage, usual_filters in enumerate(_STAGE_FILTERS):
        filters = 4 * round(usual_filters * shape.width / 4)
        for layer in range(1 + extras.count(stage)):
            size, stride = 3 + (stage == layer == 0), 1 + (layer == 0)
            features = _convolve(features, filters, size, stride, shape.activation, f"stage{stage}_{layer}")
    # A mark anywhere counts, which the maximum sees; crowding is a matter of the average.
    pooled = layers.Concatenate()([layers.GlobalMaxPooling2D()(features), layers.GlobalAveragePooling2D()(features)])
    return keras.Model(thumbnail, layers.Dense(len(CLASSES), name="classes")(pooled))


def inherit(parent: Any, shape: Shape) -> Any:
    """A classifier that starts as much like its parent as its shape allows.

    Layers of the same name take over the channels that both have. New channels start nearly silent, and new layers
    pass their input on.
    """
    child, parents = build_classifier(shape), {layer.name: layer.get_weights() for layer in parent.layers}
    for layer in child.layers:
        arrays = layer.get_weights()
        if isinstance(layer, layers.Conv2D | layers.Dense):
            arrays[0] *= 0.05
        if isinstance(layer, layers.Conv2D) and layer.name not in parents:
            arrays[0][1, 1] += np.eye(layer.filters)
        for own, given in zip(arrays, parents.get(layer.name, []), strict=False):
            if isinstance(layer, layers.Dense) and own.ndim == 2:  # its inputs are two pools side by side
                own, given = own.reshape(2, -1, len(CLASSES)), given.reshape(2, -1, len(CLASSES))
            shared = tuple(map(slice, np.minimum(own.shape, given.shape)))
            own[shared] = given[shared]
        layer.set_weights(arrays)
    return child


def build_finder() -> Any:
    flattened = keras.Input((None, None, 1))
    fine = _convolve(_convolve(_repack(flattened, tf.nn.space_to_depth, 4), 32, 2), 16, 1)
    middle = _convolve(_convolve(fine, 40, 3, 2), 40)
    coarse = _convolve(_convolve(_convolve(middle, 48, 3, 2), 48), 48)
    middle = _convolve(_merge_up(coarse, middle), 40)
    fine = _convolve(_merge_up(middle, fine), 24, 1)
    prior = keras.initializers.Constant([-4.0, *[0.0] * len(GAINS), -4.0])
    return keras.Model(flattened, layers.Conv2D(len(GAINS) + 2, 1, bias_initializer=prior)(fine))


def build_gauge() -> Any:
    features = patch = keras.Input((PATCH_PX, PATCH_PX, 3))
    for filters, size, stride in ((16, 4, 2), (24, 3, 2), (32, 3, 2), (48, 3, 2)):
        features = _convolve(features, filters, size, stride)
    features = _convolve(layers.Conv2D(64, 2, activation="relu")(features), 48, 1)
    return keras.Model(patch, layers.Conv2D(3, 1)(features))


def build_examiner() -> Any:
    """Each ray is read with its neighbours, and then again in the light of the whole ring."""

    def along_ring(features: Any, filters: int, rays: int = 1) -> Any:
        return layers.Conv2D(filters, (1, rays), activation="relu", kernel_initializer="he_normal")(features)

    ring = keras.Input((1, RAYS + 2 * OVERLAP, FEATURES))
    local = along_ring(along_ring(along_ring(ring, 64), 48, 3), 48, 3)
    pools = [pool((1, RAYS))(local) for pool in (layers.AveragePooling2D, layers.MaxPooling2D)]
    whole = along_ring(along_ring(layers.Concatenate()(pools), 128), 96)
    informed = layers.ReLU()(layers.Conv2D(64, 1)(local) + layers.Conv2D(64, 1)(whole))
    return keras.Model(ring, layers.Conv2D(WIDTH_DOUBT + 1, 1, kernel_initializer="zeros")(along_ring(informed, 32)))


def fix_first_layer(model: Any) -> None:
    """Round its weights as conversion will, and hold them there, so that further training makes up for the rounding.

    In the examiner, that rounding would otherwise move the edge of a large pit by a tenth of a pixel.
    """
    layer = next(each for each in model.layers if isinstance(each, layers.Conv2D))
    kernel, *others = layer.get_weights()
    steps = np.abs(kernel).max((0, 1, 2)) / 127
    layer.set_weights([np.round(kernel / steps) * steps, *others])
    layer.trainable = False


def to_int8(model: Any, examples: Image, at_once: int = 1) -> bytes:
    """Convert, calibrating on the examples. Outputs are clipped so that the 256 levels go where they matter."""
    source = keras.Input(examples.shape[1:], batch_size=at_once)
    clipped = keras.Model(source, keras.ops.clip(model(source), -_OUTPUT_LIMIT, _OUTPUT_LIMIT))
    calibration = as_input(examples)
    calibration[0].flat[:2] = as_input(np.array([0, 255], np.uint8))  # see `Network`
    converter = tf.lite.TFLiteConverter.from_keras_model(clipped)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    batches = np.resize(calibration, (max(len(examples) // at_once, 1), at_once, *examples.shape[1:]))
    converter.representative_dataset = lambda: ([batch] for batch in batches)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return bytes(converter.convert())
