"""The default estimator: the eye network's reading, corrected by what is learned of this person and this desk."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import Eyes, from_angles, to_angles
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze
from ambient_gaze.gaze.fused.evidence import KINDS, SURPRISING, belief, new_sample
from ambient_gaze.gaze.fused.features import describe, describe_fixation, tangents
from ambient_gaze.gaze.fused.fitting import Fitting
from ambient_gaze.gaze.fused.migration import is_format_1, migrated
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.placement import placement_jacobian
from ambient_gaze.gaze.fused.posterior import Prediction
from ambient_gaze.gaze.fused.smoothing import Smoother
from ambient_gaze.gaze.fused.viewing import Viewing
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.label import Label
from ambient_gaze.saliency.maps import SaliencyMap

NEW_SETUP_RAD2 = np.radians(1.0) ** 2
HEAVY_TAILS = 1.1  # errors are not quite Gaussian; this much more variance keeps 95% inside the 95% ellipse
NEAREST_TARGET_M = 0.05
AVERAGED_NS = 180_000_000  # a longer stretch would trail a target that moves


class FusedEstimator(Estimator):
    is_tied_to_screen = False

    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        super().__init__(settings, screen, live)
        self._live = live
        self._fitting, self._smoother = Fitting(Model(), screen, live), Smoother()
        self._viewing = Viewing(screen, self._read) if screen else None
        self._fixation_starts_ns: deque[int] = deque(maxlen=256)
        self._anchor_m: Array = np.zeros(3)

    def estimate(self, reading: Reading) -> Gaze:
        stamp_ns, origin_m = reading.eyes.stamp_ns, reading.eyes.head.position_m
        self._fitting.keep_up(stamp_ns)
        row = describe(reading)
        prediction = self._fitting.known.predict(row)
        direction = row["axes"] @ from_angles(prediction.angles_rad)
        steady = self._smooth(stamp_ns, origin_m, direction, row["noise_rad2"])
        turns = tangents(prediction.angles_rad) @ row["axes"].T
        return self._gaze(stamp_ns, origin_m, steady if self.settings.smoothing else direction, turns, prediction)

    def learn(self, label: Label, recent: Sequence[Reading]) -> bool:
        last_ns = recent[-1].eyes.stamp_ns
        start_ns = next((ns for ns in reversed(self._fixation_starts_ns) if ns <= last_ns), last_ns)
        start_ns = max(start_ns, last_ns - AVERAGED_NS)
        # The frame on which a saccade was noticed may have caught the eyes on their way.
        row = describe_fixation([each for each in recent if each.eyes.stamp_ns > start_ns] or recent[-1:], self._read)
        pose, point_m, target_m = self.screen_pose(), label.point, label.point
        if label.kind != "target":
            if self.screen is None or pose is None:
                return False
            target_m = pose.apply(point_m := self.screen.to_metres(label.point))
        if np.linalg.norm(target_m - row["position_m"]) < NEAREST_TARGET_M:
            return False
        sample = new_sample(row, point_m, label.kind != "target", *KINDS[label.kind])
        prediction = self._fitting.known.predict(row)
        miss_rad = to_angles((target_m - row["position_m"]) @ row["axes"]) - prediction.angles_rad
        sample["weight"] = belief(sample, miss_rad, prediction.variance_rad2)
        surprise = (miss_rad**2 / (prediction.variance_rad2 + sample["label_rad2"])).sum()
        self._fitting.add_label(sample, miss_rad if surprise > SURPRISING else None)
        self._fitting.keep_up(last_ns)
        return True

    def watch(self, reading: Reading, saliency: SaliencyMap) -> None:
        if self._viewing:
            self._viewing.add(reading, saliency, self._smoother.fixation_start_ns)
            self._take_watched(rest=False)

    def finish(self) -> None:
        self._take_watched(rest=True)
        self._fitting.finish()

    def state(self) -> dict[str, Array]:
        return self._fitting.model.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        state = migrated(state) if is_format_1(state) else state
        self._fitting = Fitting(Model.restored(state, self._read), self.screen, self._live)

    def adapt_to_new_setup(self) -> bool:
        self._fitting.finish()
        self._fitting = Fitting(self._fitting.model.in_a_new_setup(NEW_SETUP_RAD2), self.screen, self._live)
        return True

    def learned_from_a_mirror(self) -> bool:
        return self._fitting.model.opposes_the_network()

    def screen_pose(self) -> Pose | None:
        return self._fitting.known.screen_pose

    @cached_property
    def _network(self) -> EyeNetwork:
        return EyeNetwork()

    def _read(self, eyes: Eyes) -> Reading:
        return self._network.read(eyes)

    def _take_watched(self, rest: bool) -> None:
        if self._viewing and (watched := self._viewing.take(self._fitting.known, rest)):
            self._fitting.add_watched(*watched)

    def _smooth(self, stamp_ns: int, origin_m: Array, direction: Array, noise_rad2: Array) -> Array:
        """Smooths the point looked at, taken to be as far away as the camera, as seen from where the fixation began."""
        reach_m = float(np.sqrt(origin_m @ origin_m))
        anchor_m = self._anchor_m if self._fixation_starts_ns else origin_m
        seen = origin_m + reach_m * direction - anchor_m
        angles_rad = self._smoother.update(stamp_ns, to_angles(seen), noise_rad2)
        steady = unit(anchor_m + np.sqrt(seen @ seen) * from_angles(angles_rad) - origin_m)
        if self._smoother.fixation_start_ns == stamp_ns:
            self._fixation_starts_ns.append(stamp_ns)
            self._anchor_m, self._smoother.angles_rad = origin_m, to_angles(steady)
        return steady

    def _gaze(self, stamp_ns: int, origin_m: Array, direction: Array, turns: Array, prediction: Prediction) -> Gaze:
        """`turns` (2, 3) says how the direction moves with each angle."""
        known, pose = self._fitting.known, self.screen_pose()

        def covariance_rad2(per_placement: Array) -> Array:
            shared = per_placement @ known.placement_covariance @ per_placement.T
            return HEAVY_TAILS * (np.diag(prediction.variance_rad2) + shared)

        spread = turns.T @ covariance_rad2(prediction.per_placement) @ turns
        if self.screen is None or pose is None:
            return Gaze(stamp_ns, origin_m, direction, spread)
        start_m, along = (origin_m - pose.position_m) @ pose.rotation, direction @ pose.rotation
        if start_m[2] >= 0 or along[2] < 0.05:  # behind the screen, or looking along or away from it
            return Gaze(stamp_ns, origin_m, direction, spread)
        length_m, on_screen = -start_m[2] / along[2], turns @ pose.rotation
        px_per_rad = (on_screen[:, :2] - on_screen[:, 2:] * along[:2] / along[2]) * length_m / self.screen.pixel_m
        per_placement = prediction.per_placement - placement_jacobian(turns / length_m, origin_m + length_m * direction)
        point_px = (start_m[:2] + length_m * along[:2]) / self.screen.pixel_m
        covariance_px2 = px_per_rad.T @ covariance_rad2(per_placement) @ px_per_rad
        return Gaze(stamp_ns, origin_m, direction, spread, point_px, covariance_px2)
