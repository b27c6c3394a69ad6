"""Staying on one person: finding a face, keeping it, noticing when it is another's, and finding it again."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.head.detector import Detection
from ambient_gaze.head.face_reader import Face, FaceReader
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.landmarks import Region
from ambient_gaze.head.person import Person
from ambient_gaze.head.portraits import Portrait
from ambient_gaze.head.recognition import SURE, Arrival, Recogniser, Track, evidence_for
from ambient_gaze.head.search import FaceSearch
from ambient_gaze.head.stillness import KnownPictures, Stillness
from ambient_gaze.head.surface import INSIDE

_LEAST_LIKENESS = 0.65  # the correlation of one face's pictures from one measurement to the next
_MOST_TURN_RAD = 0.35  # between measurements
_IN_PLACE, _SAME_FACE, _NEARBY = 0.08, 0.4, 0.8  # distances, in sides of the face's region
_ESTABLISHED_S = 0.3
_GRACE_S = 0.16  # before another face takes the place of one that was established
_AT_ONCE_S, _SOON_S = 1.0, 3.0
_HIDDEN_S = 5.0  # how long somebody who vanished may be merely hidden
_GLANCE_S = 0.25
_CANDIDATE_COUNT = 4
_UNCOVERED_PRESENCE = 15.0  # the network is less sure than this of a face that is partly covered


@dataclass(frozen=True, eq=False)
class Followed:
    face: Face
    track: Track
    stamp_ns: int

    @property
    def established(self) -> bool:
        return abs(self.stamp_ns - self.track.start_ns) > _ESTABLISHED_S * 1e9

    def age_s(self, frame: Frame) -> float:
        return abs(frame.stamp_ns - self.stamp_ns) / 1e9


@dataclass(frozen=True, eq=False)
class _Stay:
    """One person's time in one place."""

    person: Person
    state_before: dict[str, Array]  # theirs, to go back to if the face turns out to be a picture
    stillness: Stillness


