"""Allowing for the unknown lens of a camera that has no calibration.

Such a camera is taken for a typical webcam. If its lens is in truth longer, faces seem too near and too far off the
axis, and a head that moves sideways seems to turn the other way. The landmarks show too little perspective to measure
the lens by, so this is an assumption: people seldom stay as near to a camera as half a metre.
"""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import Pose, unit

_SEEMING_M, _LIKELY_M = (0.46, 0.56), (0.8, 0.56)  # from a face's usual distance as it seems, to the likely one
_FOCAL_DEVIATION = 0.25  # of the logarithm of an unknown focal length
_LIDS_M = np.array([0.01, 0.0, 0.0])


class Lens:
    def __init__(self) -> None:
        self._camera: Camera | None = None
        self._assumed = False
        self._usual_m, self._count = 0.0, 0

    def allow_for(self, camera: Camera, pose: Pose, covariance: Array) -> tuple[Pose, Array]:
        """The pose and its covariance; unchanged for a calibrated camera.

        The eyes stay where the assumed camera sees them, since the later stages crop them with it.
        """
        if camera is not self._camera:
            typical = Camera.typical(camera.width_px, camera.height_px)
            self._camera, self._assumed = camera, camera.is_pinhole and np.allclose(camera.matrix, typical.matrix)
        if not self._assumed:
            return pose, covariance
        x, y, z = lids_m = pose.apply(_LIDS_M)
        self._count += 1
        self._usual_m += (z - self._usual_m) / self._count
        zoom = max(float(np.interp(self._usual_m, _SEEMING_M, _LIKELY_M)) / self._usual_m, 1.0)
        rotation = cv2.Rodrigues(np.cross(unit(lids_m), unit(lids_m * (1, 1, zoom))))[0] @ pose.rotation
        by_focal = _FOCAL_DEVIATION * np.array([0, 0, z, y / z, -x / z, 0])
        return Pose(rotation, lids_m - rotation @ _LIDS_M), covariance + np.outer(by_focal, by_focal)
