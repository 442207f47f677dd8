"""The published method's classifier: two convolutions and two dense layers on 128×128 grey. Needs the train extra.

The source gives the kinds of layer; their sizes here are those of Keras's introductory example.
"""

import cv2
import keras
import numpy as np
from keras import layers

from pitwatch.vision.classifier import CLASSES


def published_network():
    return keras.Sequential(
        [
            keras.Input((128, 128, 1)),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(64, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(128, activation="relu"),
            layers.Dropout(0.5),
            layers.Dense(len(CLASSES)),
        ]
    )


def published_input(frame):
    return cv2.resize(frame, (128, 128), interpolation=cv2.INTER_AREA)[..., np.newaxis]
