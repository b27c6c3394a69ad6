"""Eye crops in, gaze out: what every method needs around it."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.blinks import BlinkDetector, EyeState
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze
from ambient_gaze.gaze.keeper import ProfileKeeper
from ambient_gaze.gaze.methods import new_estimator
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.setups import is_same_screen
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.head.state import OWNER
from ambient_gaze.labels.label import Label
from ambient_gaze.labels.labeller import MEMORY_NS, MOST_WAITING
from ambient_gaze.saliency.maps import SaliencyMap

RECENT_NS = 500_000_000
LOST_FRAME_NS = 70_000_000  # if a label's own frame never came, a neighbour this close serves
STALE_SALIENCY_NS = 2_000_000_000
MOST_FRAMES = 1200
LONGEST_BLINK_NS, BLINK_DOUBLING_NS = 500_000_000, 200_000_000


@dataclass(frozen=True, eq=False)
class GazeResult:
    gaze: Gaze | None  # None while the eyes are hidden or stay shut, and until a method that needs labels has enough
    eye_state: EyeState | None  # None with no face
    closure: float  # 0 open, 1 shut

    @property
    def blink(self) -> bool:
        return self.eye_state == EyeState.BLINKING


class GazeStage:
    """While it may learn into a profile, no other program can. Call `finish` to save, or `close` to give up."""

    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool = False, saves: bool = True) -> None:
        """Without `saves`, the profile is only a starting point."""
        self.settings = settings
        self._live = live
        self._network = EyeNetwork()
        self._keeper = ProfileKeeper(settings, screen, live, saves)
        self._seen: deque[tuple[Reading, GazeResult]] = deque(maxlen=MOST_FRAMES)
        self._waiting: deque[Label] = deque(maxlen=MOST_WAITING)
        self._maps: deque[SaliencyMap] = deque(maxlen=64)
        self._errors_deg: deque[float] = deque(maxlen=20)
        self._last_gaze: Gaze | None = None
        self._meet(OWNER)
        self.frozen = settings.freeze

    @property
    def screen(self) -> Screen | None:
        return self._keeper.screen

    @property
    def frozen(self) -> bool:
        return self._frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        """Thawing raises ProfileError while another program learns into the profile, or once one has."""
        if not frozen:
            self._keeper.claim()
        self._frozen = frozen

    @property
    def face(self) -> dict[str, Array]:
        """The head tracker's state, which the profile holds too."""
        return self._keeper.face

    @face.setter
    def face(self, state: dict[str, Array]) -> None:
        self._keeper.note_face(state, is_learned=not self.frozen)

    @property
    def profile_path(self) -> Path | None:
        return self._keeper.path

    @property
    def labels_learned(self) -> int:
        return self._keeper.labels_learned

    @property
    def error_deg(self) -> float | None:
        """The median miss of the latest labels, each estimated before it was learned."""
        return float(np.median(self._errors_deg)) if self._errors_deg else None

    def screen_pose(self) -> Pose | None:
        return self._keeper.estimator.screen_pose()

    def note_camera(self, camera: Camera, mirrored: bool | None = None) -> None:
        """Call with the first camera and any other: a profile learned with a different one is adapted or refused."""
        self._keeper.note_camera(camera, mirrored)

    def set_screen(self, screen: Screen) -> None:
        """Go on with another screen, and with all that is learned as far as the method can carry it over.

        Before the first frame, a profile that does not suit it is refused, as it would have been at the start.
        """
        earlier_screen, earlier = self.screen, self._estimator
        self._keeper.change_screen(screen, may_start_afresh=bool(self._seen))
        self._meet(self._person)
        if self._person != OWNER:
            earlier.finish()
            self._estimator.restore(earlier.state())
            is_same = earlier_screen is not None and is_same_screen(earlier_screen, screen)
            if not (is_same or self._estimator.adapt_to_new_setup()):
                self._meet(self._person)

    def process(self, eyes: Eyes) -> GazeResult:
        """Raises ProfileError while there is no screen, if the profile needs its own."""
        if self.screen is None:
            self._keeper.setup.note_lack_of_screen()
        self._move_time_to(eyes.stamp_ns)
        if eyes.person != self._person:
            self._meet(eyes.person)
        reading = self._network.read(eyes)
        eye_state = self._blinks.update(reading)
        result = GazeResult(self._gaze_for(reading, eye_state), eye_state, reading.closure)
        self._seen.append((reading, result))
        if self._maps and eye_state == EyeState.OPEN and not self.frozen:
            self._watch(reading)
        self._learn_what_is_due()
        if self._live:
            self._keeper.save_if_due(eyes.stamp_ns)
        return result

    def learn(self, label: Label) -> None:
        """Take a label from the labeller; it waits for its frame if that is still on its way."""
        self._waiting.append(label)
        self._learn_what_is_due()

    def show(self, saliency: SaliencyMap) -> None:
        self._maps.append(saliency)

    def reset(self) -> None:
        """Forget everyone, and empty the profile. While frozen, the profile stays, with all that was learned before."""
        self._keeper.reset(keep_file=self.frozen)
        self._meet(OWNER)
        self._seen.clear()
        self._errors_deg.clear()

    def save(self) -> None:
        """Write the profile now, if one is named, with every pending fit in it."""
        self._keeper.save()

    def finish(self) -> None:
        """At the end of the input: save what is new, and leave the profile to other programs."""
        self._keeper.finish(create=not self.frozen)

    def close(self) -> None:
        self._keeper.close()

    def _meet(self, person: int) -> None:
        """Someone else gets an estimator of their own, which is never saved."""
        self._person, self._blinks = person, BlinkDetector()
        self._last_gaze = None
        self._estimator: Estimator = (
            self._keeper.estimator if person == OWNER else new_estimator(self.settings, self.screen, self._live)
        )

    def _gaze_for(self, reading: Reading, eye_state: EyeState) -> Gaze | None:
        if eye_state == EyeState.BLINKING:
            return _held(self._last_gaze, reading.eyes)
        self._last_gaze = self._estimator.estimate(reading) if eye_state == EyeState.OPEN else None
        return self._last_gaze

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
            is_open = result.eye_state == EyeState.OPEN
            if target_m is None or not in_time or not is_open or reading.eyes.person != self._person:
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
            and result.eye_state == EyeState.OPEN
            and reading.eyes.person == last.eyes.person
        ]

    def _note_change(self, stamp_ns: int) -> None:
        if self._person == OWNER:
            self._keeper.note_learning(stamp_ns)


def _held(gaze: Gaze | None, eyes: Eyes) -> Gaze | None:
    """The eyes seldom leave their point in a blink, so the last gaze stands, less sure as time passes."""
    if gaze is None or not 0 <= eyes.stamp_ns - gaze.stamp_ns <= LONGEST_BLINK_NS:
        return None
    growth = 1 + (eyes.stamp_ns - gaze.stamp_ns) / BLINK_DOUBLING_NS
    covariance_px2 = None if gaze.covariance_px2 is None else growth * gaze.covariance_px2
    spread = growth * gaze.direction_covariance
    return replace(gaze, stamp_ns=eyes.stamp_ns, direction_covariance=spread, covariance_px2=covariance_px2)
