"""The TF frames of a person, named and turned as REP-155 has them."""

import re

import numpy as np

from ambient_gaze.datatypes.head import PICTURE
from ambient_gaze.geometry.pose import Pose

# The ray's axes are x forward, y left and z up. The gaze frame's are the columns: right, down, forward.
_GAZE_IN_RAY = Pose(np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]), np.zeros(3))


def gaze_frame(ray: Pose) -> Pose:
    return ray @ _GAZE_IN_RAY


def person_id(namespace: str, person: int) -> str:
    """TF has no namespaces, so two instances would otherwise both publish `face_0`."""
    return "_".join([*re.findall(r"\w+", namespace), "picture" if person == PICTURE else str(person)])
