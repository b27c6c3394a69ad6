"""Finds the offset from a label's clock to the camera's: a label belongs to the frame stamped `stamp + offset`.

A label's lag is the stamp of the newest frame at its arrival, less its own. Labels of one sender share a lag, which
changes when either clock steps. A large lag can only be an offset. A small one may as well be a delay of the labels or
of the images, so there the eyes decide.
"""

from statistics import median_low

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.labels.agreement import agreement
from ambient_gaze.labels.heard import LEAD_UP_NS, REACH_NS, HeardLabel

LONGEST_DELAY_NS = 10_000_000_000  # of a label or an image
SAME_LAG_NS = 300_000_000  # the queues and a slow camera's period make a lag vary so much
STEP_NS = 40_000_000
WEIGHED_LABELS, FEWEST_LABELS = 24, 4
MOST_CLOCKS = 8
# The log-likelihood by which an offset must beat the present one: if the stamps or the arrivals suggest it, if not, and
# more for each label. Chosen on the scored recordings, with their labels as they are and shifted.
SUGGESTED_MARGIN, UNSUGGESTED_MARGIN, MARGIN_PER_LABEL = 3.0, 9.0, 0.25
NEARLY_BEST = 0.75  # of the best offset's lead over the usual one
GOOD_ENOUGH = 0.6  # of the best offset's score: eyes that follow a slow target do about as well at any offset


class LabelClock:
    """The clock of the labels that share one lag."""

    def __init__(self, lag_ns: int, offset_ns: int) -> None:
        self.lag_ns, self.offset_ns = lag_ns, offset_ns
        self.labels_heard = 0
        self._lags_ns: list[int] = []
        self._first_arrival_ns: int | None = None
        self._is_found = False  # the offset rests on this clock's own labels
        steps_ns = np.arange(LEAD_UP_NS - REACH_NS, REACH_NS, STEP_NS)
        self._offsets_ns = np.union1d(steps_ns, steps_ns + round(lag_ns / STEP_NS) * STEP_NS)
        self._angles_rad: dict[HeardLabel, Array] = {}

    @property
    def is_young(self) -> bool:
        return self.labels_heard <= WEIGHED_LABELS

    @property
    def is_plausible(self) -> bool:
        """Whether the labels' frames come within a delay's reach of them."""
        return abs(self.lag_ns - self.offset_ns) <= LONGEST_DELAY_NS

    def hear(self, heard: HeardLabel) -> None:
        """A lag too long for a delay is the offset, once it holds over time. For labels sent in a batch it does not."""
        self.labels_heard += 1
        if self.is_young:  # then the lag stays, so that a clock that drifts away from it is found anew
            self._lags_ns.append(heard.lag_ns)
            self.lag_ns = median_low(self._lags_ns)
        if self._first_arrival_ns is None:
            self._first_arrival_ns = heard.arrival_ns
        has_held = abs(heard.arrival_ns - self._first_arrival_ns) > SAME_LAG_NS
        if has_held and not (self.is_plausible or self._is_found):
            self.offset_ns, self._is_found = self.lag_ns, True

    def note_eyes(self, heard: HeardLabel) -> None:
        """Call it again for a label as more of its frames come."""
        self._angles_rad[heard] = heard.angles_at(self._offsets_ns)
        if len(self._angles_rad) > WEIGHED_LABELS:
            del self._angles_rad[next(iter(self._angles_rad))]

    def weigh(self) -> None:
        """Take another offset, if the eyes speak clearly for it."""
        if len(self._angles_rad) < FEWEST_LABELS:
            return
        read_rad, wanted_rad = np.stack(list(self._angles_rad.values()), axis=1)
        if not (was_seen := np.isfinite(read_rad).any((0, 2))).any():
            return
        scores = agreement(read_rad, wanted_rad)
        usual = float(np.median(scores[was_seen]))
        is_good = scores >= usual + NEARLY_BEST * (scores.max() - usual)
        present = float(scores[self._index_of(self.offset_ns)])
        if present >= GOOD_ENOUGH * scores.max():
            return
        suggested = [offset_ns for offset_ns in (0, self.lag_ns) if is_good[self._index_of(offset_ns)]]
        offset_ns = suggested[0] if suggested else int(self._offsets_ns[_middle_of_run(is_good, int(scores.argmax()))])
        margin = (SUGGESTED_MARGIN if suggested else UNSUGGESTED_MARGIN) + MARGIN_PER_LABEL * len(read_rad)
        if scores[self._index_of(offset_ns)] > max(present, usual, 0) + margin:
            self.offset_ns, self._is_found = offset_ns, True

    def _index_of(self, offset_ns: int) -> int:
        return int(np.abs(self._offsets_ns - offset_ns).argmin())


class Clocks:
    """The clocks of all who send labels."""

    def __init__(self) -> None:
        self._clocks: list[LabelClock] = []  # the one last heard is last

    @property
    def offset_ns(self) -> int:
        """That of the clock last heard, passing over those of a stray label or two."""
        established = [clock for clock in self._clocks if clock.labels_heard >= FEWEST_LABELS] or self._clocks
        return established[-1].offset_ns if established else 0

    def with_lag(self, lag_ns: int) -> LabelClock | None:
        nearest = min(self._clocks, key=lambda clock: abs(clock.lag_ns - lag_ns), default=None)
        return nearest if nearest and abs(nearest.lag_ns - lag_ns) <= SAME_LAG_NS else None

    def hear(self, heard: HeardLabel) -> LabelClock:
        """The label's clock, which may be a new one."""
        if clock := self.with_lag(heard.lag_ns):
            self._clocks.remove(clock)
        else:
            may_be_delayed = abs(heard.lag_ns) > SAME_LAG_NS and abs(heard.lag_ns - self.offset_ns) <= LONGEST_DELAY_NS
            clock = LabelClock(heard.lag_ns, self.offset_ns if may_be_delayed else 0)
        if len(self._clocks) == MOST_CLOCKS:
            self._clocks.remove(min(self._clocks, key=lambda each: min(each.labels_heard, FEWEST_LABELS)))
        self._clocks.append(clock)
        clock.hear(heard)
        return clock


def _middle_of_run(mask: Array, index: int) -> int:
    """The middle of the unbroken run of true values that holds this index."""
    breaks = np.r_[-1, np.flatnonzero(~mask), len(mask)]
    return int(breaks[breaks < index].max() + breaks[breaks > index].min()) // 2
