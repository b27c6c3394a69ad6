"""The 468 landmarks of MediaPipe's face mesh (Kartynnik et al. 2019)."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.detector import Detection
from ambient_gaze.head.sampling import cut_square, network_input, square_to_image
from ambient_gaze.models import ModelSettings, Network, model_path

# The thesis's ten points: the corners of the eyes and of the mouth, the nostrils, the inner ends of the brows.
FEATURE_LANDMARKS = np.array([33, 133, 362, 263, 61, 291, 75, 305, 55, 285])
_OUTER_EYE_CORNERS = [33, 263]
MARGIN = 1.5  # the network was trained on squares this many times the size of the face
SQUARE_PX = 192


@dataclass(frozen=True, eq=False)
class Region:
    """The square of an image that the network is shown."""

    centre_px: Array
    side_px: float
    roll_rad: float

    @classmethod
    def of_detection(cls, detection: Detection) -> "Region":
        return cls(detection.centre_px, MARGIN * detection.size_px, _slope_rad(*detection.eyes_px))

    @classmethod
    def of_landmarks(cls, points_px: Array) -> "Region":
        roll_rad = _slope_rad(*points_px[_OUTER_EYE_CORNERS])
        cos, sin = np.cos(roll_rad), np.sin(roll_rad)
        to_upright = np.array([[cos, sin], [-sin, cos]])
        upright = to_upright @ points_px.T
        low, high = upright.min(1), upright.max(1)
        return cls((low + high) / 2 @ to_upright, MARGIN * float((high - low).max()), roll_rad)


@dataclass(frozen=True, eq=False)
class Landmarks:
    points_px: Array  # (468, 2)
    depths_px: Array  # (468,): away from the camera, about the middle of the head
    presence: float  # the logit of there being a face


class Landmarker:
    def __init__(self, settings: ModelSettings) -> None:
        self._network = Network(model_path("face_landmark", settings))

    def locate(self, image: Array, region: Region) -> Landmarks:
        to_image = square_to_image(region.centre_px, region.side_px, region.roll_rad, SQUARE_PX)
        mesh, presence = self._network(network_input(cut_square(image, to_image, SQUARE_PX), low=0))
        mesh = mesh.reshape(-1, 3).astype(float)
        points_px = (mesh[:, :2] - 0.5) @ to_image[:, :2].T + to_image[:, 2]
        return Landmarks(points_px, mesh[:, 2] * (region.side_px / SQUARE_PX), presence.item())


def _slope_rad(start_px: Array, end_px: Array) -> float:
    return float(np.arctan2(end_px[1] - start_px[1], end_px[0] - start_px[0]))
