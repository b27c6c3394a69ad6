"""What the calibration window looks like."""

from collections.abc import Sequence

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.desktop.calibration.placement import Check
from ambient_gaze.desktop.calibration.routine import Routine
from ambient_gaze.desktop.calibration.steps import Notice, Prompt
from ambient_gaze.drawing import pen
from ambient_gaze.drawing.overlays import draw_gaze_point
from ambient_gaze.drawing.view import paste

GOOD_DEG, FAIR_DEG = 2.0, 4.0


def draw_page(routine: Routine, size_px: tuple[int, int], mirror: Array | None, checks: Sequence[Check]) -> Array:
    """`mirror` is the camera's picture as a mirror would show it; None while no frame has come."""
    page = _Page(size_px, routine.screen.size_px)
    step = routine.step
    if step is None:
        page.result(routine)
    elif step is routine.placing:
        page.placement(mirror, checks)
    else:
        page.prompt(step.prompt())
        if routine.sight.head is None:
            page.centred("Paused: the camera cannot see your face", 9, colour=pen.TARGET)
        elif isinstance(step, Notice):
            page.footer("Press Space or click to go on")
        elif not routine.sight.has_eyes:
            page.centred("Paused: the camera cannot see your eyes", 9, colour=pen.TARGET)
    return page.image


class _Page:
    """Lengths are in ems, of which the window is about 40 high, and heights count from its middle."""

    def __init__(self, size_px: tuple[int, int], screen_px: Array) -> None:
        self.image = pen.blank(*size_px)
        self._size_px = np.array(size_px)
        self._scale = self._size_px / screen_px
        self._em = min(size_px[0] / 60, size_px[1] / 40)

    def centred(self, words: str, down: float, size: float = 1.0, colour: pen.Colour = pen.TEXT) -> None:
        pen.text(self.image, words, self._at(0, down), size * self._em, colour, 0.5)

    def footer(self, words: str, leave: str = "Esc leaves") -> None:
        self.centred(words, 16.5, colour=pen.GAZE)
        self.centred(leave, 18.3, 0.7, pen.MUTED)

    def placement(self, mirror: Array | None, checks: Sequence[Check]) -> None:
        self.centred("Get comfortable", -16, 2)
        self.centred("Sit as you usually do at this screen.", -13.3, colour=pen.MUTED)
        if mirror is None:
            self.centred("Waiting for the camera…", 0, 1.2, pen.TARGET)
            self.footer("")
            return
        room = np.array([28, min(21, 28 * mirror.shape[0] / mirror.shape[1])])
        paste(self.image, mirror, self._at(-27, 1 - room[1] / 2), room * self._em)
        for row, check in enumerate(checks):
            down = 1 + 4.5 * (row - (len(checks) - 1) / 2)
            pen.disc(self.image, self._at(4.5, down), self._em, pen.GOOD if check.good else pen.TARGET)
            pen.text(self.image, "✓" if check.good else "!", self._at(4.5, down), 1.2 * self._em, pen.BACKGROUND, 0.5)
            pen.text(self.image, check.name, self._at(6.7, down - 0.7), 1.1 * self._em)
            colour = pen.MUTED if check.good else pen.TARGET
            pen.text(self.image, check.remark, self._at(6.7, down + 0.8), 0.85 * self._em, colour)
        if len(checks) < 2:
            self.footer("")
        else:
            self.footer("Press Space or click to start" + ("" if all(check.good for check in checks) else " anyway"))

    def prompt(self, prompt: Prompt) -> None:
        image, em = self.image, self._em
        self.centred(prompt.title, -2.5, 2)
        for row, words in enumerate(prompt.lines):
            self.centred(words, 0.8 + 1.7 * row, 1.05, pen.MUTED)
        if prompt.progress is not None:
            bar_px = (prompt.progress * self._size_px[0], 0.2 * em)
            pen.fill(image, pen.rectangle((0, self._size_px[1] - bar_px[1]), bar_px), pen.LINE)
        if prompt.ring_px is not None:
            outline_px = pen.circle(prompt.ring_px, prompt.ring_radius_px) * self._scale
            colour = pen.GOOD if prompt.held else pen.TARGET
            pen.fill(image, outline_px, colour, 0.2 + 0.4 * prompt.held)
            pen.line(image, outline_px, colour, 0.1 * em)
            if prompt.dot_px is None:
                pen.disc(image, prompt.ring_px * self._scale, 0.2 * em, pen.TEXT)
        if prompt.dot_px is not None:
            at_px = prompt.dot_px * self._scale
            pen.disc(image, at_px, (1.4 - prompt.held) * em, pen.TARGET, 0.25)
            pen.disc(image, at_px, 0.4 * em, pen.TARGET)
            pen.disc(image, at_px, 0.11 * em, pen.BACKGROUND)

    def result(self, routine: Routine) -> None:
        image, em = self.image, self._em
        for miss in routine.validation.misses:
            ends_px = np.array([miss.target_px, miss.estimate_px]) * self._scale
            pen.line(image, ends_px, pen.LINE, 0.08 * em)
            pen.line(image, pen.circle(ends_px[0], 0.5 * em), pen.TEXT, 0.06 * em)
            pen.disc(image, ends_px[1], 0.25 * em, _verdict(miss.error_deg)[1])
            pen.text(image, f"{miss.error_deg:.1f}°", ends_px[0] + (0, 1.4 * em), 0.7 * em, pen.MUTED, 0.5)
        pen.fill(image, pen.rectangle(self._at(-18, -2.8), (36 * em, 11.6 * em)), pen.BACKGROUND, 0.85)
        if (accuracy := routine.accuracy()) is None:
            self.centred("No gaze was estimated", 0, 2, pen.BAD)
            self.centred("Too little was learned. Press R to teach some more.", 3.5, colour=pen.MUTED)
        else:
            verdict, colour = _verdict(accuracy[0])
            self.centred(f"{accuracy[0]:.1f}°", 0, 4, colour)
            self.centred(f"mean error on new points, or {accuracy[1]:.0f} pixels", 3.3, colour=pen.MUTED)
            self.centred(verdict, 5.5)
        self.centred(routine.save_message, 7.5, 0.8, pen.MUTED if routine.saved else pen.BAD)
        draw_gaze_point(image, routine.screen, routine.sight.gaze)
        self.footer("Look around to try it. Press Space to finish", "R teaches some more")

    def _at(self, right: float, down: float) -> Array:
        return self._size_px / 2 + self._em * np.array([right, down])


def _verdict(error_deg: float) -> tuple[str, pen.Colour]:
    if error_deg <= GOOD_DEG:
        return "Good.", pen.GOOD
    if error_deg <= FAIR_DEG:
        return "Fair. Another round, or clicks as you work, will improve it.", pen.TARGET
    return "Poor. Try more light on your face, or sitting closer.", pen.BAD
