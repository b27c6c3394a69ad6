"""Camera calibrations, from `camera_info` YAML files and `sensor_msgs/CameraInfo` messages."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.recordings.yaml_files import read_mapping

_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala_brandt")
_PINHOLE_MODELS = ("", "none", "plumb_bob", "rational_polynomial", "radtan", "brown_conrady")
_SHAPE_TOLERANCE = 0.01  # 1280x720 and 848x480 count as one shape


def read_camera(path: str | Path) -> Camera | None:
    """None for a file of zeros, which is how ROS marks an uncalibrated camera."""
    values = read_mapping(path)
    if missing := [name for name in ("image_width", "image_height", "camera_matrix") if name not in values]:
        raise InputError(f"{path} lacks {', '.join(missing)}; give a camera_info YAML as camera_calibration writes it")
    try:
        size_px = int(values["image_width"]), int(values["image_height"])
        matrix, distortion = _numbers(values["camera_matrix"]), _numbers(values.get("distortion_coefficients") or [])
        return _camera(size_px, matrix, distortion, str(values.get("distortion_model") or ""))
    except (InputError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a usable calibration: {error}") from None


def camera_from_message(message: Any, rectified: bool = False) -> Camera | None:
    """From rclpy's or rosbags' CameraInfo; None if it is uncalibrated. `rectified` is for `image_rect` topics."""
    matrix, distortion, model = np.array(message.k, float), np.array(message.d, float), message.distortion_model
    if rectified and np.any(message.p):
        matrix, distortion, model = np.array(message.p, float).reshape(3, 4)[:, :3], np.zeros(5), ""
    camera = _camera((message.width, message.height), matrix, distortion, model)
    roi = message.roi
    if camera is None or not (roi.width and roi.height):
        return camera
    shift = np.array([[0, 0, roi.x_offset], [0, 0, roi.y_offset], [0, 0, 0]])
    return replace(camera, width_px=roi.width, height_px=roi.height, matrix=camera.matrix - shift)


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


def same_shape(camera: Camera, width_px: int, height_px: int) -> bool:
    return abs(width_px * camera.height_px / (height_px * camera.width_px) - 1) <= _SHAPE_TOLERANCE


def fit_camera(camera: Camera, width_px: int, height_px: int) -> Camera:
    """The camera at another resolution. For another shape, webcams keep the height's view and crop the sides."""
    if (width_px, height_px) == (camera.width_px, camera.height_px):
        return camera
    scale_y = height_px / camera.height_px
    scale_x = width_px / camera.width_px if same_shape(camera, width_px, height_px) else scale_y
    shift_x = (width_px - 1 - scale_x * (camera.width_px - 1)) / 2
    resize = np.array([[scale_x, 0, shift_x], [0, scale_y, (scale_y - 1) / 2], [0, 0, 1]])
    return replace(camera, width_px=width_px, height_px=height_px, matrix=resize @ camera.matrix)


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
