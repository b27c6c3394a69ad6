"""What the eye network reads from a pair of crops, for anyone's eyes."""

from dataclasses import dataclass, field

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import Eyes


@dataclass(frozen=True, eq=False)
class Reading:
    eyes: Eyes
    angles_rad: Array  # (2,): gaze to the right and downward in the crops' axes, zero when looking at the camera
    deviation_rad: Array  # (2,): how far this frame's angles may be off, the person's own offset aside
    closure: float  # 0: the lids stand where they would for this gaze; 1: shut
    # (2, n): the ways in which one person's angles differ from everyone's; each has a standard normal weight
    basis_rad: Array = field(default_factory=lambda: np.zeros((2, 0)))
    # (2,): whether the person's right eye and their left were read. One that is shut or covered is not.
    is_read: Array = field(default_factory=lambda: np.ones(2, bool))
    # (2,): what the head's pitch adds to the angles, once labels have taken out the error with which it is tracked
    nod_rad: Array = field(default_factory=lambda: np.zeros(2))
