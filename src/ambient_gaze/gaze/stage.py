"""Eye crops in, gaze out: what every method needs around it."""

import logging
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import ProfileError
from ambient_gaze.eyes.blinks import BlinkDetector
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze
from ambient_gaze.gaze.keeper import ProfileKeeper
from ambient_gaze.gaze.methods import new_estimator
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.head.state import OWNER
from ambient_gaze.labels.label import Label
from ambient_gaze.labels.labeller import MEMORY_NS, MOST_WAITING
from ambient_gaze.saliency.maps import SaliencyMap

logger = logging.getLogger(__name__)
RECENT_NS = 500_000_000
LOST_FRAME_NS = 70_000_000  # if a label's own frame never came, a neighbour this close serves
STALE_SALIENCY_NS = 2_000_000_000
MOST_FRAMES = 1200
LONGEST_BLINK_NS, BLINK_DOUBLING_NS = 500_000_000, 200_000_000


@dataclass(frozen=True, eq=False)
class GazeResult:
    gaze: Gaze | None  # None while the eyes stay shut, and until a method that needs labels has enough
    blink: bool
    closure: float  # 0 open, 1 shut


class GazeStage:
    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool = False) -> None:
        self.settings, self.screen, self.frozen = settings, screen, settings.freeze
        self._live = live
        self._network = EyeNetwork()
        self._keeper = ProfileKeeper(settings, live)
        self._seen: deque[tuple[Reading, GazeResult]] = deque(maxlen=MOST_FRAMES)
        self._waiting: deque[Label] = deque(maxlen=MOST_WAITING)
        self._maps: deque[SaliencyMap] = deque(maxlen=64)
        self._errors_deg: deque[float] = deque(maxlen=20)
        self._unsaved_since_ns: int | None = None
        self._last_gaze: Gaze | None = None
        self._start_afresh()
        self._keeper.load(self._owner)
        if screen:
            self._keeper.note_screen(screen, self._owner)

    @property
    def face(self) -> dict[str, Array]:
        """The head tracker's state, which the profile holds too."""
        return self._keeper.face

    @face.setter
    def face(self, state: dict[str, Array]) -> None:
        self._keeper.face = state

    @property
    def labels_learned(self) -> int:
        return self._keeper.labels_learned

    @property
    def error_deg(self) -> float | None:
        """The median miss of the latest labels, each estimated before it was learned."""
        return float(np.median(self._errors_deg)) if self._errors_deg else None

    def screen_pose(self) -> Pose | None:
        return self._owner.screen_pose()

    def note_camera(self, camera: Camera) -> None:
        """Call with the first camera and any other: a profile learned with a different one is adapted or refused."""
        self._keeper.note_camera(camera, self._owner)

    def process(self, eyes: Eyes) -> GazeResult:
        self._move_time_to(eyes.stamp_ns)
        if eyes.person != self._person:
            self._meet(eyes.person)
        reading = self._network.read(eyes)
        blink = self._blinks.update(reading)
        if not blink:
            self._last_gaze = self._estimator.estimate(reading)
        result = GazeResult(_held(self._last_gaze, eyes) if blink else self._last_gaze, blink, reading.closure)
        self._seen.append((reading, result))
        if self._maps and not (blink or self.frozen):
            self._watch(reading)
        self._learn_what_is_due()
        self._save_if_due(eyes.stamp_ns)
        return result

    def learn(self, label: Label) -> None:
        """Take a label from the labeller; it waits for its frame if that is still on its way."""
        self._waiting.append(label)
        self._learn_what_is_due()

    def show(self, saliency: SaliencyMap) -> None:
        self._maps.append(saliency)

    def reset(self) -> None:
        """Forget everyone. The profile follows when it is next written."""
        self._start_afresh()
        self._keeper.face, self._keeper.labels_learned = {}, 0
        self._seen.clear()
        self._errors_deg.clear()

    def save(self) -> None:
        """Write the profile now, if one is named, with every pending fit in it."""
        self._owner.finish()
        self._keeper.save(self._owner, wait=True)
        self._unsaved_since_ns = None

    def finish(self) -> None:
        """At the end of the input: save, unless frozen throughout."""
        if not self.frozen or self._unsaved_since_ns is not None:
            self.save()

    def _start_afresh(self) -> None:
        self._owner = new_estimator(self.settings, self.screen, self._live)
        self._meet(OWNER)

    def _meet(self, person: int) -> None:
        """Someone else gets an estimator of their own, which is never saved."""
        self._person, self._blinks = person, BlinkDetector()
        self._last_gaze = None
        self._estimator: Estimator = (
            self._owner if person == OWNER else new_estimator(self.settings, self.screen, self._live)
        )

    def _move_time_to(self, stamp_ns: int) -> None:
        if self._seen and stamp_ns < self._seen[-1][0].eyes.stamp_ns:
            self._seen.clear()
            self._maps.clear()
        while self._seen and self._seen[0][0].eyes.stamp_ns < stamp_ns - MEMORY_NS:
            self._seen.popleft()

    def _watch(self, reading: Reading) -> None:
        stamp_ns = reading.eyes.stamp_ns
        shown = next((saliency for saliency in reversed(self._maps) if saliency.stamp_ns <= stamp_ns), None)
        if shown and self.screen and stamp_ns - shown.stamp_ns < STALE_SALIENCY_NS:
            self._estimator.watch(reading, shown)
            self._note_change(stamp_ns)

    def _learn_what_is_due(self) -> None:
        for label in [
            each for each in self._waiting if self._seen and each.stamp_ns <= self._seen[-1][0].eyes.stamp_ns
        ]:
            self._waiting.remove(label)
            reading, result = min(self._seen, key=lambda seen: abs(seen[0].eyes.stamp_ns - label.stamp_ns))
            target_m = self._target_m(label)
            in_time = abs(reading.eyes.stamp_ns - label.stamp_ns) <= LOST_FRAME_NS
            if target_m is None or not in_time or result.blink or reading.eyes.person != self._person:
                continue
            if result.gaze:
                cosine = result.gaze.direction @ unit(target_m - result.gaze.origin_m)
                self._errors_deg.append(float(np.degrees(np.arccos(np.clip(cosine, -1, 1)))))
            if not self.frozen and self._estimator.learn(label, self._leading_to(reading)):
                self._keeper.labels_learned += self._person == OWNER
                self._note_change(label.stamp_ns)

    def _target_m(self, label: Label) -> Array | None:
        """The label in the optical frame; None for a point that is on no known screen."""
        if label.kind == "target":
            return label.point
        pose = self._estimator.screen_pose()
        if pose is None or self.screen is None or (label.point < 0).any() or (label.point > self.screen.size_px).any():
            return None
        return pose.apply(self.screen.to_metres(label.point))

    def _leading_to(self, last: Reading) -> list[Reading]:
        return [
            reading
            for reading, result in self._seen
            if 0 <= last.eyes.stamp_ns - reading.eyes.stamp_ns <= RECENT_NS
            and not result.blink
            and reading.eyes.person == last.eyes.person
        ]

    def _note_change(self, stamp_ns: int) -> None:
        if self._unsaved_since_ns is None:
            self._unsaved_since_ns = stamp_ns

    def _save_if_due(self, stamp_ns: int) -> None:
        since_ns = self._unsaved_since_ns
        if self._live and since_ns is not None and abs(stamp_ns - since_ns) >= self.settings.save_period_s * 1e9:
            self._unsaved_since_ns = None
            try:
                self._keeper.save(self._owner, wait=False)
            except ProfileError as error:  # a full disk must not stop the stream
                logger.error("%s", error)
                self._unsaved_since_ns = stamp_ns


def _held(gaze: Gaze | None, eyes: Eyes) -> Gaze | None:
    """The eyes seldom leave their point in a blink, so the last gaze stands, less sure as time passes."""
    if gaze is None or not 0 <= eyes.stamp_ns - gaze.stamp_ns <= LONGEST_BLINK_NS:
        return None
    growth = 1 + (eyes.stamp_ns - gaze.stamp_ns) / BLINK_DOUBLING_NS
    covariance_px2 = None if gaze.covariance_px2 is None else growth * gaze.covariance_px2
    spread = growth * gaze.direction_covariance
    return replace(gaze, stamp_ns=eyes.stamp_ns, direction_covariance=spread, covariance_px2=covariance_px2)
