"""Blink rejection by correlation (thesis section 3.4.2)."""

from collections import deque
from statistics import median

HIGHEST_THRESHOLD = 0.99  # the thesis's τ_b
SHORTFALL_RATIO = 7.0  # a blink falls this many times further short of 1 than the usual frame, and a far glance less
GUARD_NS = 70_000_000  # frames this close to a blink are discarded with it
_USUAL_FRAMES, _FEWEST_FRAMES = 61, 15


class CorrelationGate:
    """The threshold follows the usual correlation: a fixed one would shut out a noisy camera or new light for good."""

    def __init__(self) -> None:
        self._correlations: deque[float] = deque(maxlen=_USUAL_FRAMES)
        self._blinks_ns: deque[int] = deque(maxlen=_USUAL_FRAMES)

    def add(self, stamp_ns: int, correlation: float) -> None:
        if self._blinks_ns and stamp_ns < self._blinks_ns[-1]:
            self._blinks_ns.clear()
        if len(self._correlations) >= _FEWEST_FRAMES:
            threshold = 1 - SHORTFALL_RATIO * (1 - median(self._correlations))
            if correlation < min(threshold, HIGHEST_THRESHOLD):
                self._blinks_ns.append(stamp_ns)
        self._correlations.append(correlation)

    def rejects(self, stamp_ns: int) -> bool:
        return any(abs(stamp_ns - blink_ns) <= GUARD_NS for blink_ns in self._blinks_ns)
