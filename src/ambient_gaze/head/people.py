"""Deciding whose face is being followed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from ambient_gaze.head.bundle import ShapeLearner
from ambient_gaze.head.looks import Look
from ambient_gaze.head.person import Person
from ambient_gaze.head.state import OWNER

# The evidence that a face needs to be taken for a known person. Disowning the owner costs them their profile, so
# the benefit of the doubt is theirs.
SAME_TRACK = -6.0  # the face stayed where it was, but its picture changed at once
RETURNED = -3.5
RETURNED_LATER = -5.0  # the light may be another by now
SURE = 2.0  # it is somewhere that they cannot have got to, or they have been told apart before
_SAME_LIGHT_NS = 5_000_000_000
_TRIAL_CHECKS = 10
_QUICK_CHECK_NS, _SLOW_CHECK_NS = 150_000_000, 700_000_000
_STRANGER_COUNT = 8


@dataclass
class Track:
    """An unbroken stretch of one face."""

    person: Person
    start_ns: int
    checked_ns: int
    needed: float  # the evidence below which the face is not this person's after all
    evidence: float  # smoothed
    owner_evidence: float = 0.0  # smoothed, while the face is taken for a stranger's
    checks: int = 0
    confirmed: bool = False  # nothing is learned until it is

    def is_due(self, stamp_ns: int) -> bool:
        period_ns = _QUICK_CHECK_NS if self.checks < _TRIAL_CHECKS else _SLOW_CHECK_NS
        return stamp_ns - self.checked_ns >= period_ns


class People:
    """The owner, and the last few others."""

    def __init__(self, new_learner: Callable[[], ShapeLearner]) -> None:
        self._new_learner = new_learner
        self.owner = Person(OWNER, new_learner())
        self._strangers: list[Person] = []
        self._last_number = OWNER

    def evidence(self, person: Person, look: Look, stamp_ns: int) -> float:
        return person.evidence(look, _just_seen(person, stamp_ns))

    def recognise(self, look: Look, stamp_ns: int, last: Person | None, needed: float) -> Track | None:
        """A track of the known person who is likeliest to have this look. `needed` is for the `last` one followed."""
        if self.owner.looks is None:
            return Track(self.owner, stamp_ns, stamp_ns, needed, 0.0, confirmed=True)
        tracks = []
        for person in (self.owner, *self._strangers):
            if not _just_seen(person, stamp_ns) and person is self.owner:
                least = RETURNED_LATER if last in (None, person) else 0.0
            else:
                least = needed if person is last else 0.0 if person is self.owner else SURE
            if (evidence := person.evidence(look, least != SAME_TRACK and _just_seen(person, stamp_ns))) > least:
                tracks.append(Track(person, stamp_ns, stamp_ns, least, evidence, confirmed=evidence > SURE))
        return max(tracks, key=lambda track: track.evidence + SURE * (track.person is self.owner), default=None)

    def meet(self, stamp_ns: int) -> Track:
        """A track of somebody new."""
        if self._last_number == OWNER:
            logging.getLogger(__name__).warning(
                "Following another person's face: the profile is neither used nor changed until its owner is back"
            )
        self._last_number += 1
        person = Person(self._last_number, self._new_learner())
        self._strangers = [*self._strangers[1 - _STRANGER_COUNT :], person]
        return Track(person, stamp_ns, stamp_ns, RETURNED, 0.0, confirmed=True)

    def review(self, track: Track, look: Look, stamp_ns: int) -> Track:
        """The first look at a face is often a poor one: go on checking it."""
        track.checked_ns = stamp_ns
        track.checks += 1
        if track.person is not self.owner:
            odds = self.evidence(self.owner, look, track.start_ns)
            track.owner_evidence += (odds - track.owner_evidence) * (0.6 if track.checks <= _TRIAL_CHECKS else 0.3)
            if track.owner_evidence > SURE:
                self._strangers = [person for person in self._strangers if person is not track.person]
                return Track(self.owner, track.start_ns, stamp_ns, RETURNED, odds, checks=track.checks, confirmed=True)
        if not track.confirmed:
            same_light = track.needed != SAME_TRACK and _just_seen(track.person, track.start_ns)
            track.evidence += (track.person.evidence(look, same_light) - track.evidence) / 2
            if track.evidence < min(track.needed, RETURNED):
                return self.meet(track.start_ns)
            track.confirmed = track.evidence > SURE or track.checks >= _TRIAL_CHECKS
        return track


def _just_seen(person: Person, stamp_ns: int) -> bool:
    return person.seen_ns is not None and abs(stamp_ns - person.seen_ns) < _SAME_LIGHT_NS