class Follower:
    """It passes over the known pictures, as if they were not there."""

    def __init__(
        self, reader: FaceReader, search: FaceSearch, model: HeadModel, recogniser: Recogniser, pictures: KnownPictures
    ) -> None:
        self._reader, self._search, self._model, self._recogniser = reader, search, model, recogniser
        self._pictures = pictures
        self._stay: _Stay | None = None
        self._last: Followed | None = None
        self._hidden: Followed | None = None  # who was followed until another took their place
        self._glanced_ns = 0
        self._searching = False

    def follow(self, frame: Frame, region: Region | None, frozen: bool) -> Followed | None:
        """The face to report, given where the followed one should be. The track is a new one after any break."""
        last = self._last
        found = self._unhide(frame) or (self._keep(frame, region, last) if region and last else None)
        found = found or self._find(frame)
        self._searching = found is None
        if found is None:
            self._stay = self._stay if self.is_expecting_someone(frame) else None
            return None
        if last and found.track.person is last.track.person and last.age_s(frame) < _AT_ONCE_S:
            found.track.resume(last.track)
        self._last = found = self._review(frame, found, frozen)
        if self._hidden and self._hidden.track.person is found.track.person:
            self._hidden = None
        elif last and last.track.person is not found.track.person and last.established:
            self._hidden = self._hidden or last
        return found

    @property
    def stillness(self) -> Stillness:
        """That of the face that `follow` last gave."""
        assert self._stay
        return self._stay.stillness

    def is_expecting_someone(self, frame: Frame) -> bool:
        return self._last is not None and self._last.age_s(frame) < _AT_ONCE_S

    def let_go(self) -> None:
        """The followed face is a picture: go on as if it had never been taken up."""
        assert self._stay
        if not self._stay.stillness.has_lived:
            self._recogniser.take_back(self._stay.person, self._stay.state_before)
        self._last, self._hidden, self._stay = self._hidden, None, None

    def _keep(self, frame: Frame, region: Region, last: Followed) -> Followed | None:
        """The followed person's face where it should be."""
        face = self._reader.read(frame, region, last.track.person.learner.shape)
        if face is None:
            return None
        turned = face.fit.pose.rotation[:, 0] @ last.face.fit.pose.rotation[:, 0] < np.cos(_MOST_TURN_RAD)
        in_place = not turned and _apart(face.region, region) < _IN_PLACE and last.age_s(frame) < _AT_ONCE_S
        if in_place and _likeness(face.detail, last.face.detail) > _LEAST_LIKENESS:
            return Followed(face, last.track, frame.stamp_ns)
        if self._reader.is_misread(frame, face):
            return None
        found = self._recognise(frame, face, Arrival.IN_PLACE if in_place else self._arrival(frame, face))
        return found if found and found.track.person is last.track.person else None

    def _find(self, frame: Frame) -> Followed | None:
        """The person who was being followed, else the owner, else the largest face."""
        image, last = frame.image, self._last
        detections = self._search.next_scan(image) if self._searching else []
        if last and last.age_s(frame) < _AT_ONCE_S:
            detections += self._search.around(image, last.face.region)
        if self._searching and not self._read_all(frame, detections):
            return None
        faces = self._read_all(frame, detections + self._search.everywhere(image))
        known = [found for face in faces if (found := self._recognise(frame, face, self._arrival(frame, face)))]
        for person in (last and last.track.person, self._recogniser.owner):
            theirs = [found for found in known if found.track.person is person]
            if theirs:
                return self._refitted(frame, max(theirs, key=lambda found: found.track.evidence))
        if last and last.established and last.age_s(frame) < _SOON_S:
            waited = last.age_s(frame) >= _GRACE_S
            faces = [face for face in faces if waited and not _is_partly_hidden(face, last.face, frame)]
        if not faces:
            return None
        if known and known[0].face is faces[0]:
            return self._refitted(frame, known[0])
        return Followed(faces[0], self._recogniser.meet(frame.stamp_ns), frame.stamp_ns)

    def _unhide(self, frame: Frame) -> Followed | None:
        """Go back to somebody who turns out to have been hidden by a hand or a passer-by, and not gone."""
        hidden, last = self._hidden, self._last
        if hidden is None or last is None or hidden.age_s(frame) > _HIDDEN_S:
            self._hidden = None
            return None
        if abs(frame.stamp_ns - self._glanced_ns) < _GLANCE_S * 1e9:
            return None
        self._glanced_ns = frame.stamp_ns
        there = self._search.around(frame.image, hidden.face.region)
        others = [face for face in there if _apart(Region.of_detection(face), last.face.region) > _SAME_FACE]
        for face in self._read_all(frame, others):
            evidence = evidence_for(hidden.track.person, Portrait.at(face, frame, self._model), frame.stamp_ns)
            if evidence > 0 and _apart(face.region, hidden.face.region) < _NEARBY:
                track = Track(hidden.track.person, hidden.track.start_ns, frame.stamp_ns, evidence)
                track.confirmed = evidence > SURE
                return self._refitted(frame, Followed(face, track, frame.stamp_ns))
        return None

    def _review(self, frame: Frame, found: Followed, frozen: bool) -> Followed:
        """Check now and then whose face it is, and remember its new portraits."""

        def learning(track: Track) -> bool:
            return track.confirmed and not (
                frozen and track.person is self._recogniser.owner and track.person.portraits
            )

        face, track = found.face, found.track
        portrait = None
        if track.is_due(frame.stamp_ns) or (learning(track) and track.person.is_new_side(face.bearing)):
            portrait = Portrait.at(face, frame, self._model)
            track = self._recogniser.review(track, portrait, frame.stamp_ns)
        self._note_stay(frame, face, track.person)
        if portrait and learning(track):
            track.person.remember(portrait)
        found = Followed(face, track, frame.stamp_ns)
        if track.confirmed:
            track.person.seen_ns = frame.stamp_ns
            track.person.known |= found.established
        return found

    def _note_stay(self, frame: Frame, face: Face, person: Person) -> None:
        stay, last = self._stay, self._last
        if stay and last and stay.person is person and _apart(face.region, last.face.region) < _NEARBY:
            stay.stillness.update(frame, face.region)
        else:
            self._stay = _Stay(person, person.state(), Stillness(frame, face.region))

    def _arrival(self, frame: Frame, face: Face) -> Arrival:
        last = self._last
        if last is None or last.age_s(frame) > _SOON_S:
            return Arrival.LATER
        far = last.age_s(frame) < _AT_ONCE_S and _apart(face.region, last.face.region) > _NEARBY
        return Arrival.ELSEWHERE if far else Arrival.NEARBY

    def _recognise(self, frame: Frame, face: Face, arrival: Arrival) -> Followed | None:
        last = self._last.track.person if self._last else None
        track = self._recogniser.recognise(Portrait.at(face, frame, self._model), frame.stamp_ns, last, arrival)
        return Followed(face, track, frame.stamp_ns) if track else None

    def _read_all(self, frame: Frame, detections: list[Detection]) -> list[Face]:
        """The faces that the landmark network agrees with, the largest first."""
        regions: list[Region] = []
        for detection in sorted(detections, key=lambda detection: -detection.size_px):
            region = Region.of_detection(detection)
            is_new = all(_apart(region, other) > _SAME_FACE for other in regions)
            if is_new and not self._pictures.cover(frame.image, region):
                regions.append(region)
        shape = self._reader.mean_shape
        faces = (self._reader.read(frame, region, shape, new=True) for region in regions[:_CANDIDATE_COUNT])
        living = (face for face in faces if face and not self._pictures.cover(frame.image, face.region))
        return [face for face in living if not self._reader.is_misread(frame, face)]

    def _refitted(self, frame: Frame, found: Followed) -> Followed:
        """With the person's own shape, now that it is known whose face it is."""
        face = self._reader.fit(frame, found.face.landmarks, found.face.region, found.track.person.learner.shape)
        return Followed(face or found.face, found.track, found.stamp_ns)


def _apart(one: Region, other: Region) -> float:
    """In place and in size, as a share of a side."""
    shift_px = np.hypot(*(one.centre_px - other.centre_px)) + abs(one.side_px - other.side_px)
    return float(shift_px / max(one.side_px, other.side_px))


def _is_partly_hidden(face: Face, lost: Face, frame: Frame) -> bool:
    """A half-covered face looks like nobody's. It is better left out than taken for a stranger's."""
    points_px = face.landmarks.points_px
    if (points_px < 0).any() or (points_px > frame.image.shape[1::-1]).any():
        return True
    return _apart(face.region, lost.region) < _SAME_FACE and face.landmarks.presence < _UNCOVERED_PRESENCE


def _likeness(one: Array, other: Array) -> float:
    one, other = one[INSIDE], other[INSIDE]
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-12))
