"""Algorithm 1: from the kept samples to anchors, and from an eye image to a gaze direction in the head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.synthesis.anchors import Anchor, ReferenceFlows, anchors_for
from ambient_gaze.gaze.synthesis.samples import Sample, split
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen

FEWEST_TRAINING = 5
USUAL_EYE_LEVEL = 1 / 3  # of the way down the screen
LEAST_DEVIATION_RAD = np.radians(0.7)
DEVIATION_PER_ERROR_RAD = np.radians(2.5)  # for each unit of reconstruction error, which grows with new poses and light


@dataclass(frozen=True, eq=False)
class SynthesisModel:
    screen_pose: Pose | None
    gazes: Array  # (training samples, 3): unit vectors in the head frame
    places: Array  # (anchors, 2)
    anchors: list[Anchor]
    deviation_rad: float  # along each axis, at the default pose

    @classmethod
    def fitted(cls, samples: Sequence[Sample], screen: Screen | None) -> "SynthesisModel | None":
        training, references = split(samples)
        if len(training) < FEWEST_TRAINING:
            return None
        screen_pose = screen.pose(likely_tilt_deg(screen, training)) if screen else None
        gazes = np.array([sample.gaze_in_head(screen_pose) for sample in training])
        pairs = [(training[np.argmax(gazes @ turned.gaze_in_head(screen_pose))], turned) for turned in references]
        places, anchors = anchors_for(training, ReferenceFlows.measured(pairs))
        return cls(screen_pose, gazes, places, anchors, _left_out_deviation_rad(anchors[len(anchors) // 2], gazes))

    def gaze_in_head(self, images: Array, place: Array, is_read: Array) -> tuple[Array, float]:
        """The direction for the rectified eyes that are read, and its deviation along each axis in radians."""
        anchor = self.anchors[((self.places - place) ** 2).sum(1).argmin()]
        weights, error = anchor.weights(images, is_read)
        return unit(weights @ self.gazes), float(np.hypot(self.deviation_rad, DEVIATION_PER_ERROR_RAD * error))


def likely_tilt_deg(screen: Screen, training: Sequence[Sample]) -> float:
    """The screen's own figure, or else the tilt that puts the eyes level with the usual part of the screen.

    A wrong tilt turns the training gazes one way and the estimate back, so only its parallax remains as an error.
    """
    if screen.camera_tilt_deg is not None:
        return screen.camera_tilt_deg
    _, down_m, ahead_m = np.median([sample.head.position_m for sample in training], axis=0)
    below_camera_m = USUAL_EYE_LEVEL * screen.height_m - screen.camera_position_m[1]
    sine = np.clip(below_camera_m / np.hypot(down_m, ahead_m), -0.7, 0.7)
    return float(np.degrees(np.arcsin(sine) - np.arctan2(down_m, ahead_m)))


def _left_out_deviation_rad(anchor: Anchor, gazes: Array) -> float:
    """How well each training sample is estimated from the others."""
    misses_rad = []
    for sample, gaze in enumerate(gazes):
        estimated = unit(anchor.weights_without(sample) @ np.delete(gazes, sample, axis=0))
        misses_rad.append(np.linalg.norm(estimated - gaze))
    return max(float(np.mean(misses_rad) / np.sqrt(np.pi / 2)), LEAST_DEVIATION_RAD)
