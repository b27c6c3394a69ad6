"""From a direction in the picture's frame to the gaze that is reported: a ray, a point and their covariances."""

import math

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.gaze.fused.placement import placement_jacobian
from ambient_gaze.gaze.fused.posterior import Prediction, Prior
from ambient_gaze.geometry.pose import unit

HEAVY_TAILS = 1.2  # errors are not quite Gaussian; this much more variance keeps 95% inside the 95% ellipse
OFF_SCREEN_DENSITY = 0.01  # of looks beside a screen that the person works at, against those on it
LEAST_APPROACH = 0.05  # a ray that nears the screen's plane more slowly runs along it


def aimed(stamp_ns: int, origin_m: Array, direction: Array, turns: Array, prediction: Prediction, known: Prior) -> Gaze:
    """`turns` (2, 3) says how the direction moves with each angle."""
    placement, flip = known.placement, known.placement.desk.flip

    def covariance_rad2(per_placement: Array) -> Array:
        shared = per_placement @ known.placement_covariance @ per_placement.T
        return HEAVY_TAILS * (np.diag(prediction.variance_rad2) + shared)

    spread = (flip * turns).T @ covariance_rad2(prediction.per_placement) @ (flip * turns)
    ray_alone = Gaze(stamp_ns, flip * origin_m, flip * direction, spread)
    if placement.stated is None or known.screen_pose is None:
        return ray_alone
    pose = placement.pose
    start_m, along = (origin_m - pose.position_m) @ pose.rotation, direction @ pose.rotation
    if start_m[2] >= 0 or along[2] < LEAST_APPROACH:
        return ray_alone
    length_m, on_screen = -start_m[2] / along[2], turns @ pose.rotation
    px_per_rad = (on_screen[:, :2] - on_screen[:, 2:] * along[:2] / along[2]) * length_m / placement.pixel_m
    per_placement = prediction.per_placement - placement_jacobian(turns / length_m, origin_m + length_m * direction)
    point_px = (start_m[:2] + length_m * along[:2]) / placement.pixel_m
    covariance_px2 = px_per_rad.T @ covariance_rad2(per_placement) @ px_per_rad
    if known.is_taught_on_screen:
        point_px = drawn_to_screen_px(point_px, covariance_px2.diagonal(), placement.stated.size_px)
    through_point = unit(known.screen_pose.apply(placement.stated.to_metres(point_px)) - ray_alone.origin_m)
    return Gaze(stamp_ns, ray_alone.origin_m, through_point, spread, point_px, covariance_px2)


def drawn_to_screen_px(point_px: Array, variance_px2: Array, size_px: Array) -> Array:
    """The mean of an estimate, given that most looks fall on the screen. Only one that straddles an edge moves."""
    inside, shifts_px = [], []
    for middle_px, variance, length_px in zip(point_px.tolist(), variance_px2.tolist(), size_px.tolist(), strict=True):
        scale_px = math.sqrt(2 * variance)
        low, high = -middle_px / scale_px, (length_px - middle_px) / scale_px
        inside.append((math.erf(high) - math.erf(low)) / 2)
        shifts_px.append(scale_px * (math.exp(-low * low) - math.exp(-high * high)) / (2 * math.sqrt(math.pi)))
    return point_px + np.multiply(shifts_px, inside[::-1]) / (math.prod(inside) + OFF_SCREEN_DENSITY)
