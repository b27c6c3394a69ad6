"""The last stage: from gaze to what the person attends to."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ambient_gaze.attention.events import Attention, Event
from ambient_gaze.attention.fixations import Fixations
from ambient_gaze.attention.focus import Focus
from ambient_gaze.attention.regions import SCREEN, Regions, default_regions, read_regions
from ambient_gaze.attention.scene import Scene
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.gaze.estimator import Gaze, gaze_through_point
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

LONGEST_BLINK_S = 1.0  # eyes that stay shut for longer are resting
_NEAR_SCREEN = 0.6  # from its centre, in widths and heights
_SLOWEST_FRAME_S = 1.5  # a longer wait for a frame is a break in the stream


class AttentionStage:
    def __init__(self, settings: AttentionSettings, screen: Screen | None) -> None:
        self._settings = settings
        self._focus, self._fixations = Focus(settings), Fixations(settings)
        self._frames: dict[str, Pose] = {}
        self._probabilities: Mapping[str, float] = {}
        self._stamp_ns = self._gaze_ns = 0
        self._person: int | None = None
        self._shut_ns: int | None = None
        self._was_hidden = False  # since the eyes were last open
        self._regions = read_regions(Path(settings.regions)) if settings.regions else None
        self.set_screen(screen)

    def set_regions(self, regions: Regions) -> None:
        """Replace them all. One that keeps its name keeps its dwell time, also if it has moved."""
        self._regions = regions
        self._build()

    def set_screen(self, screen: Screen | None) -> None:
        self._screen = screen
        self._frames.pop(SCREEN, None)
        if screen:
            self._frames[SCREEN] = screen.pose()
        self._build()

    def place(self, frame: str, pose: Pose | None) -> None:
        """Say where a frame that regions are given in stands in the optical frame, or that this is not known."""
        if pose is None:
            self._frames.pop(frame, None)
        else:
            self._frames[frame] = pose
        self.scene.place(frame, pose)

    def process(
        self,
        stamp_ns: int,
        gaze: Gaze | None,
        eye_state: EyeState | None = None,
        screen_pose: Pose | None = None,
        person: int | None = None,
        is_alive: bool = True,
    ) -> Attention:
        """Call for every frame, also one with no face. `screen_pose` is the estimator's, which learns the tilt.

        `person` is the number of the one whose face it is, or None with no face. Nobody inherits another's visit.
        A face that is not known to be alive may be a picture, which attends to nothing.
        """
        if not is_alive:
            gaze = eye_state = None
        if screen_pose is not None and screen_pose is not self._frames.get(SCREEN):
            self.place(SCREEN, screen_pose)
        lost_ns = self._settings.lost_time_s * 1e9
        interrupted = not 0 <= stamp_ns - self._stamp_ns <= max(lost_ns, _SLOWEST_FRAME_S * 1e9)
        is_another = person is not None and person != self._person
        if is_another:
            self._person, self._was_hidden = person, False
        events = self.finish() if interrupted or is_another or eye_state == EyeState.HIDDEN else []
        events += self._watch_lids(stamp_ns, eye_state)
        usable = gaze is not None and eye_state not in (EyeState.BLINKING, EyeState.HIDDEN) and _is_finite(gaze)
        # A camera that is merely slow loses nothing: only frames without a gaze count as a dropout.
        if (not usable or self._gaze_ns != self._stamp_ns) and stamp_ns - self._gaze_ns > lost_ns:
            events += self._lose()
        self._stamp_ns = stamp_ns
        if gaze is not None and usable:
            self._gaze_ns = stamp_ns
            self._probabilities = self.scene.probabilities(self._as_on_screen(gaze), self._settings.region_pull_deg)
            events += self._fixations.update(gaze, self._probabilities)
            events += self._focus.update(stamp_ns, self._probabilities)
        if self._focus.region not in self.scene.regions and self._focus.region:
            events += self._focus.finish()
        region = self._focus.region
        dwell_s = (stamp_ns - self._focus.since_ns) / 1e9 if region else 0.0
        probabilities = {name: self._probabilities.get(name, 0.0) for name in self.scene.regions}
        return Attention(stamp_ns, region, dwell_s, probabilities, tuple(events))

    def is_lost_after(self, silence_ns: int) -> bool:
        """For a caller that hears only of frames with a face: whether so long without one is the time to `finish`."""
        return abs(silence_ns) > self._settings.lost_time_s * 1e9

    def finish(self) -> list[Event]:
        """End whatever is under way, as at the end of a recording."""
        self._shut_ns = None
        return self._lose()

    def _as_on_screen(self, gaze: Gaze) -> Gaze:
        """Clicks pin down the point better than the ray, which shares the doubt about where the screen stands."""
        screen, point_px, covariance_px2 = self._screen, gaze.point_px, gaze.covariance_px2
        if not (screen and self._has_screen_regions) or point_px is None or covariance_px2 is None:
            return gaze
        if not (np.abs(point_px / screen.size_px - 0.5) < _NEAR_SCREEN).all():
            return gaze
        eyes = Eyes(gaze.stamp_ns, np.empty(0), Pose(np.eye(3), gaze.origin_m))
        seen = gaze_through_point(eyes, screen, self._frames[SCREEN], point_px, covariance_px2)
        return seen if _is_finite(seen) else gaze

    def _lose(self) -> list[Event]:
        self._probabilities = {}
        return self._fixations.finish() + self._focus.finish()

    def _watch_lids(self, stamp_ns: int, eye_state: EyeState | None) -> list[Event]:
        """Eyes that are being covered or uncovered may look shut for a moment, which is no blink."""
        if eye_state == EyeState.BLINKING:
            if self._shut_ns is None and not self._was_hidden:
                self._shut_ns = stamp_ns
            return []
        self._was_hidden = eye_state == EyeState.HIDDEN
        shut_ns, self._shut_ns = self._shut_ns, None
        if shut_ns is None or stamp_ns - shut_ns > LONGEST_BLINK_S * 1e9:
            return []
        return [Event("blink", shut_ns, stamp_ns, self._focus.region)]

    def _build(self) -> None:
        self.scene = Scene(default_regions(self._screen) if self._regions is None else self._regions, self._screen)
        self._has_screen_regions = any(region.frame == SCREEN for region in self.scene.regions.values())
        for frame, pose in self._frames.items():
            self.scene.place(frame, pose)


def _is_finite(gaze: Gaze) -> bool:
    return bool(np.isfinite(gaze.origin_m.sum() + gaze.direction.sum() + gaze.direction_covariance.sum()))
