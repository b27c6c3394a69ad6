"""The labelled images that the method keeps: training images, and the four reference head turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import LabelKind
from ambient_gaze.gaze.learner import stored
from ambient_gaze.gaze.synthesis.rectification import RECTIFIED_PX, camera_place
from ambient_gaze.geometry.pose import Pose, unit

MOST_TRAINING, MOST_REFERENCES = 40, 4
FEWEST_DOTS = 9  # so many are a calibration, which the less careful clicks and targets would only spoil
SAME_PLACE_M = 0.01
_KINDS: tuple[LabelKind, ...] = get_args(LabelKind)


@dataclass(frozen=True, eq=False)
class Sample:
    kind: LabelKind
    point_m: Array  # (3,): in the screen frame; for a target, in the optical frame
    head: Pose
    place: Array  # (2,): the camera's, on the camera plane
    images: Array  # (2, rows, columns): both eyes, rectified

    def gaze_in_head(self, screen_pose: Pose | None) -> Array:
        point_m = self.point_m if self.kind == "target" or screen_pose is None else screen_pose.apply(self.point_m)
        return unit(self.head.inverse().apply(point_m))


def wanted(samples: Sequence[Sample], kind: LabelKind) -> bool:
    return kind in ("dot", "reference") or sum(sample.kind == "dot" for sample in samples) < FEWEST_DOTS


def including(samples: Sequence[Sample], new: Sample) -> tuple[Sample, ...]:
    """Oldest first. A label replaces an older one at its place, so that calibrating again starts anew."""
    kept = [old for old in samples if old.kind != new.kind or np.linalg.norm(old.point_m - new.point_m) > SAME_PLACE_M]
    kept.append(new)
    training, references = split([sample for sample in kept if wanted(kept, sample.kind)])
    return (*training[-MOST_TRAINING:], *references[-MOST_REFERENCES:])


def split(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The training samples and the references."""
    return [one for one in samples if one.kind != "reference"], [one for one in samples if one.kind == "reference"]


def to_arrays(samples: Sequence[Sample]) -> dict[str, Array]:
    return {
        "kinds": np.array([_KINDS.index(sample.kind) for sample in samples], int),
        "points_m": np.reshape([sample.point_m for sample in samples], (-1, 3)),
        "head_rotations": np.reshape([sample.head.rotation for sample in samples], (-1, 3, 3)),
        "head_positions_m": np.reshape([sample.head.position_m for sample in samples], (-1, 3)),
        "images": np.reshape([sample.images for sample in samples], (-1, 2, *RECTIFIED_PX[::-1])),
    }


def from_arrays(state: Mapping[str, Array]) -> list[Sample]:
    kinds = stored(state, "kinds", None)
    points_m, positions_m = (stored(state, name, len(kinds), 3) for name in ("points_m", "head_positions_m"))
    heads = map(Pose, stored(state, "head_rotations", len(kinds), 3, 3), positions_m)
    images = stored(state, "images", len(kinds), 2, *RECTIFIED_PX[::-1]).astype(np.float32)
    samples = []
    for kind, point_m, head, pair in zip(kinds, points_m, heads, images, strict=True):
        place = camera_place(head)
        if place is None or kind not in range(len(_KINDS)):
            raise ValueError("it holds a sample that cannot have been learned")
        samples.append(Sample(_KINDS[int(kind)], point_m, head, place, pair))
    return samples
