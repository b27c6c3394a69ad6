"""A calibrated camera, and the frames that it takes."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ambient_gaze.arrays import Array

TYPICAL_DIAGONAL_FOV_DEG = 68.0
_NO_MOTION = np.zeros(3)
_UNDISTORT_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics as in `sensor_msgs/CameraInfo`. Pixel centres lie on whole numbers."""

    width_px: int
    height_px: int
    matrix: Array  # (3, 3)
    distortion: Array = field(default_factory=lambda: np.zeros(5))  # OpenCV's order
    equidistant: bool = False

    @classmethod
    def typical(cls, width_px: int, height_px: int, diagonal_fov_deg: float = TYPICAL_DIAGONAL_FOV_DEG) -> "Camera":
        """A webcam about which only the picture's size is known, and perhaps its field of view."""
        focal_px = np.hypot(width_px, height_px) / 2 / np.tan(np.radians(diagonal_fov_deg) / 2)
        matrix = [[focal_px, 0, (width_px - 1) / 2], [0, focal_px, (height_px - 1) / 2], [0, 0, 1]]
        return cls(width_px, height_px, np.array(matrix))

    @property
    def focal_px(self) -> float:
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    @property
    def is_pinhole(self) -> bool:
        return not (self.equidistant or self.distortion.any())

    @cached_property
    def is_assumed(self) -> bool:
        """Nothing was known of it, so it is the typical webcam."""
        return self.is_pinhole and np.allclose(self.matrix, Camera.typical(self.width_px, self.height_px).matrix)

    def project(self, points_m: Array) -> Array:
        """Pixels (..., 2) of points (..., 3) in the optical frame."""
        if self.is_pinhole:
            return points_m[..., :2] / points_m[..., 2:] * self.matrix.diagonal()[:2] + self.matrix[:2, 2]
        project = cv2.fisheye.projectPoints if self.equidistant else cv2.projectPoints
        points = np.ascontiguousarray(points_m, float).reshape(-1, 1, 3)
        return project(points, _NO_MOTION, _NO_MOTION, self.matrix, self.distortion)[0].reshape(*points_m.shape[:-1], 2)

    def normalise(self, pixels: Array) -> Array:
        """(x/z, y/z) of the rays through pixels (..., 2)."""
        if not self.is_pinhole:
            points = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
            if self.equidistant:
                return cv2.fisheye.undistortPoints(points, self.matrix, self.distortion).reshape(pixels.shape)
            # Of the functions that take a criterion, only this one has the same name in OpenCV 4 and 5.
            points = cv2.undistortImagePoints(points, self.matrix, self.distortion, None, _UNDISTORT_CRITERIA)
            pixels = points.reshape(pixels.shape)
        return (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]


@dataclass(frozen=True, eq=False)
class Frame:
    stamp_ns: int
    image: Array  # uint8: (height, width, 3) BGR, or (height, width) grey
    camera: Camera
