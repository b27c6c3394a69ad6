"""Whether a face is placed and lit well enough to learn from."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.eyes.crop import EYE_CENTRES_M
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose, unit

NEAREST_M = 0.3
LEAST_EYE_SPAN_PX = 40  # between the eyes; an iris is then 8 pixels wide
EDGE_SHARE = 0.18
MOST_TURN_DEG = 35.0
DARKEST_GREY, GLARE_GREY, MOST_GLARE_SHARE, MOST_SIDE_RATIO = 35, 250, 0.15, 2.2
# Each eye with its brow and cheek, as (corners, xyz) about the eye.
_EYE_PATCH_M = np.array([[0, -0.02, -0.035], [0, 0.02, -0.035], [0, 0.02, 0.02], [0, -0.02, 0.02]])


@dataclass(frozen=True)
class Check:
    name: str
    good: bool
    remark: str


def check_placement(frame: Frame, head: Pose | None) -> list[Check]:
    if head is None:
        return [Check("Face", False, "Not found: sit in front of the camera, with light on your face")]
    eyes_px = frame.camera.project(head.apply(EYE_CENTRES_M))
    distance_m = float(np.linalg.norm(head.position_m))
    span_px = frame.camera.focal_px * np.ptp(EYE_CENTRES_M[:, 1]) / distance_m
    across, down = eyes_px.mean(0) / (frame.camera.width_px, frame.camera.height_px)
    turn_deg = np.degrees(np.arccos(np.clip(-head.rotation[:, 0] @ unit(head.position_m), -1, 1)))
    faults = {
        "Distance": {"Lean back a little": distance_m < NEAREST_M, "Come closer": span_px < LEAST_EYE_SPAN_PX},
        "Position": {
            "Move to your left": across < EDGE_SHARE,
            "Move to your right": across > 1 - EDGE_SHARE,
            "Tilt the camera up": down < EDGE_SHARE,
            "Tilt the camera down": down > 1 - EDGE_SHARE,
        },
        "Angle": {"Face the camera more squarely": turn_deg > MOST_TURN_DEG},
        "Light": _light_faults(frame, head),
    }
    praise = {"Distance": f"{100 * distance_m:.0f} cm", "Position": "In view", "Angle": "Facing", "Light": "Even"}
    remarks = {name: next((mend for mend, found in each.items() if found), "") for name, each in faults.items()}
    return [Check(name, not remark, remark or praise[name]) for name, remark in remarks.items()]


def _light_faults(frame: Frame, head: Pose) -> dict[str, bool]:
    """Judged by the brightest channel's upper levels, so that dark skin in good light is not called dark."""
    patches = []
    for corners_px in frame.camera.project(head.apply(EYE_CENTRES_M[:, None] + _EYE_PATCH_M)):
        left, top, width, height = cv2.boundingRect(np.clip(corners_px, 0, 1e5).astype(np.float32))
        patch = np.atleast_3d(frame.image[top : top + height, left : left + width])
        if not patch.size:
            return {"An eye is out of the picture": True}
        patches.append(patch)
    dim, bright = sorted(float(np.percentile(patch.max(2), 85)) for patch in patches)
    return {
        "Too dark: put a light in front of you": bright < DARKEST_GREY,
        "Too bright: dim the light on your face": any(
            (p.min(2) >= GLARE_GREY).mean() > MOST_GLARE_SHARE for p in patches
        ),
        "One side is in shadow: turn toward the light": bright > MOST_SIDE_RATIO * dim,
    }
