"""Tells open eyes from a blink and from hidden eyes. The closure already allows for lids that follow a look down."""

from enum import IntEnum

from ambient_gaze.eyes.reading import Reading

SHUT, OPEN_AGAIN = 0.2, 0.06  # closure above this person's usual one
USUAL_STEP_PER_S = 0.1
HIGHEST_USUAL = 0.4  # narrow eyes read as partly closed, but shut eyes never become the usual


class EyeState(IntEnum):
    OPEN = 0
    BLINKING = 1
    HIDDEN = 2  # neither eye can be read, as behind sunglasses or a hand


class BlinkDetector:
    def __init__(self) -> None:
        self._usual, self._blinking = 0.0, False
        self._stamp_ns = 0

    def update(self, reading: Reading) -> EyeState:
        if not reading.is_read.any():
            self._blinking = False
            return EyeState.HIDDEN
        elapsed_s, self._stamp_ns = min(abs(reading.eyes.stamp_ns - self._stamp_ns) / 1e9, 0.2), reading.eyes.stamp_ns
        excess = reading.closure - self._usual
        step = USUAL_STEP_PER_S * elapsed_s  # a running median
        self._usual = min(self._usual + min(max(excess, -step), step), HIGHEST_USUAL)
        self._blinking = excess > (OPEN_AGAIN if self._blinking else SHUT)
        return EyeState.BLINKING if self._blinking else EyeState.OPEN
