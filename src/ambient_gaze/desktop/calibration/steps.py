"""The steps that a calibration is made of. Each says what to show, and which labels it has earned."""

from dataclasses import dataclass, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen

GLIDE_SHARE = 0.2  # of a dot's time, in which it slides over from the last so that the eyes can follow
MEASURED_SHARE = 0.4  # the last part of a test dot's time, when the eyes have surely arrived
TURN_TOLERANCE_DEG = 2.5
GAME_TARGET_RADIUS_PX = 32  # thesis 3.5.1


@dataclass(frozen=True, eq=False)
class Sight:
    """What is known of one camera frame."""

    stamp_ns: int
    screen_pose: Pose
    head: Pose | None = None
    gaze: Gaze | None = None
    eye_state: EyeState | None = None
    person: int | None = None

    @property
    def blink(self) -> bool:
        return self.eye_state == EyeState.BLINKING

    @property
    def has_eyes(self) -> bool:
        """Whether a face is tracked whose eyes are not hidden."""
        return self.head is not None and self.eye_state != EyeState.HIDDEN


@dataclass(frozen=True, eq=False)
class Prompt:
    """What the window is to show. Points are in screen pixels."""

    title: str = ""
    lines: tuple[str, ...] = ()
    dot_px: Array | None = None
    ring_px: Array | None = None  # where the dot is to be steered, or the target to be clicked
    ring_radius_px: float = 0.0
    held: float = 0.0  # how much of this dot's time has passed
    progress: float | None = None


class Step:
    done = False

    def see(self, sight: Sight, elapsed_s: float) -> Label | None:
        return None

    def click(self, point_px: Array, sight: Sight) -> Label | None:
        return None

    def proceed(self, sight: Sight) -> None:
        """The person pressed Space, or clicked."""

    def prompt(self) -> Prompt:
        return Prompt()


class Notice(Step):
    """Waits for the person to be ready, and in view."""

    def __init__(self, title: str, *lines: str) -> None:
        self._prompt = Prompt(title, lines)

    def proceed(self, sight: Sight) -> None:
        self.done = sight.head is not None

    def prompt(self) -> Prompt:
        return self._prompt


class Dots(Step):
    """A dot's clock stops for a blink, and starts again when the face was lost or the eyes were hidden."""

    def __init__(self, points_px: Array, dot_time_s: float) -> None:
        self.points_px, self._dot_time_s = points_px, dot_time_s
        self._index, self._held = 0, 0.0
        self.last: Sight | None = None  # of the latest label

    def see(self, sight: Sight, elapsed_s: float) -> Label | None:
        if not sight.has_eyes:
            self._held = min(self._held, GLIDE_SHARE)
        if not sight.has_eyes or sight.blink:
            return None
        self._held += elapsed_s / self._dot_time_s
        if self._held < 1:
            return None
        label = Label(sight.stamp_ns, "dot", self.points_px[self._index])
        self._index, self._held, self.last = self._index + 1, 0.0, sight
        self.done = self._index == len(self.points_px)
        return label

    def prompt(self) -> Prompt:
        start_px, end_px = self.points_px[max(self._index - 1, 0)], self.points_px[self._index]
        dot_px = end_px + (start_px - end_px) * max(0.0, 1 - self._held / GLIDE_SHARE) ** 2
        return Prompt(dot_px=dot_px, held=self._held, progress=(self._index + self._held) / len(self.points_px))


@dataclass(frozen=True, eq=False)
class Miss:
    target_px: Array
    estimate_px: Array  # the median over the dot's frames
    error_deg: float  # the mean over them of each frame's own error, as a subscriber would meet it
    error_px: float


