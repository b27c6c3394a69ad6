"""Camera calibrations, from `camera_info` YAML files and `sensor_msgs/CameraInfo` messages."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.limits import check_image_size
from ambient_gaze.yaml_files import read_mapping

_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala_brandt")
_PINHOLE_MODELS = ("", "none", "plumb_bob", "rational_polynomial", "radtan", "brown_conrady")
_SHAPE_TOLERANCE = 0.01  # 1280x720 and 848x480 count as one shape
_SQUARE_TOLERANCE = 0.05  # the focal lengths of a calibration for square pixels differ by less
_RECTIFIED = re.compile(r"(?<![a-z])(rect|rectified|undistorted)(?![a-z])", re.IGNORECASE)


def is_rectified(image_topic: str) -> bool:
    """Such pictures have no distortion, and their lens is the calibration's projection matrix."""
    return bool(_RECTIFIED.search(image_topic))


def read_camera(path: str | Path, rectified: bool = False) -> Camera | None:
    """None for a file of zeros, which is how ROS marks an uncalibrated camera."""
    values = read_mapping(path)
    if missing := [name for name in ("image_width", "image_height", "camera_matrix") if name not in values]:
        raise InputError(f"{path} lacks {', '.join(missing)}; give a camera_info YAML as camera_calibration writes it")
    try:
        size_px = int(values["image_width"]), int(values["image_height"])
        matrix, distortion = _numbers(values["camera_matrix"]), _numbers(values.get("distortion_coefficients") or [])
        if rectified:
            return _rectified_camera(size_px, matrix, _numbers(values.get("projection_matrix") or []))
        return _camera(size_px, matrix, distortion, str(values.get("distortion_model") or ""))
    except (InputError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a usable calibration: {error}") from None


def camera_from_message(message: Any, rectified: bool = False) -> Camera | None:
    """From rclpy's or rosbags' CameraInfo, for the pictures as they are sent; None if it is uncalibrated."""
    size_px, matrix = (message.width, message.height), np.array(message.k, float)
    if rectified:
        camera = _rectified_camera(size_px, matrix, np.array(message.p, float))
    else:
        camera = _camera(size_px, matrix, np.array(message.d, float), message.distortion_model)
    if camera is None:
        return None
    roi = message.roi  # it is in the sensor's pixels, so it comes before the binning (REP-104)
    if roi.width and roi.height:
        shift = np.array([[0, 0, roi.x_offset], [0, 0, roi.y_offset], [0, 0, 0]])
        camera = replace(camera, width_px=roi.width, height_px=roi.height, matrix=camera.matrix - shift)
    binned_px = camera.width_px // max(message.binning_x, 1), camera.height_px // max(message.binning_y, 1)
    return _stretched(camera, max(binned_px[0], 1), max(binned_px[1], 1))


def camera_fields(camera: Camera) -> dict[str, Any]:
    """The fields of a CameraInfo message."""
    pinhole_model = "rational_polynomial" if len(camera.distortion) > 5 else "plumb_bob"
    return {
        "width": camera.width_px,
        "height": camera.height_px,
        "distortion_model": "equidistant" if camera.equidistant else pinhole_model,
        "d": camera.distortion.astype(float),
        "k": camera.matrix.astype(float).ravel(),
        "r": np.eye(3).ravel(),
        "p": np.c_[camera.matrix, np.zeros(3)].ravel(),
    }


def shows_same_view(camera: Camera, width_px: int, height_px: int) -> bool:
    """Whether pictures of this size are the calibrated ones resized: evenly, or so that their pixels became square."""
    widening = width_px * camera.height_px / (height_px * camera.width_px)
    if abs(widening - 1) <= _SHAPE_TOLERANCE:
        return True
    return not _has_square_pixels(camera) and _has_square_pixels(_stretched(camera, width_px, height_px))


def fit_camera(camera: Camera, width_px: int, height_px: int) -> Camera:
    """The camera at another resolution. For another view, webcams keep that of the height and crop the sides."""
    if shows_same_view(camera, width_px, height_px):
        return _stretched(camera, width_px, height_px)
    return _resized(camera, width_px, height_px, scale_x=height_px / camera.height_px)


def with_square_pixels(camera: Camera) -> Camera:
    """The networks know faces in their true proportions only."""
    if _has_square_pixels(camera):
        return camera
    pixel_aspect = camera.matrix[1, 1] / camera.matrix[0, 0]
    return _stretched(camera, *square_pixel_size(camera.width_px, camera.height_px, pixel_aspect))


def square_pixel_size(width_px: int, height_px: int, pixel_aspect: float) -> tuple[int, int]:
    """For pixels whose width over their height is `pixel_aspect`. The picture only grows, so that it loses nothing."""
    size_px = round(width_px * max(pixel_aspect, 1)), round(height_px * max(1 / pixel_aspect, 1))
    check_image_size(*size_px)
    return size_px


def _has_square_pixels(camera: Camera) -> bool:
    return bool(abs(camera.matrix[0, 0] / camera.matrix[1, 1] - 1) <= _SQUARE_TOLERANCE)


def _stretched(camera: Camera, width_px: int, height_px: int) -> Camera:
    return _resized(camera, width_px, height_px, scale_x=width_px / camera.width_px)


def _resized(camera: Camera, width_px: int, height_px: int, scale_x: float) -> Camera:
    """The middle stays the middle, and the view from top to bottom stays the same."""
    if (width_px, height_px) == (camera.width_px, camera.height_px):
        return camera
    scale_y = height_px / camera.height_px
    shift_x = (width_px - 1 - scale_x * (camera.width_px - 1)) / 2
    resize = np.array([[scale_x, 0, shift_x], [0, scale_y, (scale_y - 1) / 2], [0, 0, 1]])
    return replace(camera, width_px=width_px, height_px=height_px, matrix=resize @ camera.matrix)


def _rectified_camera(size_px: tuple[int, int], matrix: Array, projection: Array) -> Camera | None:
    if projection.any() and projection.size != 12:
        raise InputError(f"the projection matrix has {projection.size} numbers, not 12")
    return _camera(size_px, projection.reshape(3, 4)[:, :3] if projection.any() else matrix, np.zeros(5), "")


def _numbers(entry: Any) -> Array:
    return np.array(entry.get("data") or [] if isinstance(entry, dict) else entry, float).ravel()


def _camera(size_px: tuple[int, int], matrix: Array, distortion: Array, model: str) -> Camera | None:
    if matrix.size != 9:
        raise InputError(f"the camera matrix has {matrix.size} numbers, not 9")
    if not matrix.any():
        return None
    matrix, model = matrix.reshape(3, 3), model.strip().lower()
    if not (np.isfinite(matrix).all() and np.isfinite(distortion).all()):
        raise InputError("the camera's calibration holds a value that is not a number")
    if min(size_px) <= 0 or min(matrix[0, 0], matrix[1, 1]) <= 1 or not np.allclose(matrix[2], (0, 0, 1)):
        raise InputError("the camera needs a size and a matrix [fx, 0, cx, 0, fy, cy, 0, 0, 1], both in pixels")
    if model in _FISHEYE_MODELS:
        if distortion.size < 4 or distortion[4:].any():
            raise InputError(f"the {model} model takes 4 distortion coefficients, not {distortion.size}")
        return Camera(*size_px, matrix, distortion[:4], equidistant=True)
    if not distortion.any():
        return Camera(*size_px, matrix)
    if model not in _PINHOLE_MODELS:
        raise InputError(f"distortion model {model!r} is not one of plumb_bob, rational_polynomial and equidistant")
    if distortion.size not in (4, 5, 8, 12, 14):
        raise InputError(f"there are {distortion.size} distortion coefficients, not 4, 5, 8, 12 or 14")
    return Camera(*size_px, matrix, np.pad(distortion, (0, max(0, 5 - distortion.size))))
