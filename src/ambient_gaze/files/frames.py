"""From a picture as the camera gave it to an upright, unmirrored frame of square pixels, with its calibration."""

import logging
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.files.camera_info import fit_camera, shows_same_view, with_square_pixels
from ambient_gaze.files.settings import PictureSettings
from ambient_gaze.geometry.camera import TYPICAL_DIAGONAL_FOV_DEG, Camera, Frame
from ambient_gaze.limits import check_image_size

logger = logging.getLogger(__name__)
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class FrameMaker:
    """Set `calibration` whenever it changes. It describes the pictures as they come, before they are set upright."""

    def __init__(
        self,
        settings: PictureSettings,
        calibration: Camera | None = None,
        live: bool = False,
        warn: Callable[[str], object] = logger.warning,
    ) -> None:
        """A calibration of another shape than the pictures is refused, but a `live` stream goes on with a warning."""
        self.calibration = calibration
        self._settings, self._live, self._warn = settings, live, warn
        self._fitted: tuple[Camera | None, tuple[int, ...], Camera] | None = None
        self._stretch_to_px: tuple[int, int] | None = None  # for a camera whose pixels are not square
        self._warned: set[str] = set()

    @property
    def alters_pictures(self) -> bool:
        """Whether the last frame's picture differs from the one given."""
        return self._stretch_to_px is not None or self._settings.mirrored or self._settings.rotation_deg != 0

    def frame(self, stamp_ns: int, image: Array) -> Frame:
        if self._fitted is None or self._fitted[:2] != (self.calibration, image.shape[:2]):
            as_given = self._fit(image.shape[1], image.shape[0])
            camera = with_square_pixels(as_given)
            self._stretch_to_px = None if camera is as_given else (camera.width_px, camera.height_px)
            self._fitted = self.calibration, image.shape[:2], self._upright(camera)
        if self._stretch_to_px:
            image = cv2.resize(image, self._stretch_to_px)
        if self._settings.rotation_deg:
            image = cv2.rotate(image, _TURNS[self._settings.rotation_deg])
        return Frame(stamp_ns, cv2.flip(image, 1) if self._settings.mirrored else image, self._fitted[2])

    def _fit(self, width_px: int, height_px: int) -> Camera:
        check_image_size(width_px, height_px)
        camera, stated_view_deg = self.calibration, self._settings.field_of_view_deg
        if stated_view_deg and (camera is None or camera.is_assumed):
            return Camera.typical(width_px, height_px, stated_view_deg)
        if camera is None:
            self._warn_once(
                f"no camera calibration: assuming a typical webcam ({TYPICAL_DIAGONAL_FOV_DEG:.0f}° diagonal view); "
                "field_of_view_deg or a camera_info file gives truer distances and angles"
            )
            return Camera.typical(width_px, height_px)
        if stated_view_deg:
            self._warn_once("field_of_view_deg is not used, since the camera has a calibration")
        if not shows_same_view(camera, width_px, height_px):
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
        if message not in self._warned:
            self._warn(message)
        self._warned.add(message)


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
