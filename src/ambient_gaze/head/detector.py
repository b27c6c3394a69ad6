"""Finding faces with BlazeFace (Bazarevsky et al. 2019)."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.sampling import cut_square, network_input, square_to_image
from ambient_gaze.models import ModelSettings, Network, model_path

# Each network's grids of anchors, as (cells a side, anchors a cell).
_SHORT_RANGE = "face_detection_short_range", ((16, 2), (8, 6))
_FULL_RANGE = "face_detection_full_range_sparse", ((48, 1),)
_SAME_FACE_OVERLAP = 0.3


@dataclass(frozen=True, eq=False)
class Detection:
    score: float  # 0 to 1
    centre_px: Array  # (2,)
    size_px: float  # the side of a square from the brows to the chin
    keypoints_px: Array  # (6, 2): the person's right eye, left eye, nose tip, mouth, right ear, left ear

    @property
    def eyes_px(self) -> Array:
        return self.keypoints_px[:2]


class FaceDetector:
    """Short range finds faces from 1/7 of the image's longer side; full range from 1/25, in three times as long."""

    def __init__(self, settings: ModelSettings, full_range: bool = False, least_score: float = 0.5) -> None:
        name, grids = _FULL_RANGE if full_range else _SHORT_RANGE
        self._network = Network(model_path(name, settings))
        self._size = self._network.input_shape[1]
        self._least_logit = np.log(least_score / (1 - least_score))
        self._anchors = np.concatenate([self._grid(cells).repeat(each, 0) for cells, each in grids])

    def detect(self, image: Array) -> list[Detection]:
        """Every face in a BGR or grey image, the surest first."""
        height, width = image.shape[:2]
        return self.detect_within(image, np.array([width - 1, height - 1]) / 2, max(width, height))

    def detect_within(self, image: Array, centre_px: Array, side_px: float) -> list[Detection]:
        """The same in a square of the image, where smaller faces can be found."""
        # Sampling twice as finely and averaging keeps aliasing down without reading every pixel.
        fine = cut_square(
            image, square_to_image(centre_px, side_px, 0, 2 * self._size), 2 * self._size, cv2.BORDER_CONSTANT
        )
        square = cv2.resize(fine, (self._size, self._size), interpolation=cv2.INTER_AREA)
        offsets, logits = (output[0] for output in self._network(network_input(square, low=-1)))
        found = np.flatnonzero(logits[:, 0] > self._least_logit)
        scores = 1 / (1 + np.exp(-logits[found, 0].astype(float)))
        step = side_px / self._size
        offsets = offsets[found].reshape(-1, 8, 2) * step
        points = np.delete(offsets, 1, axis=1) + self._anchors[found, None] * step + centre_px
        return _merge(scores, points, np.abs(offsets[:, 1]).mean(1))

    def _grid(self, cells: int) -> Array:
        """Cell centres (x, y), row by row, in the network's pixels from its middle."""
        middles = ((np.arange(cells) + 0.5) / cells - 0.5) * self._size
        return np.stack(np.meshgrid(middles, middles), -1).reshape(-1, 2)


def _merge(scores: Array, points: Array, sizes: Array) -> list[Detection]:
    """One detection for each group of overlapping boxes: their mean, weighted by score."""
    low, high = points[:, 0] - sizes[:, None] / 2, points[:, 0] + sizes[:, None] / 2
    detections = []
    left = np.argsort(-scores)
    while left.size:
        best = left[0]
        shared = (np.minimum(high[left], high[best]) - np.maximum(low[left], low[best])).clip(0).prod(1)
        same = shared >= _SAME_FACE_OVERLAP * (sizes[left] ** 2 + sizes[best] ** 2 - shared)
        group, left = left[same], left[~same]
        weights = scores[group] / scores[group].sum()
        mean = np.tensordot(weights, points[group], 1)
        detections.append(Detection(float(scores[best]), mean[0], float(weights @ sizes[group]), mean[1:]))
    return detections
