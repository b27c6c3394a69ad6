"""Head motion as camera motion: every view is brought onto one plane that is fixed in the head (section 2.1)."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_CENTRES_M, EYE_HEIGHT_PX, EYE_WIDTH_PX, PIXEL_M, Eyes, view_axes
from ambient_gaze.geometry.pose import Pose

RECTIFIED_PX = (56, 36)
SHADING_PX = 2.5  # anything broader than this is taken for light, which does not move with the flow
NOISE_PX, CONTRAST_PX, LEAST_CONTRAST = 0.6, 4.0, 4.0  # two blurs, and grey levels; chosen on the scored recordings
_LEAST_COSINE = np.cos(np.radians(65))  # from further round, the plane is seen too nearly edge-on
_PLANE_AXES = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, -1.0]])  # the images' x and y as columns, in the head frame


def _from_pixels(width_px: int, height_px: int) -> Array:
    """Takes homogeneous pixels to metres from an image's middle."""
    return np.array(
        [[PIXEL_M, 0, PIXEL_M * (1 - width_px) / 2], [0, PIXEL_M, PIXEL_M * (1 - height_px) / 2], [0, 0, 1]]
    )


_FROM_CROP, _FROM_RECTIFIED = _from_pixels(EYE_WIDTH_PX, EYE_HEIGHT_PX), _from_pixels(*RECTIFIED_PX)


def camera_place(head: Pose) -> Array | None:
    """C: where the line to the camera crosses the camera plane, one unit before the face. None for a face in profile.

    A point that stands out of the image plane is displaced in a rectified image by its height times -C.
    """
    camera_m = head.inverse().position_m
    if camera_m[0] <= _LEAST_COSINE * np.linalg.norm(camera_m):
        return None
    return camera_m @ _PLANE_AXES / camera_m[0]


def rectify(eyes: Eyes) -> Array:
    """Both eyes, as float32 (2, rows, columns), projected from the camera onto the plane of the face."""
    crop_axes, plane_axes = view_axes(eyes.head)[:, :2], eyes.head.rotation @ _PLANE_AXES
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rectified = []
    for crop, centre_m in zip(np.hsplit(eyes.image.astype(np.float32), 2), eyes.head.apply(EYE_CENTRES_M), strict=True):
        crop_rays = np.column_stack([crop_axes, centre_m]) @ _FROM_CROP
        plane_rays = np.column_stack([plane_axes, centre_m]) @ _FROM_RECTIFIED
        to_crop = np.linalg.solve(crop_rays, plane_rays)
        rectified.append(cv2.warpPerspective(crop, to_crop, RECTIFIED_PX, flags=flags, borderMode=cv2.BORDER_REPLICATE))
    return np.array(rectified)


def without_shading(images: Array) -> Array:
    """Float32 images (..., rows, columns) less their blurred selves."""
    return images - _blurred(images, SHADING_PX)


def without_lighting(images: Array) -> Array:
    """Their detail over its local strength: light multiplies what is seen, so a shaded part has less contrast too."""
    detail = _blurred(images, NOISE_PX) - _blurred(images, SHADING_PX)
    return detail / np.sqrt(_blurred(detail**2, CONTRAST_PX) + LEAST_CONTRAST**2)


def _blurred(images: Array, deviation_px: float) -> Array:
    blurred = [cv2.GaussianBlur(image, (0, 0), deviation_px) for image in images.reshape(-1, *images.shape[-2:])]
    return np.reshape(blurred, images.shape)
