"""The person's own skin as a template, to which a frame is aligned to a small fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.face_model import PUPIL_DISTANCE_M
from ambient_gaze.head.fitting import nudge
from ambient_gaze.head.surface import ACROSS_M, CELL_M, INSIDE, UP_M, Surface, detail

_CELL_COUNT = 2000
_MEAN_MEMORY, _VARIANCE_MEMORY = 150, 60  # in lessons of full weight
_FIRST_DEVIATION, _LEAST_DEVIATION = 0.03, 0.02  # of a cell's level
_CELLS_TO_ONE_ERROR = 20.0  # neighbouring cells err together, so this many count as one measurement
_MOST_STEPS, _SETTLED_M = 4, 0.0004
_EDGE_ON = 0.15  # the cosine between the skin's normal and the line of sight at which a cell stops counting
_POSE_FREEDOM, _ACTION_FREEDOM = (0.02, 0.02, 0.02, 0.1, 0.1, 0.1), 0.7  # deviations from the first guess
# The eyes are left out from the start, so that the pose cannot follow the gaze.
_USABLE = np.flatnonzero(INSIDE & (np.hypot(np.abs(ACROSS_M) - PUPIL_DISTANCE_M / 2, UP_M) > 0.0125))


@dataclass(frozen=True, eq=False)
class Match:
    pose: Pose
    actions: Array
    correlation: float  # with the template
    settled: bool  # the last step was small
    misses: Array  # (cells,): levels less the texture's


class Texture:
    """The running mean of the unwrapped face, and how far each cell strays from it.

    Cells that vary (lids, lips, glints on glasses, the edges of shadows) lose their weight by themselves.
    """

    def __init__(self, surface: Surface, first_detail: Array) -> None:
        self._surface = surface
        self._hold = np.r_[_POSE_FREEDOM, np.full(len(surface.action_moves_m), _ACTION_FREEDOM)] ** -2
        self._mean = first_detail.copy()
        self._variances = np.full(self._mean.size, _FIRST_DEVIATION**2, np.float32)
        self._count = 1.0
        self._choose_cells()

    def learn(self, new_detail: Array, misses: Array, weight: float, stale: bool) -> None:
        """Take in a face's detail, and the misses of the same frame's match. A `stale` texture fades sooner."""
        self._count = (min(self._count, _MEAN_MEMORY) * (1 - 0.3 * weight) if stale else self._count) + weight
        self._mean += (new_detail - self._mean) * (weight / min(self._count, _MEAN_MEMORY))
        self._variances += (misses * misses - self._variances) * (weight / min(self._count + 3, _VARIANCE_MEMORY))
        self._choose_cells()

    def align(self, frame: Frame, pose: Pose, actions: Array) -> Match:
        """Robust Gauss-Newton on the pose and the first few actions, held loosely to their first guesses."""
        hold = self._hold
        actions, moved = actions[: len(hold) - 6], np.zeros(len(hold))
        sights_m = self._points_m + (pose.position_m @ pose.rotation).astype(np.float32)[:, None]
        into_skin_m = (self._normals * sights_m).sum(0)
        facing = -into_skin_m * self._flatness / float(np.sqrt(pose.position_m @ pose.position_m))
        # A move of the skin along its normal looks like a slide within it, as seen along the line of sight.
        parallax = (self._gradients * sights_m[1:]).sum(0) / np.minimum(into_skin_m, -0.02)
        slopes = self._slides - parallax * self._lifts
        visible = np.clip((facing - _EDGE_ON) * 3, 0, 1) * self._weights
        for _ in range(_MOST_STEPS):
            seen = detail(self._surface.unwrap(frame, pose, actions)).ravel()
            levels = seen[self._cells]
            misses = levels - self._levels
            weighted = slopes * (visible / (1 + misses * misses * self._weights / 4) / _CELLS_TO_ONE_ERROR)
            step = np.linalg.solve(weighted @ slopes.T + np.diag(hold), -(weighted @ misses) - hold * moved)
            moved += step
            pose = nudge(pose, (step[:6].reshape(2, 3) @ pose.rotation.T).ravel())
            actions = actions + step[6:]
            slid = step.astype(np.float32) @ slopes
            settled = (slid * visible) @ slid < _SETTLED_M**2 * (visible @ self._steepness)
            if settled:
                break
        ours, theirs = levels * visible, self._levels * visible
        correlation = ours @ self._levels / np.sqrt((ours @ levels) * (theirs @ self._levels) + 1e-12)
        return Match(pose, actions, float(correlation), bool(settled), seen - self._mean.ravel())

    def _choose_cells(self) -> None:
        """Keep the cells that say most about the pose, with their derivatives."""
        left = cv2.Sobel(self._mean, -1, 1, 0, ksize=1, scale=0.5 / CELL_M).ravel()
        up = cv2.Sobel(self._mean, -1, 0, 1, ksize=1, scale=-0.5 / CELL_M).ravel()
        variances = cv2.blur(self._variances.reshape(self._mean.shape), (3, 3)).ravel() + _LEAST_DEVIATION**2
        steepness = left * left + up * up
        cells = _USABLE[np.argpartition((steepness / variances)[_USABLE], -_CELL_COUNT)[-_CELL_COUNT:]]
        self._cells, self._levels = cells, self._mean.ravel()[cells]
        self._weights, self._steepness = 1 / variances[cells], steepness[cells]
        self._gradients: Array = np.array([left[cells], up[cells]])
        self._points_m, self._normals = self._surface.points_m.take(cells, 1), self._surface.normals.take(cells, 1)
        self._flatness = 1 / np.sqrt((self._normals * self._normals).sum(0))
        x, y, z = self._points_m
        moves_m: Array = np.zeros((len(self._hold), 3, _CELL_COUNT), np.float32)
        moves_m[:3] = np.eye(3)[..., None]
        moves_m[(3, 3, 4, 4, 5, 5), (1, 2, 0, 2, 0, 1)] = -z, y, z, -x, -y, x
        moves_m[6:] = self._surface.action_moves_m.take(cells, 2)
        self._slides = np.einsum("pck,ck->pk", moves_m[:, 1:], self._gradients)
        self._lifts = np.einsum("pck,ck->pk", moves_m, self._normals)
