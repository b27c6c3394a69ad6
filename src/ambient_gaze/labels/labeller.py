"""Pairs each label with the camera frame of its own moment, whichever comes first and whatever their clocks say."""

from bisect import bisect_left, insort
from collections import deque
from dataclasses import replace

import numpy as np

from ambient_gaze.datatypes.label import Label
from ambient_gaze.labels.clock import LONGEST_DELAY_NS, WEIGHED_LABELS, Clocks, LabelClock
from ambient_gaze.labels.fates import Fate
from ambient_gaze.labels.heard import BY_STAMP, LEAD_UP_NS, REACH_NS, HeardLabel, Pairing, SeenFrame

MEMORY_NS, MOST_FRAMES = LONGEST_DELAY_NS + LEAD_UP_NS, 1200
TIME_JUMP_NS = 1_000_000_000  # a frame older than this has not been overtaken: time has been set back
LONGEST_GAP_NS = 500_000_000  # after a longer one between frames, the last of them was not "now"
DOUBLE_CLICK_NS, DOUBLE_CLICK_PX = 500_000_000, 16.0
MOST_OPEN = 256
YOUNG_WEIGHING_NS, OLD_WEIGHING_NS = 400_000_000, 3_000_000_000  # between two looks at a clock
_OVERDUE = Pairing(fault=Fate.NO_FRAME)  # of a label that is counted as lost, and goes on waiting for its frame


