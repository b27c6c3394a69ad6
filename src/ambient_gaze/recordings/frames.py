"""From a picture as the camera gave it to an upright, unmirrored frame with a calibration that fits it."""

import logging
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.camera import TYPICAL_DIAGONAL_FOV_DEG, Camera, Frame
from ambient_gaze.recordings.camera_info import fit_camera, same_shape
from ambient_gaze.recordings.limits import check_image_size
from ambient_gaze.recordings.settings import OrientationSettings

logger = logging.getLogger(__name__)
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def turn_image(image: Array, clockwise_deg: int) -> Array:
    return cv2.rotate(image, _TURNS[clockwise_deg]) if clockwise_deg in _TURNS else image


class FrameMaker:
    """Set `calibration` whenever it changes. It describes the pictures as they come, before they are set upright."""

    def __init__(
        self,
        settings: OrientationSettings,
        calibration: Camera | None = None,
        live: bool = False,
        warn: Callable[[str], object] = logger.warning,
    ) -> None:
        """A calibration of another shape than the pictures is refused, but a `live` stream goes on with a warning."""
        self.calibration = calibration
        self._settings, self._live, self._warn = settings, live, warn
        self._fitted: tuple[Camera | None, tuple[int, ...], Camera] | None = None
        self._warned = ""

    def frame(self, stamp_ns: int, image: Array) -> Frame:
        if self._fitted is None or self._fitted[:2] != (self.calibration, image.shape[:2]):
            self._fitted = self.calibration, image.shape[:2], self._upright(self._fit(image.shape[1], image.shape[0]))
        image = turn_image(image, self._settings.rotation_deg)
        return Frame(stamp_ns, cv2.flip(image, 1) if self._settings.mirrored else image, self._fitted[2])

    def _fit(self, width_px: int, height_px: int) -> Camera:
        check_image_size(width_px, height_px)
        if (camera := self.calibration) is None:
            self._warn_once(
                f"no camera calibration: assuming a typical webcam ({TYPICAL_DIAGONAL_FOV_DEG:.0f}° diagonal view); "
                "a camera_info file gives truer distances"
            )
            return Camera.typical(width_px, height_px)
        if not same_shape(camera, width_px, height_px):
            clash = f"the calibration is for {camera.width_px}x{camera.height_px}, but the pictures have another shape"
            clash += f" ({width_px}x{height_px})"
            if not self._live:
                raise InputError(f"{clash} and the crop is unknown; calibrate at this size, or pass --camera-info none")
            self._warn_once(f"{clash}: assuming the same view from top to bottom; calibrate at this size")
        return fit_camera(camera, width_px, height_px)

    def _upright(self, camera: Camera) -> Camera:
        for _ in range(self._settings.rotation_deg // 90):
            camera = _mirror(_transpose(camera))
        return _mirror(camera) if self._settings.mirrored else camera

    def _warn_once(self, message: str) -> None:
        if message != self._warned:
            self._warn(message)
        self._warned = message


def _mirror(camera: Camera) -> Camera:
    matrix, distortion = camera.matrix.astype(float), camera.distortion.astype(float)
    matrix[0, 2] = camera.width_px - 1 - matrix[0, 2]
    if not camera.equidistant:
        distortion[[index for index in (3, 8, 9, 13) if index < len(distortion)]] *= -1  # p2, s1, s2 and τy act along x
    return replace(camera, matrix=matrix, distortion=distortion)


def _transpose(camera: Camera) -> Camera:
    swap, distortion = [1, 0, 2], camera.distortion
    if not camera.equidistant:
        count = len(distortion)
        distortion = (
            distortion[[0, 1, 3, 2, 4, 5, 6, 7, 10, 11, 8, 9, 13, 12][:count]] * np.r_[[1] * 12, -1, -1][:count]
        )
    return Camera(camera.height_px, camera.width_px, camera.matrix[swap][:, swap], distortion, camera.equidistant)
