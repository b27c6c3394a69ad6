"""Runs the eye network, which `tools/eye_network` trains on synthetic people."""

from pathlib import Path

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, GREY_DEVIATION, MEAN_GREY, Eyes
from ambient_gaze.eyes.reading import Reading

NETWORK_FILE = Path(__file__).with_name("eye_network.tflite")
# The network works on numbers near one; these take its inputs and outputs to and from their units.
ANGLE_RAD, BASIS_SCALE, FACING_SCALE, LOG_DEVIATION_OFFSET = 0.3, 0.1, 4.0, -2.5
UNREADABLE_LOGIT = 1.5  # above this, the network leaves an eye out
# Real eyes are read too low, and their vertical turns too small. Chosen on 79 strangers and on four people at desks.
REAL_OFFSET_RAD, REAL_GAIN = np.radians([0.0, 1.0]), np.array([1.0, 1.03])
# The network discounts the head's pitch, which is tracked with a different error in each face.
NOD_SHARE = np.array([0.0, 0.18])  # by this much; chosen on the rendered sample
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
        (outputs,), logits = self._network(self._input)
        outputs, (closure_logits, unreadable_logits) = outputs.astype(float), logits.T
        is_read = unreadable_logits < UNREADABLE_LOGIT
        return Reading(
            eyes,
            angles_rad=ANGLE_RAD * REAL_GAIN * outputs[:2] - REAL_OFFSET_RAD,
            deviation_rad=ANGLE_RAD * np.exp(outputs[2:4] + LOG_DEVIATION_OFFSET),
            closure=_closure_of_both(closure_logits, is_read),
            basis_rad=ANGLE_RAD * BASIS_SCALE * outputs[4:].reshape(2, -1),
            is_read=is_read,
            nod_rad=NOD_SHARE * eyes.facing,
        )


def _closure_of_both(logits: Array, is_read: Array) -> float:
    """A blink shuts both eyes, so one that is shut or covered by itself does not count. A covered eye reads as 0."""
    closures = 0.5 + 0.5 * np.tanh(logits / 2)
    if is_read.all():
        return float(min(closures.mean(), 2 * closures.min()))
    return float(closures[is_read].item() if is_read.any() else closures.max())
