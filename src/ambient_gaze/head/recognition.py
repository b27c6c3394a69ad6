"""Deciding whose face is being followed. Evidence is in rough log odds that two portraits are of one person."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.head.bundle import ShapeLearner
from ambient_gaze.head.person import Person
from ambient_gaze.head.portraits import Portrait

logger = logging.getLogger(__name__)

SURE = 2.0
_LIKELY = -0.5
_SAME_LIGHT_NS = 3_000_000_000
_QUICK_CHECKS, _MOST_TRIAL_CHECKS = 10, 30
_QUICK_CHECK_NS, _SLOW_CHECK_NS = 150_000_000, 700_000_000
_STRANGER_COUNT = 8


class Arrival(Enum):
    """How a face turned up, and the evidence that it then needs to be the person who was last followed.

    Disowning the owner costs them the use of their profile, so the benefit of the doubt is theirs.
    """

    IN_PLACE = -2.5  # it stayed where it was, but its picture changed at once
    NEARBY = -1.8
    LATER = -3.0  # the light may be another by now
    ELSEWHERE = SURE  # where that person cannot have got to


@dataclass
class Track:
    """An unbroken stretch of one face."""

    person: Person
    start_ns: int  # when this person's stay in the view began
    checked_ns: int
    evidence: float  # that it is this person's face, smoothed
    arrival: Arrival = Arrival.NEARBY
    confirmed: bool = False  # nothing is learned of the face until it is
    owner_evidence: float = 0.0  # smoothed, while the face is taken for a stranger's
    checks: int = 0

    def is_due(self, stamp_ns: int) -> bool:
        period_ns = _QUICK_CHECK_NS if self.checks < _QUICK_CHECKS else _SLOW_CHECK_NS
        return abs(stamp_ns - self.checked_ns) >= period_ns

    def resume(self, before: "Track") -> None:
        """Carry on from the same person's track after a short break."""
        self.start_ns, self.owner_evidence = before.start_ns, before.owner_evidence
        self.confirmed |= before.confirmed and self.evidence > _LIKELY


class Recogniser:
    """The owner, and the last few others."""

    def __init__(self, new_learner: Callable[[], ShapeLearner]) -> None:
        self._new_learner = new_learner
        self.owner = Person(OWNER, new_learner())
        self._strangers: list[Person] = []
        self._last_number = OWNER
        self._warned = False

    def recognise(self, portrait: Portrait, stamp_ns: int, last: Person | None, arrival: Arrival) -> Track | None:
        """A track of the known person in this portrait: the `last` one followed if it can be, else the likeliest."""
        if self.owner.portraits is None:
            return Track(self.owner, stamp_ns, stamp_ns, 0.0, confirmed=True)
        tracks = []
        for person in (self.owner, *self._strangers):
            evidence = evidence_for(person, portrait, stamp_ns)
            expected = person is (last or self.owner) and (person is self.owner or arrival is not Arrival.LATER)
            if evidence > (arrival.value if expected else 0 if person is self.owner else SURE):
                track = Track(person, stamp_ns, stamp_ns, evidence, arrival, confirmed=evidence > SURE)
                tracks.append((evidence + SURE * expected + (person is self.owner), track))
        return max(tracks, key=lambda ranked: ranked[0])[1] if tracks else None

    def meet(self, stamp_ns: int) -> Track:
        """A track of somebody new, who becomes the owner if the first face was only glimpsed."""
        if not self.owner.known:
            self.owner = Person(OWNER, self._new_learner())
            return Track(self.owner, stamp_ns, stamp_ns, 0.0, confirmed=True)
        self._last_number += 1
        person = Person(self._last_number, self._new_learner())
        self._strangers = [*self._strangers[1 - _STRANGER_COUNT :], person]
        return Track(person, stamp_ns, stamp_ns, 0.0, confirmed=True)

    def take_back(self, person: Person, state: dict[str, Array]) -> None:
        """Undo what was learned of a person since this state of theirs. With none, they were never met."""
        person.forget()
        if state:
            person.restore(state)
        else:
            self._strangers = [other for other in self._strangers if other is not person]

    def review(self, track: Track, portrait: Portrait, stamp_ns: int) -> Track:
        """The first portrait of a face is often poor: go on checking, and return another track if it was wrong."""
        track.checked_ns = stamp_ns
        track.checks += 1
        if track.person is not self.owner:
            evidence = evidence_for(self.owner, portrait, track.start_ns)
            track.owner_evidence += (evidence - track.owner_evidence) * (0.6 if track.checks <= _QUICK_CHECKS else 0.3)
            if track.owner_evidence > SURE:
                self._strangers = [person for person in self._strangers if person is not track.person]
                return Track(self.owner, track.start_ns, stamp_ns, evidence, confirmed=True)
            if track.checks == _QUICK_CHECKS // 2 and not self._warned:
                self._warned = True
                logger.warning(
                    "Following another person's face: the first person's profile is neither used nor changed"
                )
        if not track.confirmed:
            track.evidence += (evidence_for(track.person, portrait, stamp_ns) - track.evidence) / 2
            if track.evidence < min(track.arrival.value, Arrival.NEARBY.value):
                return self.meet(stamp_ns)
            needed = SURE if track.checks < _QUICK_CHECKS else _LIKELY
            track.confirmed = track.evidence > needed or track.checks >= _MOST_TRIAL_CHECKS
        return track


def evidence_for(person: Person, portrait: Portrait, stamp_ns: int) -> float:
    """The skin's colour counts only for somebody just seen: after a while the light may be another."""
    just_seen = person.seen_ns is not None and abs(stamp_ns - person.seen_ns) < _SAME_LIGHT_NS
    return person.evidence(portrait, same_light=just_seen)
