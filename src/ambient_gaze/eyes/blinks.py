"""Tells open eyes from a blink and from hidden eyes. The closure already allows for lids that follow a look down."""

from enum import IntEnum

from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading

# Closures above this person's usual one. Chosen on ZJU Eyeblink, as filmed and made smaller, darker and slower.
SHUT, OPEN_AGAIN = 0.07, 0.04
NARROWNESS_FACTOR, MOST_FOR_NARROWNESS = 4.0, 0.15  # the closure of narrow eyes wavers more, so they must shut further
LEAST_OPEN_S = 0.08  # a shorter opening is a flicker within one blink
USUAL_STEP_PER_S = 0.1
SHORTEST_FRAME_S = 0.03  # three open frames end a blink, however fast they come
LONGEST_BLINK_S = 0.5
SHALLOW, LONGEST_SHALLOW_BLINK_S = 0.3, 0.15  # lids that fall no further than this are soon back, if it is a blink
# Eyes that cannot be read are shut if their closure is above this, and otherwise covered.
SHUT_AT_FIRST, SHUT_FOR_LONG = 0.3, 0.6
LONGEST_RETURN_S = 0.3  # a glimpse through dark lenses does not count
# From one frame to the next, a blink leaves the eyes' surroundings more alike than this, and a hand or a new face less.
LEAST_LIKENESS = 0.8


class EyeState(IntEnum):
    OPEN = 0
    BLINKING = 1
    HIDDEN = 2  # neither eye can be read, as behind sunglasses or a hand


class BlinkDetector:
    """A blink is lids that shut on eyes which were just seen open."""

    def __init__(self) -> None:
        self._state, self._state_s = EyeState.HIDDEN, 0.0
        self._readable_s = 0.0  # for how long an eye could be read without a break
        self._open_s = 0.0  # and for how long the lids have been up
        self._usual = self._deepest = 0.0  # closures: at rest, and in the present blink
        self._last: Eyes | None = None

    def update(self, reading: Reading) -> EyeState:
        eyes, last, self._last = reading.eyes, self._last or reading.eyes, reading.eyes
        elapsed_s = min(abs(eyes.stamp_ns - last.stamp_ns) / 1e9, 0.2)
        self._state_s += elapsed_s
        self._deepest = max(self._deepest * (self._state is EyeState.BLINKING), reading.closure)
        if eyes.surroundings @ last.surroundings < LEAST_LIKENESS:
            self._state, self._state_s = EyeState.HIDDEN, 0.0
        if reading.is_read.any():
            self._readable_s += elapsed_s
            state = self._of_readable_eyes(reading.closure, elapsed_s)
        else:
            self._readable_s = self._open_s = 0.0
            state = self._of_unreadable_eyes(reading.closure)
        if state is not self._state:
            self._state, self._state_s = state, 0.0
        return state

    def _of_readable_eyes(self, closure: float, elapsed_s: float) -> EyeState:
        is_blinking = self._state is EyeState.BLINKING
        longest_s = LONGEST_BLINK_S if self._deepest > SHALLOW else LONGEST_SHALLOW_BLINK_S
        if self._state is EyeState.HIDDEN:
            if self._readable_s < min(LONGEST_RETURN_S, self._state_s / 2):
                return EyeState.HIDDEN
            self._usual = closure
        elif is_blinking and min(self._readable_s, self._state_s) > longest_s:
            self._usual = closure  # the eyes are narrow, as in a smile, and not shut
            return EyeState.OPEN
        excess, step = closure - self._usual, USUAL_STEP_PER_S * elapsed_s
        self._usual += min(max(excess, -2 * step), step)  # lids rest near the widest that they open
        if not is_blinking:
            self._open_s = 0.0
            least_excess = SHUT + min(NARROWNESS_FACTOR * self._usual, MOST_FOR_NARROWNESS)
            return EyeState.BLINKING if excess > least_excess else EyeState.OPEN
        self._open_s = self._open_s + max(elapsed_s, SHORTEST_FRAME_S) if excess < OPEN_AGAIN else 0.0
        return EyeState.OPEN if self._open_s > LEAST_OPEN_S else EyeState.BLINKING

    def _of_unreadable_eyes(self, closure: float) -> EyeState:
        if self._state is EyeState.OPEN:
            is_shut = closure > SHUT_AT_FIRST
        else:
            is_shut = self._state is EyeState.BLINKING and (self._state_s < LONGEST_BLINK_S or closure > SHUT_FOR_LONG)
        return EyeState.BLINKING if is_shut else EyeState.HIDDEN
