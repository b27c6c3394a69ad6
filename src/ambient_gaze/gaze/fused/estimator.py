"""A ridge regression on the reading's residual."""

from collections.abc import Mapping, Sequence

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import view_axes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.pose import unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.label import Label


class FusedEstimator(Estimator):
    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        super().__init__(settings, screen, live)
        self._gram, self._moment, self._weights = np.eye(70), np.zeros((70, 2)), np.zeros((70, 2))

    def _features(self, reading: Reading) -> Array:
        head = reading.eyes.head
        return np.r_[3, 5 * reading.angles_rad, 5 * head.rotation[:, 0] @ view_axes(head), 0.3 * reading.features]

    def estimate(self, reading: Reading) -> Gaze | None:
        head, pose = reading.eyes.head, self.screen_pose()
        direction = view_axes(head) @ unit(np.r_[reading.angles_rad + self._features(reading) @ self._weights, -1])
        spread = (np.eye(3) - np.outer(direction, direction)) * 0.002
        point = self.screen.hit_px(pose, head.position_m, direction) if self.screen and pose else None
        if point is None or np.isnan(point).any():
            return Gaze(reading.eyes.stamp_ns, head.position_m, direction, spread)
        return Gaze(reading.eyes.stamp_ns, head.position_m, direction, spread, point, np.eye(2) * 1e4)

    def learn(self, label: Label, recent: Sequence[Reading]) -> bool:
        head, pose, target = recent[-1].eyes.head, self.screen_pose(), label.point
        if label.kind != "target" and self.screen and pose:
            target = pose.apply(self.screen.to_metres(label.point))
        seen, features = (target - head.position_m) @ view_axes(head), self._features(recent[-1])
        self._gram += np.outer(features, features)
        self._moment += np.outer(features, -seen[:2] / seen[2] - recent[-1].angles_rad)
        self._weights = np.linalg.solve(self._gram, self._moment)
        return True

    def state(self) -> dict[str, Array]:
        return {"gram": self._gram, "moment": self._moment}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._gram, self._moment = state["gram"], state["moment"]
        self._weights = np.linalg.solve(self._gram, self._moment)
