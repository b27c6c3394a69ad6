"""What the head tracker reports for a frame."""

from dataclasses import dataclass

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import Pose

OWNER = 0  # the person of the profile, or the first one seen
PICTURE = -1  # in place of a person: a face that never changes


@dataclass(frozen=True, eq=False)
class Head:
    stamp_ns: int
    pose: Pose  # in the optical frame: x out of the face, z toward the scalp, origin between the eyeball centres
    covariance: Array  # (6, 6): position (m), then rotation about the optical axes (rad)
    landmarks_px: Array  # (n, 2)
    actions: Array  # the face model's action parameters
    person: int = OWNER  # another number for each other person
    size: float = 1.0  # of the face, over the average; known only from a given pupil distance
    is_alive: bool = True  # the face has been seen to change, as no picture of one does
