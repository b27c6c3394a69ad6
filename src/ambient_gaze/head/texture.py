"""The person's own skin as a template, to which a frame is aligned to a small fraction of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.fitting import nudge
from ambient_gaze.head.surface import CELL_M, INSIDE, Surface, detail

ACTION_COUNT = 5
CELL_COUNT = 2000
MEMORY = 150
VAR_MEMORY = 60
FLOOR = 0.02
FIRST_DEV = 0.03
CORR = 20.0
STEPS = 4
DONE_M = 0.0004
EDGE = 0.15
HOLD = np.array([0.02, 0.02, 0.02, 0.1, 0.1, 0.1])
ACTION_HOLD = 0.7
_INSIDE = np.flatnonzero(INSIDE)


@dataclass(frozen=True, eq=False)
class Match:
    pose: Pose
    actions: Array
    correlation: float  # with the template
    settled: bool  # the last step was small
    misses: Array  # (cells,)


class Texture:
    """The running mean of the unwrapped face, and how far each cell strays from it.

    Cells that vary (irises, lids, lips, glints on glasses, the edges of shadows) lose their weight by themselves.
    """

    def __init__(self, surface: Surface, first_detail: Array) -> None:
        self._surface = surface
        self._mean = first_detail.copy()
        self._variances = np.full(self._mean.size, FIRST_DEV**2, np.float32)
        self.count = 1.0
        self._choose_cells()

    def learn(self, new_detail: Array, misses: Array, weight: float, stale: bool) -> None:
        """Take in an unwrapped face, and the misses of the same frame's match."""
        self.count = (min(self.count, MEMORY) * (1 - 0.3 * weight) if stale else self.count) + weight
        self._mean += (new_detail - self._mean) * (weight / min(self.count, MEMORY))
        self._variances += (misses * misses - self._variances) * (weight / min(self.count + 3, VAR_MEMORY))
        self._choose_cells()

    def align(self, frame: Frame, pose: Pose, actions: Array) -> Match:
        """Robust Gauss-Newton on the pose and the first few actions, held loosely to their first guesses."""
        hold = np.concatenate([HOLD, np.full(ACTION_COUNT, ACTION_HOLD)]) ** -2
        actions, moved = actions[:ACTION_COUNT], np.zeros(len(hold))
        sights_m = self._points_m + (pose.position_m @ pose.rotation).astype(np.float32)[:, None]
        into_skin_m = (self._normals * sights_m).sum(0)
        facing = -into_skin_m * self._flatness / float(np.sqrt(pose.position_m @ pose.position_m))
        # A move of the skin along its normal looks like a slide within it, as seen along the line of sight.
        parallax = (self._gradients * sights_m[1:]).sum(0) / np.minimum(into_skin_m, -0.02)
        slopes = self._slides - parallax * self._lifts
        visible = np.clip((facing - EDGE) * 3, 0, 1) * self._weights
        for _ in range(STEPS):
            seen = detail(self._surface.unwrap(frame, pose, actions)).ravel()
            levels = seen[self._cells]
            misses = levels - self._levels
            weighted = slopes * (visible / (1 + misses * misses * self._weights / 4) / CORR)
            step = np.linalg.solve(weighted @ slopes.T + np.diag(hold), -(weighted @ misses) - hold * moved)
            moved += step
            pose = nudge(pose, (step[:6].reshape(2, 3) @ pose.rotation.T).ravel())
            actions = actions + step[6:]
            slid = step.astype(np.float32) @ slopes
            settled = (slid * visible) @ slid < DONE_M**2 * (visible @ self._steepness)
            if settled:
                break
        ours, theirs = levels * visible, self._levels * visible
        correlation = ours @ self._levels / np.sqrt((ours @ levels) * (theirs @ self._levels) + 1e-12)
        return Match(pose, actions, float(correlation), bool(settled), seen - self._mean.ravel())

    def _choose_cells(self) -> None:
        """Keep the cells that say most about the pose, with their derivatives."""
        left = cv2.Sobel(self._mean, -1, 1, 0, ksize=1, scale=0.5 / CELL_M).ravel()
        up = cv2.Sobel(self._mean, -1, 0, 1, ksize=1, scale=-0.5 / CELL_M).ravel()
        variances = cv2.blur(self._variances.reshape(self._mean.shape), (3, 3)).ravel() + FLOOR**2
        steepness = left * left + up * up
        cells = _INSIDE[np.argpartition((steepness / variances)[_INSIDE], -CELL_COUNT)[-CELL_COUNT:]]
        self._cells, self._levels = cells, self._mean.ravel()[cells]
        self._weights, self._steepness = 1 / variances[cells], steepness[cells]
        self._gradients = np.array([left[cells], up[cells]])
        self._points_m, self._normals = self._surface.points_m.take(cells, 1), self._surface.normals.take(cells, 1)
        self._flatness = 1 / np.sqrt((self._normals * self._normals).sum(0))
        x, y, z = self._points_m
        moves_m = np.zeros((6 + ACTION_COUNT, 3, CELL_COUNT), np.float32)
        moves_m[:3] = np.eye(3)[..., None]
        moves_m[(3, 3, 4, 4, 5, 5), (1, 2, 0, 2, 0, 1)] = -z, y, z, -x, -y, x
        moves_m[6:] = self._surface.action_moves_m[:ACTION_COUNT].take(cells, 2)
        self._slides = np.einsum("pck,ck->pk", moves_m[:, 1:], self._gradients)
        self._lifts = np.einsum("pck,ck->pk", moves_m, self._normals)