class Validation(Dots):
    """Dots that are measured and never learned."""

    def __init__(self, points_px: Array, dot_time_s: float, screen: Screen) -> None:
        super().__init__(points_px, dot_time_s)
        self.misses: list[Miss] = []  # one for each dot that had an estimate
        self._screen = screen
        self._samples: list[Array] = []

    def see(self, sight: Sight, elapsed_s: float) -> None:
        target_px, gaze = self.points_px[self._index], sight.gaze
        finished = super().see(sight, elapsed_s) is not None
        if not finished and self._held < 1 - MEASURED_SHARE:
            self._samples.clear()
        elif gaze is not None and gaze.point_px is not None:
            points_m = sight.screen_pose.apply(self._screen.to_metres(np.array([target_px, gaze.point_px])))
            error_deg = _angle_deg(*(points_m - gaze.origin_m))
            self._samples.append(np.r_[gaze.point_px, error_deg, np.linalg.norm(gaze.point_px - target_px)])
        if finished and self._samples:
            samples, self._samples = np.array(self._samples), []
            self.misses.append(Miss(target_px, np.median(samples[:, :2], axis=0), *samples[:, 2:].mean(0).tolist()))


class HeadTurns(Step):
    """Lu et al., section 3: the dot moves with the head, so eyes that stay on it keep their place in the head."""

    def __init__(self, rings_px: Array, dot_time_s: float, screen: Screen, dots: Dots) -> None:
        """The last of `dots` is the centre one."""
        self._rings_px, self._hold_s, self._screen, self._dots = rings_px, dot_time_s / 2, screen, dots
        self._index, self._held = 0, 0.0
        self._dot_px, self._radius_px = screen.size_px / 2, 0.0

    def see(self, sight: Sight, elapsed_s: float) -> Label | None:
        centre, screen = self._dots.last, self._screen
        if sight.head is None or not sight.has_eyes or centre is None or centre.head is None:
            self._held = 0.0
            return None
        centre_m = sight.screen_pose.apply(screen.to_metres(self._dots.points_px[-1]))
        eyes_in_head = unit(centre_m - centre.head.position_m) @ centre.head.rotation
        point_px = screen.hit_px(sight.screen_pose, sight.head.position_m, sight.head.rotation @ eyes_in_head)
        if not np.isfinite(point_px).all():
            return None
        # Evened out over a tenth of a second, or the tracker's jitter would make the dot hard to look at.
        self._dot_px = self._dot_px + min(1.0, elapsed_s / 0.1) * (point_px - self._dot_px)
        self._dot_px = np.clip(self._dot_px, 0, screen.size_px - 1)
        distance_m = np.linalg.norm(centre_m - sight.head.position_m)
        self._radius_px = distance_m * np.radians(TURN_TOLERANCE_DEG) / screen.pixel_m[0]
        in_ring = np.linalg.norm(point_px - self._rings_px[self._index]) < self._radius_px
        on_screen = ((point_px >= 0) & (point_px < screen.size_px)).all()
        self._held = self._held + elapsed_s / self._hold_s if in_ring and on_screen else 0.0
        if self._held < 1 or sight.blink:
            return None
        self._index, self._held = self._index + 1, 0.0
        self.done = self._index == len(self._rings_px)
        return Label(sight.stamp_ns, "reference", self._dot_px)

    def prompt(self) -> Prompt:
        ring = Prompt(ring_px=self._rings_px[self._index], ring_radius_px=self._radius_px, dot_px=self._dot_px)
        return replace(ring, held=min(self._held, 1.0), progress=self._index / len(self._rings_px))


class ClickGame(Step):
    """Thesis 3.5.1: the target only prompts the click, and the label is where the click really fell."""

    def __init__(self, targets_px: Array, screen: Screen) -> None:
        self._targets_px, self._index = targets_px, 0
        self._radius_px = GAME_TARGET_RADIUS_PX * max(1.0, screen.height_px / 1080)

    def click(self, point_px: Array, sight: Sight) -> Label | None:
        if not sight.has_eyes or np.linalg.norm(point_px - self._targets_px[self._index]) > self._radius_px:
            return None
        self._index += 1
        self.done = self._index == len(self._targets_px)
        return Label(sight.stamp_ns, "click", point_px)

    def prompt(self) -> Prompt:
        progress = self._index / len(self._targets_px)
        return Prompt(ring_px=self._targets_px[self._index], ring_radius_px=self._radius_px, progress=progress)


def _angle_deg(one: Array, other: Array) -> float:
    return float(np.degrees(np.arccos(np.clip(unit(one) @ unit(other), -1, 1))))
