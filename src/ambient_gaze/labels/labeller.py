"""Pairs each label with the camera frame of its own moment, whichever of the two arrives first."""

from bisect import bisect_left, insort
from collections import deque
from dataclasses import replace

import numpy as np

from ambient_gaze.labels.label import Label

MEMORY_NS = 10_000_000_000  # how late a label may arrive
PAIRING_TOLERANCE_NS = 150_000_000  # about the shortest fixation
TIME_JUMP_NS = 1_000_000_000  # a frame older than this has not been overtaken: time has been set back
DOUBLE_CLICK_NS, DOUBLE_CLICK_PX = 500_000_000, 16.0
MOST_WAITING = 256


class Labeller:
    def __init__(self) -> None:
        self._frames_ns: list[int] = []
        self._waiting: deque[Label] = deque(maxlen=MOST_WAITING)
        self._clicks: deque[Label] = deque(maxlen=16)

    def add_frame(self, stamp_ns: int) -> list[Label]:
        """Note a frame in which the eyes were seen. Returns the labels that were waiting for it."""
        if self._frames_ns and stamp_ns < self._frames_ns[-1] - TIME_JUMP_NS:
            self._frames_ns.clear()
            self._clicks.clear()
        insort(self._frames_ns, stamp_ns)
        del self._frames_ns[: bisect_left(self._frames_ns, stamp_ns - MEMORY_NS)]
        return self._pair()

    def add_label(self, label: Label) -> list[Label]:
        """Returns the label with its frame's stamp, or nothing if it must wait or is of no use. Zero means now."""
        if label.stamp_ns == 0 and self._frames_ns:
            label = replace(label, stamp_ns=self._frames_ns[-1])
        if not np.isfinite(label.point).all() or self._repeats_a_click(label):
            return []
        self._waiting.append(label)
        return self._pair()

    def _repeats_a_click(self, label: Label) -> bool:
        if label.kind != "click":
            return False
        repeats = any(
            abs(click.stamp_ns - label.stamp_ns) <= DOUBLE_CLICK_NS
            and np.abs(click.point - label.point).max() <= DOUBLE_CLICK_PX
            for click in self._clicks
        )
        self._clicks.append(label)
        return repeats

    def _pair(self) -> list[Label]:
        paired = []
        for label in [label for label in self._waiting if self._frames_ns and label.stamp_ns <= self._frames_ns[-1]]:
            self._waiting.remove(label)
            after = bisect_left(self._frames_ns, label.stamp_ns)
            frame_ns = min(self._frames_ns[max(after - 1, 0) : after + 1], key=lambda ns: abs(ns - label.stamp_ns))
            if abs(frame_ns - label.stamp_ns) <= PAIRING_TOLERANCE_NS:
                paired.append(replace(label, stamp_ns=frame_ns))
        return paired
