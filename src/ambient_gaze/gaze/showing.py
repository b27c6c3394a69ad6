"""Which saliency map was on the screen at a camera frame's moment."""

from collections import deque
from dataclasses import replace

from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.labels.clock import SAME_LAG_NS, Clocks

STALE_NS = 2_000_000_000
LONGEST_LEAD_NS = 5_000_000_000  # of the maps over images that are merely delayed
MOST_MAPS = 128


class Showing:
    """The screen's images may be stamped by another clock than the camera's, as labels may."""

    def __init__(self, clocks: Clocks) -> None:
        self._clocks = clocks
        self._arrived: deque[SaliencyMap] = deque(maxlen=MOST_MAPS)  # since the last frame
        self._maps: deque[SaliencyMap] = deque(maxlen=MOST_MAPS)  # on the camera's clock

    def add(self, saliency: SaliencyMap) -> None:
        self._arrived.append(saliency)

    def note_frame(self, stamp_ns: int, is_set_back: bool) -> None:
        if is_set_back:
            self._maps.clear()
        if self._arrived:
            offset_ns = self._offset_ns(stamp_ns - self._arrived[-1].stamp_ns)
            self._maps.extend(replace(each, stamp_ns=each.stamp_ns + offset_ns) for each in self._arrived)
            self._arrived.clear()

    def at(self, stamp_ns: int) -> SaliencyMap | None:
        shown = next((saliency for saliency in reversed(self._maps) if saliency.stamp_ns <= stamp_ns), None)
        return shown if shown and stamp_ns - shown.stamp_ns < STALE_NS else None

    def _offset_ns(self, lag_ns: int) -> int:
        """Maps that lag as some labels do share their clock. Otherwise only a lag too long for a delay is an offset."""
        clock = self._clocks.with_lag(lag_ns)
        if clock and clock.is_plausible and abs(clock.lag_ns) > SAME_LAG_NS:
            return clock.offset_ns
        return 0 if -LONGEST_LEAD_NS < lag_ns < STALE_NS else lag_ns