class Labeller:
    """Its methods return the labels whose `pairing` is new, or has changed since another offset was found."""

    def __init__(self) -> None:
        self.clocks = Clocks()
        self._frames: list[SeenFrame] = []
        self._face_ns = 0  # the stamp of the last frame with a face
        self._unplaced: deque[HeardLabel] = deque(maxlen=MOST_OPEN)  # the next frame tells when these came
        self._open: dict[HeardLabel, LabelClock] = {}  # more of their frames may come
        self._provisional: dict[HeardLabel, LabelClock] = {}
        self._weighed_ns = 0
        self._clicks: deque[Label] = deque(maxlen=16)

    def repeats_a_click(self, label: Label) -> bool:
        """Ask once for each label. The second of a double click is no new evidence."""
        if label.kind != "click":
            return False
        if label.stamp_ns == 0 and self._frames:
            label = replace(label, stamp_ns=self._frames[-1].stamp_ns)
        repeats = any(
            abs(click.stamp_ns - label.stamp_ns) <= DOUBLE_CLICK_NS
            and np.abs(click.point - label.point).max() <= DOUBLE_CLICK_PX
            for click in self._clicks
        )
        self._clicks.append(label)
        return repeats

    def is_set_back_by(self, frame: SeenFrame) -> bool:
        """Live, a frame with no face may overtake a few that have one, since it passes through fewer nodes."""
        if not self._frames:
            return False
        is_far_back = frame.stamp_ns < self._frames[-1].stamp_ns - TIME_JUMP_NS
        return is_far_back or (frame.reading is not None and frame.stamp_ns < self._face_ns)

    def add_frame(self, frame: SeenFrame) -> list[HeardLabel]:
        paired = []
        if self.is_set_back_by(frame):
            paired += self._start_again()
        paired += self._pair_unstamped(frame.stamp_ns)
        self._remember(frame)
        for heard, clock in self._open.items():
            heard.offer(frame, clock.offset_ns)
        while self._unplaced:
            paired += self.add_label(self._unplaced.popleft())
        paired += self._pair_those_due()
        period_ns = YOUNG_WEIGHING_NS if self._provisional else OLD_WEIGHING_NS
        if self._open and abs(frame.stamp_ns - self._weighed_ns) >= period_ns:
            self._weighed_ns = frame.stamp_ns
            paired += self._weigh_clocks()
            paired += self._close([heard for heard in self._open if self._has_all_its_frames(heard)])
        return list(dict.fromkeys(paired))

    def add_label(self, heard: HeardLabel) -> list[HeardLabel]:
        """A stamp of zero means now."""
        if heard.label.stamp_ns == 0 or not self._frames:
            self._unplaced.append(heard)
            return []
        heard.arrival_ns = self._frames[-1].stamp_ns
        known = self.clocks.with_lag(heard.lag_ns)
        offset_before_ns = known.offset_ns if known else None
        clock = self._open[heard] = self.clocks.hear(heard)
        for frame in self._frames:
            heard.offer(frame, clock.offset_ns)
        paired = self._pair_again(clock) if offset_before_ns not in (None, clock.offset_ns) else []
        self._keep_provisional(heard, clock)
        paired += self._pair_those_due()
        if heard.pairing is None and not clock.is_plausible:  # it is counted now, though its frame may yet come
            heard.pairing = _OVERDUE
            paired.append(heard)
        return list(dict.fromkeys(paired + self._close(list(self._open)[:-MOST_OPEN])))

    def finish(self) -> list[HeardLabel]:
        """No more frames will come."""
        paired = self._pair_unstamped(self._frames[-1].stamp_ns if self._frames else 0)
        paired += self._weigh_clocks()
        return list(dict.fromkeys(paired + self._close(list(self._open))))

    def forget_labels(self) -> None:
        """None that has come so far will be returned again. The clocks stay."""
        for labels in (self._unplaced, self._open, self._provisional, self._clicks):
            labels.clear()

    def _start_again(self) -> list[HeardLabel]:
        """Labels that wait for their frames may be the first of the new time."""
        waiting = [heard for heard in self._open if heard.pairing is None]
        for heard in waiting:
            del self._open[heard]
            self._provisional.pop(heard, None)
            heard.frames = []
        paired = self.finish()
        self._unplaced.extend(waiting)
        self._frames, self._face_ns = [], 0
        self._clicks.clear()
        return paired

    def _remember(self, frame: SeenFrame) -> None:
        insort(self._frames, frame, key=BY_STAMP)
        del self._frames[: bisect_left(self._frames, frame.stamp_ns - MEMORY_NS, key=BY_STAMP)]
        del self._frames[:-MOST_FRAMES]
        if frame.reading:
            self._face_ns = frame.stamp_ns

    def _pair_unstamped(self, next_frame_ns: int) -> list[HeardLabel]:
        unstamped = [heard for heard in self._unplaced if heard.label.stamp_ns == 0]
        for heard in unstamped:
            self._unplaced.remove(heard)
            if self._frames and next_frame_ns - self._frames[-1].stamp_ns <= LONGEST_GAP_NS:
                heard.pairing = replace(heard, frames=self._frames).paired_at(self._frames[-1].stamp_ns)
            else:
                heard.pairing = Pairing(fault=Fate.NO_FRAME)
        return unstamped

    def _keep_provisional(self, heard: HeardLabel, clock: LabelClock) -> None:
        """Only a young clock's labels, and only the latest, since each holds on to seconds of frames."""
        if clock.is_young:
            heard.is_provisional, self._provisional[heard] = True, clock
        for count_since, (each, its_clock) in enumerate(reversed(list(self._provisional.items()))):
            if count_since >= WEIGHED_LABELS or not its_clock.is_young:
                del self._provisional[each]
                each.is_provisional = False
                if each not in self._open or each.pairing is _OVERDUE:
                    each.frames = []

    def _pair_those_due(self) -> list[HeardLabel]:
        due = [
            heard
            for heard, clock in self._open.items()
            if heard.pairing in (None, _OVERDUE) and heard.label.stamp_ns + clock.offset_ns <= self._frames[-1].stamp_ns
        ]
        for heard in due:
            heard.pairing = heard.paired_at(heard.label.stamp_ns + self._open[heard].offset_ns)
        return due

    def _pair_again(self, clock: LabelClock) -> list[HeardLabel]:
        again = [heard for heard, its_clock in self._provisional.items() if its_clock is clock and heard.pairing]
        for heard in again:
            stamp_ns = heard.label.stamp_ns + clock.offset_ns
            is_to_come = heard in self._open and stamp_ns > self._frames[-1].stamp_ns
            heard.pairing = _OVERDUE if is_to_come else heard.paired_at(stamp_ns)
        return again

    def _weigh_clocks(self) -> list[HeardLabel]:
        # A label whose own moment is still to come would speak only for the other offsets.
        due = {heard: clock for heard, clock in self._open.items() if heard.pairing not in (None, _OVERDUE)}
        for heard, clock in due.items():
            clock.note_eyes(heard)
        paired = []
        for clock in dict.fromkeys(due.values()):
            offset_before_ns = clock.offset_ns
            clock.weigh()
            if clock.offset_ns != offset_before_ns:
                paired += self._pair_again(clock)
        return paired + self._pair_those_due()

    def _has_all_its_frames(self, heard: HeardLabel) -> bool:
        last_ns = max(heard.arrival_ns, heard.label.stamp_ns + self._open[heard].offset_ns)
        if heard.label.stamp_ns - last_ns <= LONGEST_DELAY_NS:  # its own stamp may be right after all
            last_ns = max(last_ns, heard.label.stamp_ns)
        return self._frames[-1].stamp_ns > last_ns + REACH_NS

    def _close(self, labels: list[HeardLabel]) -> list[HeardLabel]:
        """Returns those that were still waiting."""
        waiting = [heard for heard in labels if heard.pairing is None]
        for heard in labels:
            clock = self._open.pop(heard)
            if heard.pairing is None:
                heard.pairing = heard.paired_at(heard.label.stamp_ns + clock.offset_ns)
            if not heard.is_provisional:
                heard.frames = []
        return waiting
