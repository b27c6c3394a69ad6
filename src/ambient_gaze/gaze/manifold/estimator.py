"""The `manifold` method: it learns from clicks, and estimates a point on the screen."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze, gaze_through_point
from ambient_gaze.gaze.learner import Learner
from ambient_gaze.gaze.manifold.blinks import GUARD_NS, CorrelationGate
from ambient_gaze.gaze.manifold.model import ManifoldModel, Prediction
from ambient_gaze.gaze.manifold.poses import pose_vector
from ambient_gaze.gaze.manifold.storage import from_arrays, to_arrays
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.screen import Screen

FEWEST_LABELS = 3  # a triangle
FEWEST_FOR_BLINKS = 30  # until then, a look in a new direction is as strange to the subspace as a blink
AVERAGED_FRAMES, AVERAGED_NS = 5, 250_000_000
_STAND_IN = Screen(500, 500, 0.5, 0.5)  # with no screen, targets are learned where their rays cross this one's plane


@dataclass(frozen=True, eq=False)
class Click:
    eyes: Eyes
    point: Array  # from the screen's top left, in its mean side


class ManifoldEstimator(Estimator):
    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        super().__init__(settings, screen, live)
        self._live, self._plane = live, screen or _STAND_IN
        self._plane_pose = self._plane.pose()
        self._unit_px = np.sqrt(self._plane.width_m * self._plane.height_m) / self._plane.pixel_m
        self._start_from(ManifoldModel())

    def estimate(self, reading: Reading) -> Gaze | None:
        eyes, model = reading.eyes, self._learner.model()
        can_estimate = model.eyes[0].count >= FEWEST_LABELS and reading.is_read.all()  # a sample is both eyes' look
        gaze = self._gaze(eyes, model) if can_estimate else None
        self._release_those_clear_of(eyes.stamp_ns)
        return gaze

    def learn(self, label: Label, recent: Sequence[Reading]) -> bool:
        eyes, point_px = recent[-1].eyes, label.point
        if label.kind == "target":
            point_px = self._plane.hit_px(self._plane_pose, eyes.head.position_m, label.point - eyes.head.position_m)
        if not (np.isfinite(point_px).all() and recent[-1].is_read.all()) or self._gate.rejects(eyes.stamp_ns):
            return False
        self._release_those_clear_of(eyes.stamp_ns)
        self._held.append(Click(eyes, point_px / self._unit_px))
        return True

    def finish(self) -> None:
        while self._held:
            self._release()
        self._learner.model(wait=True)

    def state(self) -> dict[str, Array]:
        return to_arrays(self._learner.model())

    def restore(self, state: Mapping[str, Array]) -> None:
        self._start_from(from_arrays(state))

    def _start_from(self, model: ManifoldModel) -> None:
        self._learner = Learner(model, self._teach, self._live)
        self._gate = CorrelationGate()
        self._held: deque[Click] = deque()  # each waits to see whether a blink follows it
        self._recent: deque[tuple[int, Prediction]] = deque(maxlen=AVERAGED_FRAMES if self.settings.smoothing else 1)

    def _gaze(self, eyes: Eyes, model: ManifoldModel) -> Gaze | None:
        appearance = model.appearance(eyes.image)
        if model.eyes[0].count >= FEWEST_FOR_BLINKS:
            self._gate.add(eyes.stamp_ns, appearance.correlation)
        if self._gate.rejects(eyes.stamp_ns):
            return None
        prediction = self._averaged(eyes.stamp_ns, model.predict(appearance.vectors, pose_vector(eyes.head)))
        covariance_px2 = np.diag((model.deviations * prediction.doubt * self._unit_px) ** 2)
        gaze = gaze_through_point(eyes, self._plane, self._plane_pose, prediction.point * self._unit_px, covariance_px2)
        return gaze if self.screen else replace(gaze, point_px=None, covariance_px2=None)

    def _averaged(self, stamp_ns: int, latest: Prediction) -> Prediction:
        """The temporal average, weighted by reliability (section 3.5.1)."""
        self._recent.append((stamp_ns, latest))
        recent = [prediction for then_ns, prediction in self._recent if 0 <= stamp_ns - then_ns <= AVERAGED_NS]
        reliabilities = np.array([prediction.reliability for prediction in recent])
        shares = reliabilities / reliabilities.sum()
        return Prediction(shares @ [prediction.point for prediction in recent], float(shares @ reliabilities))

    def _release_those_clear_of(self, stamp_ns: int) -> None:
        while self._held and abs(stamp_ns - self._held[0].eyes.stamp_ns) >= GUARD_NS:
            self._release()

    def _release(self) -> None:
        click = self._held.popleft()
        if not self._gate.rejects(click.eyes.stamp_ns):
            self._learner.add(click)

    def _teach(self, model: ManifoldModel, clicks: list[Click]) -> ManifoldModel:
        for click in clicks:
            vectors, pose = model.appearance(click.eyes.image).vectors, pose_vector(click.eyes.head)
            model = model.including(vectors, pose, click.point, self.settings.pose_clustering)
        return model
