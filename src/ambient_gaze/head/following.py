"""Staying on one person: finding a face, keeping it, noticing when it is another's, and finding it again."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.head.detector import Detection
from ambient_gaze.head.faces import Face, FaceReader
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.landmarks import Region
from ambient_gaze.head.looks import Look
from ambient_gaze.head.people import RETURNED, SAME_TRACK, SURE, People, Track
from ambient_gaze.head.search import FaceSearch
from ambient_gaze.head.surface import INSIDE

_LEAST_LIKENESS = 0.65  # the correlation of one face's pictures from one reading to the next
_MOST_SHIFT, _MOST_TURN_RAD = 0.12, 0.35  # between readings; the shift is in sides of the face's region
_ELSEWHERE = 0.8  # sides of that region: further off than this, a face that turns up at once is another's
_ESTABLISHED_NS = 500_000_000
_GRACE_NS = 120_000_000  # before another face takes the place of one that was established
_AT_ONCE_NS = 1_000_000_000
_HIDDEN_NS = 5_000_000_000  # how long somebody who vanished may be merely hidden
_GLANCE_NS = 300_000_000
_CANDIDATE_COUNT = 4


@dataclass(frozen=True, eq=False)
class _Trace:
    """Where and when a person was last seen."""

    track: Track
    face: Face
    stamp_ns: int

    @property
    def established(self) -> bool:
        return self.stamp_ns - self.track.start_ns > _ESTABLISHED_NS


class Follower:
    def __init__(self, reader: FaceReader, search: FaceSearch, model: HeadModel, people: People) -> None:
        self._reader, self._search, self._model, self._people = reader, search, model, people
        self._last: _Trace | None = None
        self._hidden: _Trace | None = None  # who was followed until another took their place
        self._glanced_ns = 0
        self._searching = False

    def follow(self, frame: Frame, region: Region | None, frozen: bool) -> tuple[Face, Track] | None:
        """The face to report, given where the followed one should be. The track is a new one after any break."""
        last = self._last
        found = self._unhide(frame)
        if found is None and region is not None and last is not None:
            found = self._keep(frame, region, last)
        if found is None:
            found = self._find(frame)
        self._searching = found is None
        if found is None:
            return None
        face, track = found
        learning = not (frozen and track.person is self._people.owner and track.person.looks)
        if track.is_due(frame.stamp_ns) or (learning and track.confirmed and track.person.is_new_side(face.bearing)):
            look = Look.at(face, frame, self._model)
            track = self._people.review(track, look, frame.stamp_ns)
            if track.confirmed and not (frozen and track.person is self._people.owner and track.person.looks):
                track.person.remember(look)
        if last is not None and last.track.person is not track.person and self._may_be_hidden(last, frame):
            self._hidden = last
        if self._hidden is not None and self._hidden.track.person is track.person:
            self._hidden = None
        track.person.seen_ns = frame.stamp_ns
        self._last = _Trace(track, face, frame.stamp_ns)
        return face, track

    def _keep(self, frame: Frame, region: Region, last: _Trace) -> tuple[Face, Track] | None:
        face = self._reader.read(frame, region, last.track.person.learner.shape)
        if face is None:
            return None
        turned = face.fit.pose.rotation[:, 0] @ last.face.fit.pose.rotation[:, 0] < np.cos(_MOST_TURN_RAD)
        jumped = turned or _apart(face.region, region) > _MOST_SHIFT
        if not jumped and _likeness(face.detail, last.face.detail) > _LEAST_LIKENESS:
            return face, last.track
        found = self._choose(frame, [face], RETURNED if jumped else SAME_TRACK)
        if found is not None and found[1].person is last.track.person and found[1].evidence > -SURE:
            found[1].confirmed |= last.track.confirmed
        return found

    def _find(self, frame: Frame) -> tuple[Face, Track] | None:
        image, last = frame.image, self._last
        if last is not None and self._since_ns(last, frame) < _AT_ONCE_NS:
            found = self._choose(frame, self._read_all(frame, self._search.around(image, last.face.region)), RETURNED)
            if found is not None:
                return found
        if self._searching and not self._search.next_scan(image):
            return None
        return self._choose(frame, self._read_all(frame, self._search.everywhere(image)), RETURNED)

    def _choose(self, frame: Frame, faces: list[Face], needed: float) -> tuple[Face, Track] | None:
        """The person who was being followed, else the owner, else the largest face."""
        last = self._last
        person = last.track.person if last else None
        known = []
        for face in faces:
            elsewhere = (
                last
                and self._since_ns(last, frame) < _AT_ONCE_NS
                and _apart(face.region, last.face.region) > _ELSEWHERE
            )
            look = Look.at(face, frame, self._model)
            if track := self._people.recognise(look, frame.stamp_ns, person, SURE if elsewhere else needed):
                known.append((face, track))
        for wanted in (person, self._people.owner):
            if theirs := [found for found in known if found[1].person is wanted]:
                return self._refitted(frame, *max(theirs, key=lambda found: found[1].evidence))
        if not faces or (last and last.established and self._since_ns(last, frame) < _GRACE_NS):
            return None
        track = known[0][1] if known and known[0][0] is faces[0] else self._people.meet(frame.stamp_ns)
        return self._refitted(frame, faces[0], track)

    def _unhide(self, frame: Frame) -> tuple[Face, Track] | None:
        """Go back to somebody who turns out to have been hidden by a hand or a passer-by, and not gone."""
        hidden, last = self._hidden, self._last
        if hidden is None or last is None or self._since_ns(hidden, frame) > _HIDDEN_NS:
            self._hidden = None
            return None
        if abs(frame.stamp_ns - self._glanced_ns) < _GLANCE_NS:
            return None
        self._glanced_ns = frame.stamp_ns
        there = self._search.around(frame.image, hidden.face.region)
        others = [face for face in there if _apart(Region.of_detection(face), last.face.region) > _ELSEWHERE / 2]
        person = hidden.track.person
        for face in self._read_all(frame, others):
            evidence = self._people.evidence(person, Look.at(face, frame, self._model), frame.stamp_ns)
            if evidence > 0 and _apart(face.region, hidden.face.region) < _ELSEWHERE:
                return self._refitted(frame, face, Track(person, frame.stamp_ns, frame.stamp_ns, RETURNED, evidence))
        return None

    def _may_be_hidden(self, trace: _Trace, frame: Frame) -> bool:
        return trace.established and self._hidden is None and self._since_ns(trace, frame) < _HIDDEN_NS

    def _read_all(self, frame: Frame, detections: list[Detection]) -> list[Face]:
        """The faces that the landmark network agrees with, the largest first."""
        regions: list[Region] = []
        for detection in sorted(detections, key=lambda detection: -detection.size_px):
            region = Region.of_detection(detection)
            if all(_apart(region, other) > _ELSEWHERE / 2 for other in regions):
                regions.append(region)
        shape = np.zeros(self._model.landmarks.shape_count)
        return [face for region in regions[:_CANDIDATE_COUNT] if (face := self._reader.read(frame, region, shape))]

    def _refitted(self, frame: Frame, face: Face, track: Track) -> tuple[Face, Track]:
        return self._reader.fit(frame, face.landmarks, face.region, track.person.learner.shape) or face, track

    @staticmethod
    def _since_ns(trace: _Trace, frame: Frame) -> int:
        return abs(frame.stamp_ns - trace.stamp_ns)


def _apart(one: Region, other: Region) -> float:
    """In place and in size, as a share of a side."""
    shift_px = np.hypot(*(one.centre_px - other.centre_px)) + abs(one.side_px - other.side_px)
    return float(shift_px / max(one.side_px, other.side_px))


def _likeness(one: Array, other: Array) -> float:
    one, other = one[INSIDE], other[INSIDE]
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-12))
