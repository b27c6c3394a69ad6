"""The default estimator: the eye network's reading, corrected by what is learned of this person and this desk."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.eyes.crop import Eyes, from_angles, to_angles
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Findings, Gaze
from ambient_gaze.gaze.fused.aiming import aimed
from ambient_gaze.gaze.fused.evidence import KINDS, new_sample
from ambient_gaze.gaze.fused.features import describe, describe_fixation, tangents
from ambient_gaze.gaze.fused.findings import findings_of
from ambient_gaze.gaze.fused.fitting import FINAL_ROUNDS, Fitting, Watched
from ambient_gaze.gaze.fused.migration import is_format_1, migrated
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.one_eye import SAMPLES_TO_TRY
from ambient_gaze.gaze.fused.posterior import Posterior
from ambient_gaze.gaze.fused.settling import Settling
from ambient_gaze.gaze.fused.smoothing import Smoother
from ambient_gaze.gaze.fused.table import Row
from ambient_gaze.gaze.fused.viewing import Viewing
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

NEAREST_TARGET_M = 0.05
AVERAGED_NS = 180_000_000  # a longer stretch would trail a target that moves
SURPRISING, ASTONISHING = 6.0, 13.8  # chi-squared, exceeded by one honest label in twenty and in a thousand
SURPRISES_KEPT = 9


class FusedEstimator(Estimator):
    is_tied_to_screen = False
    undoes_scaling = True

    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        super().__init__(settings, screen, live)
        self._live = live
        self._start_from(Model.untaught(screen))
        self._smoother, self._settling = Smoother(), Settling(screen)
        self._viewing = Viewing(screen, self._read) if screen else None

    def estimate(self, reading: Reading) -> Gaze:
        stamp_ns, origin_m = reading.eyes.stamp_ns, reading.eyes.head.position_m
        self._fitting.keep_up(stamp_ns)
        row = describe(reading)
        known = self._fitting.known
        prediction = known.predict(row)
        direction = row["axes"] @ from_angles(prediction.angles_rad)
        steady = self._smoother.update(stamp_ns, origin_m, direction, row["noise_rad2"])
        direction = steady if self.settings.smoothing else direction
        if self.settings.settling and not isinstance(known, Posterior):  # nothing is believed of this person yet
            offset_rad = self._settling.update(reading.eyes, to_angles(steady @ row["axes"]))
            direction = row["axes"] @ from_angles(to_angles(direction @ row["axes"]) - [0, offset_rad])
        turns = tangents(prediction.angles_rad) @ row["axes"].T
        return aimed(stamp_ns, origin_m, direction, turns, prediction, known)

    def learn(self, label: Label, recent: Sequence[Reading]) -> bool:
        if label.kind == "target":
            point_m = label.point
        elif self.screen:
            point_m = self.screen.to_metres(label.point)
        else:
            return False
        row = describe_fixation(self._last_fixation(recent), self._read, len(self._fitting.model) < SAMPLES_TO_TRY)
        sample = new_sample(row, point_m, label.kind != "target", *KINDS[label.kind])
        sample["label_reach"] = np.array(self.label_reach)
        offset_m = self._seen_at_m(sample) - row["position_m"]
        if np.linalg.norm(offset_m) < NEAREST_TARGET_M:
            return False
        prediction = self._fitting.known.predict(row)
        miss_rad = to_angles(offset_m @ row["axes"]) - prediction.angles_rad
        self._surprises.append(float((miss_rad**2 / (prediction.variance_rad2 + sample["label_rad2"])).sum()))
        self._fitting.add(sample, is_urgent=min(list(self._surprises)[-2:]) > SURPRISING)  # something may have moved
        self._fitting.keep_up(recent[-1].eyes.stamp_ns)
        return True

    def watch(self, reading: Reading, saliency: SaliencyMap) -> None:
        if self._viewing:
            self._viewing.add(reading, saliency, self._smoother.fixation_start_ns(reading.eyes.stamp_ns))
            self._take_watched(rest=False)

    def finish(self) -> None:
        self._take_watched(rest=True)
        self._fitting.finish()

    def state(self) -> dict[str, Array]:
        return self._fitting.model.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        if is_format_1(state):
            self._start_from(
                Model.restored(migrated(state, self._read), self.screen, self._read).refitted(FINAL_ROUNDS)
            )
        else:
            self._start_from(Model.restored(state, self.screen, self._read))

    def adapt_to_new_setup(self) -> bool:
        self._fitting.finish()
        self._start_from(self._fitting.model.in_a_new_setup())
        return True

    def learned_from_a_mirror(self) -> bool:
        return self._fitting.model.desk.mirrored

    def findings(self) -> Findings:
        astonishing = sum(surprise > ASTONISHING for surprise in self._surprises)
        found = findings_of(self._fitting.model, self._fitting.known)
        return replace(found, misses_far_exceed_doubt=2 * astonishing > SURPRISES_KEPT)

    def screen_pose(self) -> Pose | None:
        return self._fitting.known.screen_pose

    def meant_px(self, point_px: Array) -> Array:
        if self.screen is None:
            return point_px
        return self._fitting.model.desk.meant_m(self.screen, self.screen.to_metres(point_px))[:2] / self.screen.pixel_m

    @cached_property
    def _network(self) -> EyeNetwork:
        return EyeNetwork()

    def _read(self, eyes: Eyes) -> Reading:
        return self._network.read(eyes)

    def _start_from(self, model: Model) -> None:
        self._fitting = Fitting(model, self._live)
        self._surprises: deque[float] = deque(maxlen=SURPRISES_KEPT)  # of the latest labels, before they were learned

    def _last_fixation(self, recent: Sequence[Reading]) -> Sequence[Reading]:
        last_ns = recent[-1].eyes.stamp_ns
        start_ns = max(self._smoother.fixation_start_ns(last_ns), last_ns - AVERAGED_NS)
        # The frame on which a saccade was noticed may have caught the eyes on their way.
        return [each for each in recent if each.eyes.stamp_ns > start_ns] or recent[-1:]

    def _seen_at_m(self, sample: Row) -> Array:
        """Where the label lies at the desk now believed, in the frame that the pictures show."""
        placement = self._fitting.known.placement
        if self.screen and sample["on_screen"]:
            return placement.pose.apply(placement.desk.size * placement.desk.meant_m(self.screen, sample["screen_m"]))
        return placement.desk.flip * sample["target_m"]

    def _take_watched(self, rest: bool) -> None:
        if self._viewing and (watched := self._viewing.take(self._fitting.known, rest)):
            self._fitting.add(Watched(*watched), is_urgent=True)
