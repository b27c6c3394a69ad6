"""Matching the rows of a table to frames, by frame number or by time."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.labels.clock import LONGEST_DELAY_NS

_ROUNDING_NS = 5_000_000  # a time written with two decimals still names its frame
_EPOCH_FROM_S = 1e8  # larger times are stamps, not times since the first frame
NEAREST_WITHIN_S = 0.05


class Schedule:
    """`moments` are in rising order: frame numbers, or else seconds."""

    def __init__(self, moments: Array, by_frame: bool, stamped: bool = False) -> None:
        self._moments, self.by_frame = moments, by_frame
        self._stamped = stamped or bool(len(moments) and moments[0] >= _EPOCH_FROM_S)
        self._next, self._start_ns = 0, 0

    @property
    def remaining(self) -> int:
        return len(self._moments) - self._next

    def follows(self, other_ns: int, stamp_ns: int) -> bool:
        """Whether the rows are stamps of another clock, which showed `other_ns` when the first frame was stamped."""
        if self.by_frame or not (self._stamped and len(self._moments)) or abs(other_ns - stamp_ns) <= LONGEST_DELAY_NS:
            return False
        return bool(abs(self._moments[0] - other_ns / 1e9) < abs(self._moments[0] - stamp_ns / 1e9))

    def due(self, index: int, stamp_ns: int) -> list[tuple[int, int]]:
        """The rows that this frame makes due, each with its stamp. Frame 0 starts again."""
        if index == 0:
            self._next, self._start_ns = 0, 0 if self._stamped else stamp_ns
        rows = []
        while self.remaining:
            moment = self._moments[self._next]
            own_ns = stamp_ns if self.by_frame else self._start_ns + round(moment * 1e9)
            if moment > index if self.by_frame else own_ns > stamp_ns + _ROUNDING_NS:
                break
            rows.append((self._next, stamp_ns if own_ns >= stamp_ns - _ROUNDING_NS else own_ns))
            self._next += 1
        return rows

    def row_of_each_frame(self, stamps_ns: Array) -> Array:
        """-1 for a frame with no row. A row serves one frame only, and a frame takes the nearest of its rows."""
        rows = np.full(len(stamps_ns), -1)
        if self.by_frame:
            within = self._moments < len(rows)
            rows[self._moments[within].astype(int)] = np.flatnonzero(within)
            return rows
        times_s, first = np.unique((stamps_ns - (0 if self._stamped else stamps_ns[0])) / 1e9, return_index=True)
        nearest = np.searchsorted((times_s[1:] + times_s[:-1]) / 2, self._moments)
        gaps_s = np.abs(times_s[nearest] - self._moments)
        closest_last = np.array([row for row in np.argsort(-gaps_s) if gaps_s[row] <= NEAREST_WITHIN_S], int)
        rows[first[nearest[closest_last]]] = closest_last
        return rows
