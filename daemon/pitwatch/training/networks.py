"""The two networks, and their conversion to full int8."""

import contextlib
import io
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from pitwatch.records import Image
from pitwatch.vision.classifier import CLASSES, THUMBNAIL_SIZE
from pitwatch.vision.finder import GAINS
from pitwatch.vision.network import as_input


def _convolve(features: Any, filters: int, size: int = 3, stride: int = 1) -> Any:
    features = layers.Conv2D(filters, size, stride, padding="same", use_bias=False)(features)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(features))


def _repack(features: Any, operation: Any, block: int) -> Any:
    """Trade resolution for channels or back. Unlike resizing layers, this fits any frame size after conversion."""
    channels = operation(tf.zeros((1, block, block, features.shape[-1])), block).shape[-1]
    return layers.Lambda(lambda tensor: operation(tensor, block), output_shape=(None, None, channels))(features)


def _merge_up(coarse: Any, fine: Any) -> Any:
    """Add coarse features to those of twice the resolution."""
    return layers.ReLU()(fine + _repack(layers.Conv2D(4 * fine.shape[-1], 1)(coarse), tf.nn.depth_to_space, 2))


def build_classifier() -> Any:
    features = thumbnail = keras.Input((*THUMBNAIL_SIZE[::-1], 2))
    for filters, size, stride in ((12, 4, 2), (24, 3, 2), (32, 3, 2), (48, 3, 2), (48, 3, 1), (64, 3, 2), (64, 3, 1)):
        features = _convolve(features, filters, size, stride)
    # A mark anywhere counts, which the maximum sees; crowding is a matter of the average.
    pooled = layers.Concatenate()([layers.GlobalMaxPooling2D()(features), layers.GlobalAveragePooling2D()(features)])
    return keras.Model(thumbnail, layers.Dense(len(CLASSES))(pooled))


def build_finder() -> Any:
    flattened = keras.Input((None, None, 1))
    fine = _convolve(_convolve(_repack(flattened, tf.nn.space_to_depth, 4), 32, 2), 16, 1)
    middle = _convolve(_convolve(fine, 40, 3, 2), 40)
    coarse = _convolve(_convolve(_convolve(middle, 48, 3, 2), 48), 48)
    middle = _convolve(_merge_up(coarse, middle), 40)
    fine = _convolve(_merge_up(middle, fine), 24, 1)
    prior = keras.initializers.Constant([-4.0] + [0.0] * len(GAINS))
    return keras.Model(flattened, layers.Conv2D(1 + len(GAINS), 1, bias_initializer=prior)(fine))


def to_int8(model: Any, examples: Image, output_limit: float) -> bytes:
    """Convert, calibrating on the examples. Outputs are clipped so that the 256 levels go where they matter."""
    source = keras.Input(examples.shape[1:], batch_size=1)
    clipped = keras.Model(source, keras.ops.clip(model(source), -output_limit, output_limit))
    calibration = as_input(examples)
    calibration[0].flat[:2] = as_input(np.array([0, 255], np.uint8))  # see `Network`
    converter = tf.lite.TFLiteConverter.from_keras_model(clipped)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([example[None]] for example in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())
