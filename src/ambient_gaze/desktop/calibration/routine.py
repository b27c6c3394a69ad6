"""A whole calibration: placement, teaching, saving, a test on new points, and the result."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.datatypes.label import Label
from ambient_gaze.desktop.calibration.settings import CalibrationSettings
from ambient_gaze.desktop.calibration.steps import ClickGame, Dots, HeadTurns, Notice, Prompt, Sight, Step, Validation
from ambient_gaze.geometry.screen import Screen

_LONGEST_FRAME_S = 0.2  # a stalled camera must not run a dot's clock down
_SETTLING_S = 0.5  # for the last label to reach the estimator


def _grid(columns: int, rows: int, margin: float) -> list[tuple[float, float]]:
    """Shares of the screen, in one snaking line."""
    across, down = np.linspace(margin, 1 - margin, columns), np.linspace(margin, 1 - margin, rows)
    return [(x, y) for row, y in enumerate(down) for x in (across[::-1] if row % 2 else across)]


CENTRE = (0.5, 0.5)
STILL_DOTS = _grid(3, 3, 0.06)
MOVING_DOTS = [
    (0.28, 0.72),
    (0.94, 0.28),
    (0.28, 0.28),
    (0.72, 0.94),
    (0.06, 0.72),
    (0.72, 0.28),
    (0.28, 0.06),
    (0.72, 0.72),
]
# Rows of 7, 6, 7, 6 and 7, with the centre last: the head turns start from it.
LU_DOTS = [
    *(
        (x, y)
        for row, y in enumerate(np.linspace(0.05, 0.95, 5))
        for x in (np.linspace(0.875, 0.125, 6) if row % 2 else np.linspace(0.05, 0.95, 7))
        if not np.allclose((x, y), CENTRE)
    ),
    CENTRE,
]
TURN_RINGS = [(0.5, 0.09), (0.5, 0.91), (0.22, 0.5), (0.78, 0.5)]
TEST_DOTS = [
    (0.39, 0.39),
    (0.15, 0.17),
    (0.6, 0.15),
    (0.85, 0.17),
    (0.86, 0.61),
    (0.84, 0.85),
    (0.41, 0.84),
    (0.15, 0.83),
    (0.14, 0.4),
]


class Saving(Step):
    """Ends when the estimator has finished its fits and written the profile."""

    waited_s = 0.0

    def see(self, sight: Sight, elapsed_s: float) -> None:
        self.waited_s += elapsed_s

    def prompt(self) -> Prompt:
        return Prompt("Learning…")


class Routine:
    def __init__(self, settings: CalibrationSettings, screen: Screen, seed: int | None = None) -> None:
        self.screen = screen
        self.sight = Sight(0, screen.pose())
        self.validation = Validation(np.array(TEST_DOTS) * screen.size_px, settings.dot_time_s, screen)
        self.placing = Notice("Get comfortable")
        self.is_owner = True  # whether the last face seen is that of the profile
        self.saved = False
        self.save_message = ""
        self._saving = Saving()
        test = Notice("Now a test", "Look at 9 new dots. Nothing is learned from them.")
        self._steps = [self.placing, *_teaching(settings, screen, seed), self._saving, test, self.validation]

    @property
    def step(self) -> Step | None:
        """None once there is only the result to show."""
        return next((step for step in self._steps if not step.done), None)

    @property
    def wants_saving(self) -> bool:
        return self.step is self._saving and self._saving.waited_s >= _SETTLING_S

    def note_saving(self, succeeded: bool, message: str) -> None:
        if not self.is_owner:
            succeeded, message = False, "not saved: the profile is someone else's, so name another"
        self.saved, self.save_message, self._saving.done = succeeded, message, True

    def see(self, sight: Sight) -> Label | None:
        elapsed_s = float(np.clip((sight.stamp_ns - self.sight.stamp_ns) / 1e9, 0, _LONGEST_FRAME_S))
        self.sight = sight
        if sight.person is not None:
            self.is_owner = sight.person == OWNER
        return self.step.see(sight, elapsed_s) if self.step else None

    def click(self, point_px: Array) -> Label | None:
        step = self.step
        self.proceed()
        return step.click(point_px, self.sight) if step else None

    def proceed(self) -> None:
        if self.step:
            self.step.proceed(self.sight)

    def accuracy(self) -> tuple[float, float] | None:
        """The mean error on the test dots in degrees and in pixels; None if there was no estimate to test."""
        errors = [(miss.error_deg, miss.error_px) for miss in self.validation.misses]
        return tuple(np.mean(errors, axis=0).tolist()) if errors else None

    def summary(self) -> str:
        if (accuracy := self.accuracy()) is None:
            return "no gaze was estimated for the test dots, so too little was learned"
        tested = f"{len(self.validation.misses)} of {len(TEST_DOTS)} new points"
        return f"mean error {accuracy[0]:.1f}° ({accuracy[1]:.0f} px) on {tested}"


def _teaching(settings: CalibrationSettings, screen: Screen, seed: int | None) -> list[Step]:
    size_px, dot_time_s = screen.size_px, settings.dot_time_s
    if settings.mode == "game":
        targets_px = np.random.default_rng(seed).uniform(0.05, 0.95, (settings.game_targets, 2)) * size_px
        rules = f"Click each of the {settings.game_targets} targets.", "Move your head as you like."
        return [Notice("Click the targets", *rules), ClickGame(targets_px, screen)]
    follow = Notice("Follow the dot", "Look at its centre until it moves on.", "Keep your head still for now.")
    if settings.mode == "quick":
        move = Notice(
            "Once more, moving", "Keep looking at the dot, and slowly", "turn your head and shift in your seat."
        )
        still, moving = (Dots(np.array(shares) * size_px, dot_time_s) for shares in (STILL_DOTS, MOVING_DOTS))
        return [follow, still, move, moving]
    dots = Dots(np.array(LU_DOTS) * size_px, dot_time_s)
    turn = Notice(
        "Four head turns",
        "The dot now moves with your head. Keep looking at it,",
        "steer it into the ring, and hold it there.",
    )
    return [follow, dots, turn, HeadTurns(np.array(TURN_RINGS) * size_px, dot_time_s, screen, dots)]
