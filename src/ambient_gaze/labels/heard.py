"""A label as it arrived, with the frames that may be its own."""

from bisect import insort
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.eyes.crop import to_angles
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.labels.fates import Fate

PAIRING_TOLERANCE_NS = 150_000_000  # about the shortest fixation
LEAD_UP_NS = 500_000_000  # an estimator gets so much of what came before a label
REACH_NS = 3_000_000_000  # a label's frame is sought this far from its stamp, and from its arrival
BY_STAMP = attrgetter("stamp_ns")


@dataclass(frozen=True, eq=False)
class SeenFrame:
    """With no face, it has only its stamp."""

    stamp_ns: int
    reading: Reading | None = None
    eye_state: EyeState | None = None
    ray: tuple[Array, Array, Array] | None = None  # the gaze as it was estimated: origin, direction and its covariance

    @cached_property
    def view(self) -> Array:
        """(5, 3): the crops' axes, the head's position, and the two angles that were read. NaN unless eyes are open."""
        if self.reading is None or self.eye_state != EyeState.OPEN:
            return np.full((5, 3), np.nan)
        eyes = self.reading.eyes
        return np.vstack([eyes.axes, eyes.head.position_m, [*self.reading.angles_rad, 0.0]])


@dataclass(frozen=True, eq=False)
class Pairing:
    """A label's frame, and the readings of open eyes that end with it; or else why there is none to learn from."""

    frame: SeenFrame | None = None
    lead_up: tuple[Reading, ...] = ()
    fault: Fate | None = None


@dataclass(eq=False)
class HeardLabel:
    label: Label
    target_m: Array  # (3,): its point in the optical frame, for the screen as it is stated
    arrival_ns: int = 0  # the stamp of the newest frame when it came
    frames: list[SeenFrame] = field(default_factory=list)  # in order; emptied once the pairing is final
    pairing: Pairing | None = None  # None while it waits for its frame
    is_provisional: bool = False  # the pairing changes if its clock turns out to be off
    is_withheld: bool = False  # other labels show that its point is in the wrong coordinates
    fate: Fate | None = None

    @property
    def lag_ns(self) -> int:
        """The camera clock's lead over the label's, plus the label's delay, less the images' delay."""
        return self.arrival_ns - self.label.stamp_ns

    def offer(self, frame: SeenFrame, offset_ns: int) -> None:
        """Keep the frame if it is within reach. `offset_ns` is the one now assumed for this label's clock."""
        since_ns = frame.stamp_ns - self.label.stamp_ns
        if min(abs(since_ns), abs(since_ns - self.lag_ns), abs(since_ns - offset_ns)) <= REACH_NS:
            insort(self.frames, frame, key=BY_STAMP)

    def paired_at(self, stamp_ns: int) -> Pairing:
        near = [frame for frame in self.frames if abs(frame.stamp_ns - stamp_ns) <= PAIRING_TOLERANCE_NS]
        own = min((each for each in near if each.reading), key=lambda each: abs(each.stamp_ns - stamp_ns), default=None)
        if own is None or own.reading is None:
            return Pairing(fault=Fate.NO_FACE if near else Fate.NO_FRAME)
        if own.eye_state != EyeState.OPEN:
            return Pairing(own, fault=Fate.BLINK if own.eye_state == EyeState.BLINKING else Fate.EYES_HIDDEN)
        lead_up = tuple(
            frame.reading
            for frame in self.frames
            if 0 <= own.stamp_ns - frame.stamp_ns <= LEAD_UP_NS
            and frame.reading
            and frame.eye_state == EyeState.OPEN
            and frame.reading.eyes.person == own.reading.eyes.person
        )
        return Pairing(own, lead_up)

    def angles_at(self, offsets_ns: Array) -> Array:
        """(2, offsets, 2): the angles that were read so long after its stamp, and those of its point. NaN if unseen."""
        if not self.frames:
            return np.full((2, len(offsets_ns), 2), np.nan)
        since_ns = np.array([frame.stamp_ns - self.label.stamp_ns for frame in self.frames])
        nearest = np.searchsorted(since_ns[:-1] + np.diff(since_ns) // 2, offsets_ns)
        views = np.array([frame.view for frame in self.frames])[nearest]
        views[np.abs(since_ns[nearest] - offsets_ns) > PAIRING_TOLERANCE_NS] = np.nan
        wanted_rad = to_angles(np.einsum("ni,nij->nj", self.target_m - views[:, 3], views[:, :3]))
        return np.array([views[:, 4, :2], wanted_rad])
