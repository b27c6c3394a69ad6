"""Two ways to make one map of the screen from a picture's low-level saliency and its faces."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import MAP_SIDE, map_shape
from ambient_gaze.head.detector import Detection
from ambient_gaze.saliency.enclosure import enclosure_map
from ambient_gaze.saliency.faces import gaussians
from ambient_gaze.saliency.gbvs import unit_range
from ambient_gaze.saliency.placement import Box

SHARP_MAP_SIDE = 2 * MAP_SIDE
_FACE_CELLS = 1.0  # the thesis's fixed deviation
_SMALL_FACE = 1 / 25  # of the picture's width: the eyes of a smaller face are not told apart
_FACE_SPREAD, _LEAST_FACE_CELLS = 0.25, 0.8  # the sharp map's deviation: a share of the face's size, and a floor
_STILL_FACE_WEIGHT, _FILM_FACE_WEIGHT = 0.5, 1.0  # what a sure face draws, against 1 for the rest of the picture
_FULL_FACE_CELLS = 5.0  # a smaller face is in the background, and draws less
_NOSE, _MOUTH = 2, 3


@dataclass(frozen=True, eq=False)
class Analysis:
    """What was found in the picture on a screen."""

    screen_image: Array
    box: Box  # where the picture stands
    low_level: Array  # GBVS over the picture
    faces: list[Detection]  # in the picture's pixels
    moving: bool

    @property
    def picture(self) -> Array:
        return self.box.of(self.screen_image)


def thesis_channels(analysis: Analysis) -> tuple[Array, Array]:
    """The low-level and face saliency of (4.3), over the screen and each spanning [0, 1]."""
    grid = _Grid(analysis, MAP_SIDE)
    small_px = _SMALL_FACE * analysis.picture.shape[1]
    points_px = [face.centre_px if face.size_px < small_px else face.eyes_px.mean(0) for face in analysis.faces]
    faces = gaussians(grid.shape, grid.cells(points_px), np.full(len(points_px), _FACE_CELLS)).sum(0)
    return unit_range(grid.spread(analysis.low_level)), unit_range(faces)


def thesis_map(analysis: Analysis) -> Array:
    low_level, faces = thesis_channels(analysis)
    return (low_level + faces) / 2


def sharp_map(analysis: Analysis) -> Array:
    """Proportional to the density of fixations. People look at a still face's nose, and lower at one that may speak."""
    grid = _Grid(analysis, SHARP_MAP_SIDE)
    # The floor keeps GBVS's word for a picture in which nothing is enclosed.
    objects = grid.spread(analysis.low_level) * (grid.spread(enclosure_map(analysis.picture)) + 0.02)
    aim = [_NOSE, _MOUTH] if analysis.moving else [_NOSE]
    centres = grid.cells([face.keypoints_px[aim].mean(0) for face in analysis.faces])
    sizes = np.array([face.size_px for face in analysis.faces]) * grid.cells_per_px[0]
    deviations = np.hypot(_FACE_SPREAD * sizes, _LEAST_FACE_CELLS)
    weights = np.array([face.score for face in analysis.faces]) * np.minimum(sizes / _FULL_FACE_CELLS, 1)
    faces = np.tensordot(weights / (2 * np.pi * deviations**2), gaussians(grid.shape, centres, deviations), 1)
    density = objects / (objects.sum() or 1) + (_FILM_FACE_WEIGHT if analysis.moving else _STILL_FACE_WEIGHT) * faces
    return (density / (density.max() or 1)).astype(np.float32)


class _Grid:
    """The cells of a map of the screen, and the way to them from the picture."""

    def __init__(self, analysis: Analysis, side: int) -> None:
        self.shape = map_shape(analysis.screen_image.shape, side)
        self._corner, far_corner = np.reshape(analysis.box, (2, 2)) * self.shape[::-1]
        self._size = far_corner - self._corner
        self.cells_per_px = self._size / analysis.picture.shape[1::-1]

    def cells(self, points_px: list[Array]) -> Array:
        return (np.reshape(points_px, (-1, 2)) + 0.5) * self.cells_per_px + self._corner

    def spread(self, values: Array) -> Array:
        """A map of the picture as a map of the screen."""
        scale = self._size / values.shape[::-1]
        to_screen = np.column_stack([np.diag(scale), self._corner + (scale - 1) / 2])
        return cv2.warpAffine(values, to_screen, self.shape[::-1])
