"""Runs the eye network, which `tools/eye_network` trains on rendered people."""

import math
from pathlib import Path

import cv2
import numpy as np

from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, GREY_DEVIATION, MEAN_GREY, Eyes
from ambient_gaze.eyes.reading import Reading

NETWORK_FILE = Path(__file__).with_name("eye_network.tflite")
# The network works on numbers near one; these take its inputs and outputs to and from their units.
ANGLE_RAD, BASIS_SCALE, FACING_SCALE, LOG_DEVIATION_OFFSET = 0.3, 0.1, 4.0, -2.5
_STANDARD_GREY = ((np.arange(256) - MEAN_GREY) / GREY_DEVIATION).astype(np.float32)


class EyeNetwork:
    def __init__(self, path: Path = NETWORK_FILE) -> None:
        from ambient_gaze.models import Network  # training uses this module's constants with no LiteRT installed

        self._network = Network(path)
        self._input = np.zeros(self._network.input_shape, np.float32)
        self._eyes = self._input[0, :-2].reshape(2, EYE_HEIGHT_PX, EYE_WIDTH_PX)

    def read(self, eyes: Eyes) -> Reading:
        grey = cv2.LUT(eyes.image, _STANDARD_GREY)
        self._eyes[0], self._eyes[1] = grey[:, :EYE_WIDTH_PX], grey[:, : EYE_WIDTH_PX - 1 : -1]
        self._input[0, -2:] = FACING_SCALE * eyes.facing
        (outputs,), (features,) = self._network(self._input)
        outputs = outputs.astype(float)
        return Reading(
            eyes,
            angles_rad=ANGLE_RAD * outputs[:2],
            deviation_rad=ANGLE_RAD * np.exp(outputs[2:4] + LOG_DEVIATION_OFFSET),
            closure=0.5 + 0.5 * math.tanh(outputs[4] / 2),
            features=features,
            basis_rad=ANGLE_RAD * BASIS_SCALE * outputs[5:].reshape(2, -1),
        )
