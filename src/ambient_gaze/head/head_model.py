"""All that is known of heads in general: the file that `tools/build_face_model.py` writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.face_model import FaceModel
from ambient_gaze.head.sighting import LandmarkGauge, landmark_noise
from ambient_gaze.head.surface import Surface

MODEL_FILE = Path(__file__).with_name("face_model.npz")


@dataclass(frozen=True, eq=False)
class HeadModel:
    landmarks: FaceModel  # the network's points, where it perceives them
    features: FaceModel  # the thesis's ten points on the skin
    gauge: LandmarkGauge
    surface: Surface
    glimpse_whitening: Array  # (shapes, shapes): to deviations of one person's shape between pictures

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "HeadModel":
        numbers = arrays["landmark_numbers"]
        cores_m = arrays["landmark_core_m"], arrays["feature_core_m"]
        landmarks, features = (FaceModel(core_m.astype(float, order="C")) for core_m in cores_m)
        noise = landmark_noise(arrays["error_factors_m"].astype(float), arrays["own_errors_m"].astype(float))
        gauge = LandmarkGauge(numbers, landmarks.core_m[0, 0], arrays["bias_m"].astype(float), noise)
        surface = Surface.of_arrays(arrays["forward_m"], arrays["skin_moves_m"])
        return cls(landmarks, features, gauge, surface, arrays["glimpse_whitening"])


@cache
def shipped_model() -> HeadModel:
    with np.load(MODEL_FILE) as arrays:
        return HeadModel.of_arrays(arrays)
