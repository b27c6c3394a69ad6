"""Reads gaze angles from a pair of eye crops."""

import cv2
import numpy as np

from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading


class EyeNetwork:
    def read(self, eyes: Eyes) -> Reading:
        both = (eyes.image[:, :64].astype(np.float32) + eyes.image[:, 64:])[14:34, 16:48]
        dark = np.maximum(np.percentile(both, 25) - both, 0) + 1e-6
        moments = cv2.moments(dark)
        angles = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] - [15.5, 9.5]) / 14
        features = cv2.resize(both, (8, 4), interpolation=cv2.INTER_AREA).ravel() / 72 - 3
        return Reading(eyes, angles, np.full(2, 0.05), 0.0, features)
