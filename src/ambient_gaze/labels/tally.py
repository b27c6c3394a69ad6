"""Counts what becomes of the labels, and says when too much goes wrong."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.causes import GENERAL_CAUSES, CoordinateFault, cause_of_loss, coordinate_fault
from ambient_gaze.labels.fates import Fate
from ambient_gaze.labels.heard import HeardLabel

LATEST = 30  # so that a fault is no longer reported some time after it is mended
FEWEST_TO_JUDGE = 5  # a few labels may be lost by chance
NEVER_BY_CHANCE = (Fate.NO_NUMBER, Fate.WRONG_UNIT, Fate.NO_SCREEN)


@dataclass(frozen=True)
class LabelReport:
    """The texts are for users."""

    counts: Mapping[Fate, int]  # over the whole run; none is zero
    trouble: str = ""  # what is wrong, and its likely cause
    found: tuple[str, ...] = ()  # about the clock and the desk; the estimates already allow for it

    @property
    def summary(self) -> str:
        total = sum(self.counts.values())
        parts = ", ".join(f"{count} {fate.value}" for fate, count in self.counts.items())
        return f"{total} label{'s' * (total > 1)}: {parts}" if total else ""


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[Fate] = Counter()
        self._latest: deque[tuple[HeardLabel, int]] = deque(maxlen=LATEST)  # with the number disbelieved before each
        self.disbelieved = 0  # of those learned
        self.after_the_end = 0  # of a recording, and so never recorded

    def record(self, heard: HeardLabel, fate: Fate) -> None:
        """A label's fate may be recorded again, and then replaces the earlier one."""
        if heard.fate is None:
            self._latest.append((heard, self.disbelieved))
        else:
            self._counts[heard.fate] -= 1
        heard.fate = fate
        self._counts[fate] += 1

    def counts(self) -> dict[Fate, int]:
        return _with_disbelieved(self._counts + Counter({Fate.AFTER_THE_END: self.after_the_end}), self.disbelieved)

    def coordinate_fault(self, screen: Screen | None) -> CoordinateFault | None:
        """What the latest points off the screen tell of the coordinates of them all, if anything."""
        points_px = [heard.label.point for heard in self._latest_points()]
        return coordinate_fault(np.array(points_px), screen) if screen and points_px else None

    def learned_among_those_off_screen(self) -> list[HeardLabel]:
        """Of the latest points, those learned since a little before the first one that lay off the screen."""
        points = self._latest_points()
        first = next((index for index, heard in enumerate(points) if heard.fate == Fate.OFF_SCREEN), len(points))
        return [heard for heard in points[max(first - FEWEST_TO_JUDGE, 0) :] if heard.fate == Fate.LEARNED]

    def trouble(self, screen: Screen | None, far_misses: str, likely_causes: Sequence[str], whole_run: bool) -> str:
        """Of the latest labels, and with `whole_run` of all. `far_misses` and `likely_causes` come from the eyes."""
        off_screen = fault.cause if (fault := self.coordinate_fault(screen)) else ""
        of_misses = "; or ".join(filter(None, (off_screen, *likely_causes)))
        disbelieved_before = self._latest[0][1] if self._latest else 0
        fates = Counter(heard.fate for heard, _ in self._latest if heard.fate)
        latest = _with_disbelieved(fates, self.disbelieved - disbelieved_before)
        # A video that is cut shorter than its table is no fault, as long as some labels fall within it.
        whole = _with_disbelieved(self._counts, self.disbelieved) or self.counts()
        for counts, which in [(whole, "")] * whole_run + [(latest, "the last ")]:
            if commonest := _commonest_loss_if_most(counts):
                lost = sum(count for fate, count in counts.items() if fate.is_loss)
                is_of_points = commonest in (Fate.OFF_SCREEN, Fate.OTHER_COORDINATES, Fate.DISBELIEVED)
                cause = (is_of_points and of_misses) or cause_of_loss(commonest, screen)
                what = f"{lost} of {which}{sum(counts.values())} labels taught nothing"
                return f"{what} ({counts[commonest]} {commonest.value}). Likely cause: {cause}"
        if far_misses:
            return f"{far_misses}. Likely cause: {of_misses or GENERAL_CAUSES}"
        if off_screen:
            return f"many labels lie off the screen. Likely cause: {off_screen}"
        return f"the labels and the eyes disagree. Likely cause: {of_misses}" if of_misses else ""

    def _latest_points(self) -> list[HeardLabel]:
        return [heard for heard, _ in self._latest if heard.label.kind != "target" and heard.fate != Fate.NO_NUMBER]


def _with_disbelieved(counts: Counter[Fate], disbelieved: int) -> dict[Fate, int]:
    disbelieved = min(max(disbelieved, 0), counts[Fate.LEARNED])
    counts = counts + Counter({Fate.DISBELIEVED: disbelieved, Fate.LEARNED: -disbelieved})
    return {fate: counts[fate] for fate in Fate if counts[fate]}


def _commonest_loss_if_most(counts: Mapping[Fate, int]) -> Fate | None:
    losses = {fate: count for fate, count in counts.items() if fate.is_loss}
    if 2 * sum(losses.values()) <= sum(counts.values()):
        return None
    commonest = max(losses, key=losses.__getitem__)
    return commonest if sum(counts.values()) >= FEWEST_TO_JUDGE or commonest in NEVER_BY_CHANCE else None
