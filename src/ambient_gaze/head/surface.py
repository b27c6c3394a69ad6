"""The skin of the mean face as a grid, on which an image can be unwrapped into the front view."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import view_axes
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose

CELL_M = 0.0015
ROWS, COLUMNS = 88, 80
ACROSS_M, UP_M = np.meshgrid((np.arange(COLUMNS) - (COLUMNS - 1) / 2) * CELL_M, 0.036 - np.arange(ROWS) * CELL_M)
# The cells that are on every face, and seldom show what is behind it.
INSIDE = (ACROSS_M / 0.058) ** 4 + ((UP_M + 0.012) / np.where(UP_M > -0.012, 0.046, 0.08)) ** 2 < 1
_CORNERS = 0.1 * np.array([[-1, -1, 10], [1, -1, 10], [1, 1, 10], [-1, 1, 10]], np.float32)


@dataclass(frozen=True, eq=False)
class Surface:
    points_m: Array  # (3, cells) in the head frame
    normals: Array  # (3, cells), with x = 1
    action_moves_m: Array  # (actions, 3, cells)

    @classmethod
    def of_arrays(cls, forward_m: Array, action_moves_m: Array) -> "Surface":
        down, left = np.gradient(forward_m, CELL_M)
        grids = np.array([forward_m, ACROSS_M, UP_M]), np.array([np.ones_like(left), -left, down]), action_moves_m
        return cls(*(grid.reshape(*grid.shape[:-2], -1).astype(np.float32) for grid in grids))

    def unwrap(self, frame: Frame, pose: Pose, actions: Array) -> Array:
        """The image on the grid, (ROWS, COLUMNS) in its own colours, with the first few actions undone."""
        count = len(self.action_moves_m)
        moves_m = actions[:count].astype(np.float32) @ self.action_moves_m.reshape(count, -1)
        return sample(frame, pose, (self.points_m + moves_m.reshape(3, -1)).reshape(3, ROWS, COLUMNS))


def sample(frame: Frame, pose: Pose, points_m: Array) -> Array:
    """The image at float32 points (3, rows, columns) of the head frame."""
    # Across one face a lens's distortion is a homography, which spares projecting each point through it.
    axes = view_axes(pose)
    corners_px = frame.camera.project(_CORNERS @ axes.T).astype(np.float32)
    to_image = cv2.getPerspectiveTransform(_CORNERS[:, :2].copy(), corners_px) @ axes.T
    seen = (to_image @ pose.rotation).astype(np.float32) @ points_m.reshape(3, -1)
    seen += (to_image @ pose.position_m).astype(np.float32)[:, None]
    xs, ys = (seen[:2] / seen[2]).reshape(2, *points_m.shape[1:])
    return cv2.remap(frame.image, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 10)


def log_grey(picture: Array) -> Array:
    """Levels whose differences do not depend on how strong the light is."""
    return cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture, _LOG_LEVELS)


def detail(picture: Array) -> Array:
    """What is left of a picture without its noise and its shading."""
    levels = log_grey(picture)
    return cv2.GaussianBlur(levels, (5, 5), 0.9) - cv2.blur(levels, (9, 9))
