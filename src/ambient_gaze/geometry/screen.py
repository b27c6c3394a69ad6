"""A flat screen, and where the camera stands on it."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import Pose

BEZEL_M = 0.01  # how far a webcam's lens usually is above the picture


@dataclass(frozen=True)
class Screen:
    """The screen frame has its origin at the picture's top left: x right, y down, z into the screen."""

    width_px: int
    height_px: int
    width_m: float
    height_m: float
    camera_xyz_m: tuple[float, float, float] | None = None  # None: just above the middle of the top edge
    camera_tilt_deg: float | None = None  # down is positive; None: unknown

    @property
    def size_px(self) -> Array:
        return np.array([self.width_px, self.height_px], float)

    @property
    def pixel_m(self) -> Array:
        """A pixel's width and height."""
        return np.array([self.width_m / self.width_px, self.height_m / self.height_px])

    @property
    def camera_position_m(self) -> Array:
        return np.array(self.camera_xyz_m or (self.width_m / 2, -BEZEL_M, 0.0))

    def pose(self, tilt_deg: float | None = None) -> Pose:
        """The screen in the optical frame, for this tilt, or else its own, or else a level camera."""
        tilt = np.radians((self.camera_tilt_deg or 0.0) if tilt_deg is None else tilt_deg)
        rotation = np.array([[-1, 0, 0], [0, np.cos(tilt), np.sin(tilt)], [0, np.sin(tilt), -np.cos(tilt)]])
        return Pose(rotation, -rotation @ self.camera_position_m)

    def to_metres(self, points_px: Array) -> Array:
        """Pixels (..., 2) as points (..., 3) in the screen frame."""
        flat_m = points_px * self.pixel_m
        return np.concatenate([flat_m, np.zeros_like(flat_m[..., :1])], axis=-1)

    def hit_px(self, pose: Pose, origin_m: Array, directions: Array) -> Array:
        """Where rays (..., 3) in the optical frame meet the plane of the screen at `pose`; NaN for one that doesn't."""
        start_m, along = (origin_m - pose.position_m) @ pose.rotation, directions @ pose.rotation
        return plane_hits_m(start_m, along) / self.pixel_m

    def hit_slopes_px(self, pose: Pose, origin_m: Array, direction: Array) -> Array:
        """(3, 2): how the `hit_px` of one ray moves with each component of its direction."""
        start_m, along = (origin_m - pose.position_m) @ pose.rotation, direction @ pose.rotation
        return plane_slopes_m(start_m, along, pose.rotation) / self.pixel_m


def plane_hits_m(starts_m: Array, along: Array) -> Array:
    """Where rays (..., 3) in a screen's frame meet its plane, as (..., 2); NaN for one that doesn't."""
    return starts_m[..., :2] + _lengths_to_plane(starts_m, along) * along[..., :2]


def plane_slopes_m(starts_m: Array, along: Array, turns: Array) -> Array:
    """(..., k, 2): how those hits move as the rays' directions change by each of `turns` (..., k, 3)."""
    lengths, along = _lengths_to_plane(starts_m, along)[..., None], along[..., None, :]
    with np.errstate(divide="ignore", invalid="ignore"):
        return lengths * (turns[..., :2] - turns[..., 2:] * along[..., :2] / along[..., 2:])


def _lengths_to_plane(starts_m: Array, along: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        lengths = -starts_m[..., 2:] / along[..., 2:]
    return np.where(np.isfinite(lengths) & (lengths > 0), lengths, np.nan)
