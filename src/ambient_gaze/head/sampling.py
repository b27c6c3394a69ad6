"""Cutting a square out of an image at a cost that does not grow with the image."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array


def square_to_image(centre_px: Array, side_px: float, roll_rad: float, size: int) -> Array:
    """The (2, 3) map from the pixels of a square of `size` to the image's."""
    step = side_px / size
    cos, sin, middle = step * np.cos(roll_rad), step * np.sin(roll_rad), (size - 1) / 2
    x, y = centre_px
    return np.array([[cos, -sin, x - (cos - sin) * middle], [sin, cos, y - (sin + cos) * middle]])


def cut_square(image: Array, to_image: Array, size: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    return cv2.warpAffine(
        image, to_image, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border
    )


def network_input(square: Array, low: float) -> Array:
    """A batch of one RGB picture, with levels from `low` to 1, from a BGR or grey one."""
    rgb = cv2.cvtColor(square, cv2.COLOR_BGR2RGB if square.ndim == 3 else cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(rgb, (1 - low) / 255, rgb, 0, low, dtype=cv2.CV_32F)[None]
