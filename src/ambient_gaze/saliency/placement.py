"""Where a picture stands on the screen: putting it there, and finding it again."""

import re
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import map_shape
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.saliency.gbvs import shrink

SCREEN_IMAGE_SIDE_PX = 640  # enough for the smallest faces that the face channel finds
NOISE_LEVELS = 8  # what compression does to a plain or unchanged area of a thumbnail
_LEAST_AREA, _LEAST_FILL = 0.04, 0.8


class Box(NamedTuple):
    """In shares of the screen's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def of(self, image: Array) -> Array:
        """A view of this part of a screen's image; at least one pixel."""
        height, width = image.shape[:2]
        left, top = min(round(self.left * width), width - 1), min(round(self.top * height), height - 1)
        return image[top : max(round(self.bottom * height), top + 1), left : max(round(self.right * width), left + 1)]


WHOLE_SCREEN = Box(0, 0, 1, 1)


def window_box(geometry: str, screen: Screen) -> Box:
    """`geometry` is WIDTHxHEIGHT+LEFT+TOP in pixels, or empty for the whole screen."""
    if not geometry:
        return WHOLE_SCREEN
    width, height, left, top = map(int, re.split("[x+]", geometry))
    if left + width > screen.width_px or top + height > screen.height_px:
        raise InputError(f"stimulus_window {geometry} reaches off the {screen.width_px}x{screen.height_px} screen")
    return Box(*np.array([left, top, left + width, top + height]) / np.tile(screen.size_px, 2))


def place(picture: Array, screen: Screen, window: Box, side_px: int) -> Array:
    """The screen, `side_px` long, as a player fills it: the picture centred in the window, unstretched, on black."""
    canvas = np.zeros((*map_shape((screen.height_px, screen.width_px), side_px), 3), np.uint8)
    room = window.of(canvas)
    room_px, picture_px = np.array(room.shape[:2]), np.array(picture.shape[:2])
    rows, columns = np.maximum(np.rint(picture_px * (room_px / picture_px).min()), 1).astype(int)
    top, left = (room_px - (rows, columns)) // 2
    room[top : top + rows, left : left + columns] = np.atleast_3d(shrink(picture, columns, rows))
    return canvas


def find_picture(thumbnail: Array) -> Box:
    """The picture within plain bars or on a plain desktop, whose edges would else pass for its most salient part."""
    height, width = thumbnail.shape[:2]
    x, y, inner = 0, 0, thumbnail
    for _ in range(2):  # a video's own bars may stand within the player's
        left, top, right, bottom = max((_margins(inner, inner[corner, corner]) for corner in (0, -1)), key=sum)
        rest = inner[top : inner.shape[0] - bottom, left : inner.shape[1] - right]
        if rest.size < _LEAST_AREA * thumbnail.size or is_plain(rest):
            break
        x, y, inner = x + left, y + top, rest
    return Box(x / width, y / height, (x + inner.shape[1]) / width, (y + inner.shape[0]) / height)


def difference(first: Array, second: Array) -> Array:
    """At each pixel, in the colour that differs most."""
    return reduce(np.maximum, cv2.split(cv2.absdiff(first, second)))


def is_plain(image: Array) -> bool:
    return not image.size or max(int(np.ptp(channel)) for channel in cv2.split(image)) <= NOISE_LEVELS


def _margins(image: Array, colour: Array) -> list[int]:
    """The lines of this colour on the left, top, right and bottom, where they end at a solid rectangle's sharp edge."""
    levels = difference(image, np.tile(colour, (*image.shape[:2], 1)))
    differs = (levels > NOISE_LEVELS).view(np.uint8)
    x, y, columns, rows = cv2.boundingRect(differs)
    if min(rows, columns) < 3 or cv2.countNonZero(differs) < _LEAST_FILL * rows * columns:
        return [0, 0, 0, 0]
    # The first line beside a bar is a blend of the two, so it goes with the bar and the second is judged.
    inside = levels[y : y + rows, x : x + columns] > 2 * NOISE_LEVELS
    edges = inside[:, 1], inside[1], inside[:, -2], inside[-2]
    bars = x, y, image.shape[1] - x - columns, image.shape[0] - y - rows
    return [bar + 1 if bar and edge.mean() > 0.5 else 0 for bar, edge in zip(bars, edges, strict=True)]
