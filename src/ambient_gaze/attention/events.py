"""What the attention stage reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ambient_gaze.arrays import Array

EventKind = Literal["fixation", "blink", "enter", "dwell", "leave"]


@dataclass(frozen=True, eq=False)
class Event:
    """A fixation or a blink is reported once it is over. `enter`, `dwell` and `leave` all start with the visit."""

    kind: EventKind
    start_ns: int
    end_ns: int
    region: str = ""
    point_px: Array | None = None  # a fixation's mean, where there is a screen
    direction: Array | None = None  # a fixation's mean unit vector in the optical frame

    @property
    def duration_s(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9


@dataclass(frozen=True, eq=False)
class Attention:
    stamp_ns: int
    region: str  # the attended one, or ""
    dwell_s: float  # how long it has been attended to
    probabilities: Mapping[str, float]  # of every region; what is left of 1 belongs to none of them
    events: tuple[Event, ...] = ()

    @property
    def probability(self) -> float:
        """That of the attended region, or else that of none."""
        return self.probabilities[self.region] if self.region else max(0.0, 1 - sum(self.probabilities.values()))
