"""Tells a blink from open eyes. The network's closure already allows for lids that follow a look downward."""

from ambient_gaze.eyes.reading import Reading

SHUT, OPEN_AGAIN = 0.2, 0.06  # closure above this person's usual one
USUAL_STEP_PER_S = 0.1
HIGHEST_USUAL = 0.4  # narrow eyes read as partly closed, but shut eyes never become the usual


class BlinkDetector:
    def __init__(self) -> None:
        self._usual, self._blinking = 0.0, False
        self._stamp_ns = 0

    def update(self, reading: Reading) -> bool:
        elapsed_s, self._stamp_ns = min(abs(reading.eyes.stamp_ns - self._stamp_ns) / 1e9, 0.2), reading.eyes.stamp_ns
        excess = reading.closure - self._usual
        step = USUAL_STEP_PER_S * elapsed_s  # a running median
        self._usual = min(self._usual + min(max(excess, -step), step), HIGHEST_USUAL)
        self._blinking = excess > (OPEN_AGAIN if self._blinking else SHUT)
        return self._blinking
