"""Teaches an estimator from paired labels, and teaches it anew when they turn out to belong to other frames."""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.head import PICTURE
from ambient_gaze.datatypes.label import Label
from ambient_gaze.gaze.estimator import Estimator
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.fates import Fate
from ambient_gaze.labels.heard import HeardLabel, SeenFrame
from ambient_gaze.labels.tally import Tally

LATEST_MISSES, FEWEST_MISSES = 20, 8
LABEL_SCATTER_RAD = np.radians(0.6)  # of a click about the gaze
FAR_DEVIATIONS = 4.0  # for the median miss; an honest one is 1.2, and the 95% ellipse lies at 2.4
MOST_RETRACTABLE = 64


@dataclass(eq=False)
class _Checkpoint:
    state: dict[str, Array]
    labels: list[HeardLabel] = field(default_factory=list)  # offered to the estimator since


class Teacher:
    """For one estimator, and the person whose it is."""

    def __init__(self, estimator: Estimator, person: int, tally: Tally) -> None:
        self.estimator, self.person = estimator, person
        self.labels_learned = 0
        self._tally = tally
        self._disbelieved_by_others = tally.disbelieved - estimator.findings().labels_disbelieved
        self._checkpoint: _Checkpoint | None = None
        self._misses: deque[tuple[float, float]] = deque(maxlen=LATEST_MISSES)  # in radians, and in stated deviations

    @property
    def error_deg(self) -> float | None:
        """The median miss of the latest labels, each estimated before it was learned."""
        return float(np.degrees(np.median([miss_rad for miss_rad, _ in self._misses]))) if self._misses else None

    @property
    def misses_far_exceed_doubt(self) -> bool:
        if self.estimator.findings().misses_far_exceed_doubt:
            return True
        return len(self._misses) >= FEWEST_MISSES and np.median(self._misses, axis=0)[1] > FAR_DEVIATIONS

    def teach(self, labels: list[HeardLabel], frozen: bool) -> list[Label]:
        """Takes labels that are newly paired or withheld. Returns those that have a frame, with its stamp."""
        if any(heard.fate in (Fate.LEARNED, Fate.COMPARED) for heard in labels):
            self._misses.clear()
            labels = list(dict.fromkeys(self._take_back(labels) + labels))
        paired = []
        for heard in labels:
            if heard.fate == Fate.LEARNED or heard.pairing is None:  # it is too late to take it back
                continue
            frame = heard.pairing.frame
            label = replace(heard.label, stamp_ns=frame.stamp_ns) if frame else heard.label
            self._tally.record(heard, self._offer(heard, label, frozen))
            paired += [label] if frame else []
        if self._checkpoint and not self._may_need(self._checkpoint):
            self.settle()
        return paired

    def settle(self) -> None:
        """Nothing that was learned so far will be taken back."""
        self._checkpoint = None

    def count_disbelieved(self) -> None:
        self._tally.disbelieved = self._disbelieved_by_others + self.estimator.findings().labels_disbelieved

    def _offer(self, heard: HeardLabel, label: Label, frozen: bool) -> Fate:
        pairing = heard.pairing
        assert pairing
        if pairing.fault or pairing.frame is None:
            return pairing.fault or Fate.NO_FRAME
        reading = pairing.lead_up[-1]
        if reading.eyes.person == PICTURE:
            return Fate.PICTURE
        if reading.eyes.person != self.person:
            return Fate.OTHER_PERSON
        if heard.fate is None or frozen:  # or else the frame's estimate may stem from labels that were taken back
            self._note_miss(label, pairing.frame)
        if frozen or heard.fate == Fate.COMPARED:
            return Fate.COMPARED
        if heard.is_withheld:
            return Fate.OTHER_COORDINATES
        if heard.is_provisional and self._checkpoint is None:
            self._checkpoint = _Checkpoint({name: np.array(part) for name, part in self.estimator.state().items()})
        if self._checkpoint:
            self._checkpoint.labels.append(heard)
        if not self.estimator.learn(label, pairing.lead_up):
            return Fate.DECLINED if reading.is_read.all() else Fate.EYES_HIDDEN
        self.labels_learned += 1
        self.count_disbelieved()
        return Fate.LEARNED

    def _take_back(self, changed: list[HeardLabel]) -> list[HeardLabel]:
        """Go back to before the changed labels, if that is possible. Returns all that must be taught again."""
        checkpoint = self._checkpoint
        if checkpoint is None or not any(heard.fate == Fate.LEARNED for heard in set(changed) & set(checkpoint.labels)):
            return []
        self.estimator.finish()
        self.estimator.restore(checkpoint.state)
        self.count_disbelieved()
        taken_back, checkpoint.labels = checkpoint.labels, []
        for heard in taken_back:
            self.labels_learned -= heard.fate == Fate.LEARNED
            self._tally.record(heard, Fate.NO_FRAME)
        return taken_back

    def _may_need(self, checkpoint: _Checkpoint) -> bool:
        is_open = not checkpoint.labels or any(heard.is_provisional for heard in checkpoint.labels)
        return is_open and len(checkpoint.labels) <= MOST_RETRACTABLE

    def _note_miss(self, label: Label, frame: SeenFrame) -> None:
        if frame.ray is None:
            return
        (origin_m, direction, covariance_rad2), estimator = frame.ray, self.estimator
        if label.kind != "target":
            label = replace(label, point=estimator.meant_px(label.point))
        wanted = unit(target_of(label, estimator.screen, estimator.screen_pose()) - origin_m)
        miss_rad = float(np.arccos(np.clip(direction @ wanted, -1, 1)))
        deviation_rad = np.sqrt(np.trace(covariance_rad2) / 2 + LABEL_SCATTER_RAD**2)
        self._misses.append((miss_rad, miss_rad / deviation_rad))


def target_of(label: Label, screen: Screen | None, pose: Pose | None) -> Array:
    """A label's point in the optical frame, for a screen at this pose."""
    if label.kind == "target":
        return label.point
    assert screen and pose, "a point on no screen has been refused before"
    return pose.apply(screen.to_metres(label.point))
