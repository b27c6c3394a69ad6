"""Head pose and gaze drawn on the camera's picture, and the gaze point on a picture of the screen."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.drawing import pen
from ambient_gaze.eyes.crop import EYE_CENTRES_M
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

CHI_95 = 2.4477  # an ellipse of this many standard deviations holds 95% of a Gaussian in the plane
_AXIS_COLOURS = ((90, 90, 245), (110, 215, 110), (250, 150, 80))  # x red, y green, z blue, as in RViz
_NOSE_M, _AXIS_M, _RAY_SHARE = np.array([0.03, 0.0, -0.04]), 0.03, 0.22


def annotate(frame: Frame, head: Pose | None, gaze: Gaze | None, landmarks_px: Array | None = None) -> Array:
    """A BGR copy of the frame with the head's axes at the nose, and a ray from each eye."""
    image = frame.image.copy() if frame.image.ndim == 3 else cv2.cvtColor(frame.image, cv2.COLOR_GRAY2BGR)
    if head is None:
        return image
    width_px = max(1.0, 0.002 * frame.camera.focal_px / max(head.position_m[2], 0.1))
    if landmarks_px is not None:
        columns, rows = np.rint(landmarks_px[np.isfinite(landmarks_px).all(1)]).astype(int).T
        inside = (columns >= 0) & (rows >= 0) & (columns < image.shape[1]) & (rows < image.shape[0])
        image[rows[inside], columns[inside]] = pen.TEXT
    for axis, colour in zip(np.eye(3), _AXIS_COLOURS, strict=True):
        _segment(image, frame.camera, head.apply(np.array([_NOSE_M, _NOSE_M + _AXIS_M * axis])), colour, width_px)
    if gaze is not None:
        # Parallel rays would seem to spread, so they meet as far away as the camera is.
        looked_at_m = gaze.origin_m + np.linalg.norm(gaze.origin_m) * gaze.direction
        for eye_m in head.apply(EYE_CENTRES_M):
            ray_m = np.array([eye_m, eye_m + _RAY_SHARE * (looked_at_m - eye_m)])
            _segment(image, frame.camera, ray_m, pen.GAZE, width_px)
    return image


def draw_gaze_point(picture: Array, screen: Screen, gaze: Gaze | None) -> None:
    """The point and its 95% ellipse on a picture of the whole screen, of any size. Off it, a ring marks the edge."""
    if gaze is None or gaze.point_px is None or not np.isfinite(gaze.point_px).all():
        return
    size_px = np.array(picture.shape[1::-1])
    scale, radius_px = size_px / screen.size_px, max(4.0, size_px[1] / 110)
    centre_px = gaze.point_px * scale
    if gaze.covariance_px2 is not None and np.isfinite(gaze.covariance_px2).all():
        outline_px = ellipse_95(gaze.point_px, gaze.covariance_px2) * scale
        pen.fill(picture, outline_px, pen.GAZE, 0.14)
        pen.line(picture, outline_px, pen.GAZE)
    within_px = np.clip(centre_px, 0, size_px - 1)
    if (within_px == centre_px).all():
        pen.disc(picture, centre_px, radius_px, pen.GAZE)
    else:
        pen.line(picture, pen.circle(within_px, 2 * radius_px), pen.GAZE, 2)


def ellipse_95(centre: Array, covariance: Array) -> Array:
    """The outline (n, dimensions) for a covariance of rank two, in the plane or in space."""
    variances, axes = np.linalg.eigh(covariance)
    return centre + pen.circle((0, 0), CHI_95) @ (axes[:, -2:] * np.sqrt(np.maximum(variances[-2:], 0))).T


def _segment(image: Array, camera: Camera, ends_m: Array, colour: pen.Colour, width_px: float) -> None:
    if (ends_m[:, 2] > 0.01).all():
        ends_px = camera.project(ends_m)
        pen.line(image, ends_px, colour, width_px)
        pen.disc(image, ends_px[1], 1.5 * width_px, colour)
