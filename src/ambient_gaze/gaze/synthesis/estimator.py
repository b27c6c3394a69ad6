"""The `synthesis` method: it learns from dots under one head pose and four head turns, and estimates a direction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze
from ambient_gaze.gaze.learner import Learner
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.synthesis.model import SynthesisModel
from ambient_gaze.gaze.synthesis.rectification import camera_place, rectify
from ambient_gaze.gaze.synthesis.samples import Sample, from_arrays, including, to_arrays, wanted
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

AVERAGED_NS = 110_000_000  # the frames this close before a label share its fixation, and averaging them removes noise


class SynthesisEstimator(Estimator):
    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        super().__init__(settings, screen, live)
        self._samples: tuple[Sample, ...] = ()
        self._learner: Learner[SynthesisModel | None, tuple[Sample, ...]] = Learner(
            None, lambda _, versions: SynthesisModel.fitted(versions[-1], screen), live
        )

    def estimate(self, reading: Reading) -> Gaze | None:
        eyes, model, place = reading.eyes, self._learner.model(), camera_place(reading.eyes.head)
        if model is None or place is None or not reading.is_read.any():
            return None
        in_head, deviation_rad = model.gaze_in_head(rectify(eyes), place, reading.is_read)
        direction, origin_m = eyes.head.rotation @ in_head, eyes.head.position_m
        covariance = deviation_rad**2 * (np.eye(3) - np.outer(direction, direction))
        gaze = Gaze(eyes.stamp_ns, origin_m, direction, covariance)
        return _on_screen(gaze, self.screen, model.screen_pose) if self.screen and model.screen_pose else gaze

    def learn(self, label: Label, recent: Sequence[Reading]) -> bool:
        last = recent[-1].eyes
        place, point_m = camera_place(last.head), label.point
        if label.kind != "target":
            if self.screen is None:
                return False
            point_m = self.screen.to_metres(label.point)
        if place is None or not recent[-1].is_read.all() or not wanted(self._samples, label.kind):
            return False
        whole = [each for each in recent if each.is_read.all()]
        views = [rectify(each.eyes) for each in whole if last.stamp_ns - each.eyes.stamp_ns <= AVERAGED_NS]
        sample = Sample(label.kind, point_m, last.head, place, np.mean(views, axis=0))
        self._samples = including(self._samples, sample)
        self._learner.add(self._samples)
        return True

    def finish(self) -> None:
        self._learner.model(wait=True)

    def state(self) -> dict[str, Array]:
        return to_arrays(self._samples)

    def restore(self, state: Mapping[str, Array]) -> None:
        self._samples = tuple(from_arrays(state))
        self._learner.add(self._samples)

    def screen_pose(self) -> Pose | None:
        model = self._learner.model()
        return model.screen_pose if model else super().screen_pose()


def _on_screen(gaze: Gaze, screen: Screen, pose: Pose) -> Gaze:
    point_px = screen.hit_px(pose, gaze.origin_m, gaze.direction)
    slopes_px = screen.hit_slopes_px(pose, gaze.origin_m, gaze.direction)
    if not np.isfinite(slopes_px).all():
        return gaze
    return replace(gaze, point_px=point_px, covariance_px2=slopes_px.T @ gaze.direction_covariance @ slopes_px)
