"""The head stage: frames in, poses out."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.head.detector import FaceDetector
from ambient_gaze.head.landmarks import Landmarker, Landmarks, Region
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.state import Head


class HeadTracker:
    """A rigid fit of the shape that the landmark network gave in the first frames."""

    def __init__(self, settings: HeadSettings, live: bool = False) -> None:
        self.frozen = False
        self._detectors = FaceDetector(settings), FaceDetector(settings, full_range=True)
        self._landmarker = Landmarker(settings)
        self.reset()

    def track(self, frame: Frame) -> Head | None:
        seen = self._landmarker.locate(frame.image, self._region) if self._region else None
        if seen is None or seen.presence < 0:
            self._region = None
            faces = self._detectors[0].detect(frame.image) or self._detectors[1].detect(frame.image)
            if not faces:
                return None
            seen = self._landmarker.locate(frame.image, Region.of_detection(faces[0]))
            seen = self._landmarker.locate(frame.image, Region.of_landmarks(seen.points_px))
            if seen.presence < 0:
                return None
        self._region = Region.of_landmarks(seen.points_px)
        if self._shape is None:
            self._shape = _shape_m(seen)
        rays = frame.camera.normalise(seen.points_px)
        _, turn, shift = cv2.solvePnP(
            self._shape[::3].copy(), rays[::3].copy(), np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP
        )
        pose = Pose(cv2.Rodrigues(turn)[0], shift.ravel())
        covariance = np.diag([0.002, 0.002, 0.02, 0.03, 0.03, 0.01]) ** 2
        return Head(frame.stamp_ns, pose, covariance, seen.points_px, np.zeros(0))

    def finish(self) -> None:
        """Wait for the fit of the face's shape that is under way."""

    def reset(self) -> None:
        """Forget every face."""
        self._region: Region | None = None
        self._shape: Array | None = None

    def state(self) -> dict[str, Array]:
        """What has been learned of the owner's face."""
        return {} if self._shape is None else {"shape": self._shape.ravel()}

    def restore(self, state: dict[str, Array]) -> None:
        self._shape = state["shape"].reshape(-1, 3) if "shape" in state else None


def _shape_m(seen: Landmarks) -> Array:
    points = np.c_[seen.points_px, seen.depths_px]
    right, left = points[[33, 133]].mean(0), points[[263, 362]].mean(0)
    y = unit(left - right)
    x = unit(np.cross(y, points[10] - points[152]))
    shape = (points - (left + right) / 2) @ np.c_[x, y, np.cross(x, y)] * 0.063 / np.linalg.norm(left - right)
    return shape + np.array([0.007, 0, 0])
