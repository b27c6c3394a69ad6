"""The image around each feature point, turned to the front view so that one template serves every pose."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.surface import Surface, log_grey, sample

TEMPLATE_CELLS = 16
REACH_CELLS = 9  # how far from the middle of its window a template is tried
CELL_M = 0.0009  # about one of the thesis's pixels
_SIDE = TEMPLATE_CELLS + 2 * REACH_CELLS
_TEMPLATE_YS, _TEMPLATE_XS = np.mgrid[:TEMPLATE_CELLS, :TEMPLATE_CELLS].astype(np.float32) + REACH_CELLS
_SLOPE_SHARE = 0.4  # of the skin's slope: what has contrast in a patch lies flatter than the skin around it


def skin_steps_m(surface: Surface, points_m: Array) -> Array:
    """(features, 3, 2): a cell to the right and a cell down, along the skin around each point (3, features)."""
    squares_m2 = ((surface.points_m[1:, None] - points_m[1:, :, None]) ** 2).sum(0)
    weights = np.exp(-squares_m2 / (2 * 0.007**2))
    _, left, up = surface.normals @ weights.T / weights.sum(1) * _SLOPE_SHARE
    zeros = np.zeros_like(left)
    return CELL_M * np.array([[-left, up], [zeros + 1, zeros], [zeros, zeros - 1]]).transpose(2, 0, 1)


@dataclass(frozen=True, eq=False)
class Windows:
    """A search window about each feature point. Places in them are offsets in cells from their middles."""

    levels: Array  # (features, side, side)
    rays: Array  # (features, 2): x/z and y/z of each middle
    to_rays: Array  # (features, 2, 2): from an offset to a change of ray

    @classmethod
    def cut(cls, frame: Frame, pose: Pose, points_m: Array, steps_m: Array) -> "Windows":
        offsets = (np.mgrid[:_SIDE, :_SIDE][::-1] - (_SIDE - 1) / 2).reshape(2, -1)
        grids_m = (points_m.T[..., None] + steps_m @ offsets).transpose(1, 0, 2).astype(np.float32)
        picture = sample(frame, pose, grids_m.reshape(3, -1, _SIDE))
        levels = cv2.GaussianBlur(log_grey(picture), (3, 3), 0.7).reshape(-1, _SIDE, _SIDE)
        middles_m, moves_m = pose.apply(points_m.T), pose.rotation @ steps_m
        rays = middles_m[:, :2] / middles_m[:, 2:]
        return cls(levels, rays, (moves_m[:, :2] - rays[..., None] * moves_m[:, 2:]) / middles_m[:, 2:, None])

    def offsets_of(self, rays: Array) -> Array:
        """For rays (features, n, 2)."""
        return (rays - self.rays[:, None]) @ np.linalg.pinv(self.to_rays).swapaxes(-1, -2)

    def rays_at(self, offsets: Array) -> Array:
        return self.rays + (self.to_rays @ offsets[..., None])[..., 0]

    def patches_at(self, offsets: Array) -> Array:
        """(features, 16, 16), each with a mean of 0 and a deviation of 1."""
        xs, ys = offsets.clip(-REACH_CELLS, REACH_CELLS).astype(np.float32).T[..., None, None]
        ys = ys + _TEMPLATE_YS + _SIDE * np.arange(len(offsets), dtype=np.float32)[:, None, None]
        maps = (axis.reshape(-1, TEMPLATE_CELLS) for axis in (xs + _TEMPLATE_XS, ys))
        patches: Array = cv2.remap(self.levels.reshape(-1, _SIDE), next(maps), next(maps), cv2.INTER_LINEAR).reshape(
            ys.shape
        )
        patches -= patches.mean((1, 2), keepdims=True)
        return patches / (patches.std((1, 2), keepdims=True) + 1e-3)

    def correlations(self, templates: Array) -> Array:
        """Each template's normalised correlation at every whole offset, (features, 2 reach + 1, 2 reach + 1)."""
        pairs = zip(self.levels, templates, strict=True)
        return np.array([cv2.matchTemplate(window, template, cv2.TM_CCOEFF_NORMED) for window, template in pairs])


def scores_at(correlations: Array, offsets: Array) -> Array:
    """The correlations (features, n) at offsets (features, n, 2). Out of reach they are 0."""
    xs, ys = np.ascontiguousarray((offsets + REACH_CELLS).transpose(2, 0, 1), np.float32)[:, :, None]
    return np.concatenate([cv2.remap(c, x, y, cv2.INTER_CUBIC) for c, x, y in zip(correlations, xs, ys, strict=True)])
