"""The head stage: frames in, poses out."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.head import OWNER, Head
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.bundle import ShapeLearner
from ambient_gaze.head.face_model import PUPIL_DISTANCE_M
from ambient_gaze.head.face_reader import Face, FaceReader
from ambient_gaze.head.following import Follower
from ambient_gaze.head.head_model import HeadModel, shipped_model
from ambient_gaze.head.landmark_method import LandmarkMethod
from ambient_gaze.head.landmarks import Region
from ambient_gaze.head.lens import unknown_lens_covariance
from ambient_gaze.head.method import Method
from ambient_gaze.head.orientation import OrientationCheck
from ambient_gaze.head.particle.method import ParticleMethod
from ambient_gaze.head.recognition import Recogniser, Track
from ambient_gaze.head.search import FaceSearch
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.stillness import KnownPictures

_SHORTEST_INTERVAL_S = 0.008  # frames that are stamped in a burst must not imply a huge speed
_LONGEST_INTERVAL_S = 0.5  # between frames, beyond which the motion so far says nothing
# The deviation of the distance, as a share of it, from not knowing the face's size.
_UNKNOWN_SCALE, _KNOWN_SCALE = 0.055, 0.02
_NEUTRAL_RAD = np.radians([0.5, 2.5, 0.5])  # how far a face's own axes may lie from the model's, about each
_SHAPE_PRIOR = 7.0  # the weight of the mean face: the network's errors repeat from view to view
_SHAPE_PACE = 0.35  # of the usual rate of adjustments: those on the dense landmarks cost more, and settle sooner
_LEAST_FACING, _MOST_MISFIT = 0.7, 0.8  # of a face that is fit to learn the shape from
_CARRIERS_M = np.array([[0.01, -0.045, 0.0], [0.01, 0.045, 0.0], [0.015, 0.0, -0.09]])


@dataclass(frozen=True, eq=False)
class _Measurement:
    """The last frame on which the landmark network ran."""

    stamp_ns: int
    face: Face
    track: Track
    weights: (
        Array  # (468, 3): the landmarks as mixes of the carriers' pixels, which move them until the next measurement
    )
    covariance: Array


class HeadTracker:
    """Follows one person's head. While `frozen`, nothing is learned of any face's shape."""

    _measurement: _Measurement | None
    _stamp_ns: int

    def __init__(self, settings: HeadSettings, live: bool = False, method: Method | None = None) -> None:
        """`live` runs the slow fits on a thread. A `method` takes the place of the one that the settings name."""
        self.frozen = False
        self._settings, self._live = settings, live
        self._model = shipped_model()
        self._method = method or _make_method(settings, self._model, live)
        self._reader = FaceReader(settings, self._model)
        self._search = FaceSearch(settings)
        self._orientation = OrientationCheck(self._reader, self._search)
        self.reset()

    @property
    def orientation_advice(self) -> str:
        """What to set if the camera seems to be on its side or upside down; otherwise empty."""
        return self._orientation.advice

    def track(self, frame: Frame) -> Head | None:
        """The followed person's head; with nobody there, that of a picture; or None if no face can be made out."""
        measurement, method = self._measurement, self._method
        interval_s = (frame.stamp_ns - self._stamp_ns) / 1e9
        self._stamp_ns = frame.stamp_ns
        flowing = measurement is not None and 0 < interval_s < _LONGEST_INTERVAL_S
        steady = flowing and method.follow(frame, max(interval_s, _SHORTEST_INTERVAL_S))
        if measurement is None or not steady or frame.stamp_ns - measurement.stamp_ns >= method.measuring_period_ns:
            self._measurement = measurement = self._measure(frame, flowing, steady)
            if measurement is None:
                return self._picture_or_none(frame)
            self._orientation.update(frame, method.pose)
            self._learn_shape(measurement)
        head, stillness = self._report(frame, measurement), self._follower.stillness
        if not stillness.is_picture:
            return head
        self._pictures.add(stillness.patch, head)
        self._follower.let_go()
        self._measurement = None
        return self._pictures.head_in(frame)

    def finish(self) -> None:
        """Wait for the fit of the owner's shape that is under way."""
        self._recogniser.owner.learner.collect(wait=True)

    def reset(self) -> None:
        """Forget every face."""
        self._recogniser = Recogniser(
            lambda: ShapeLearner(self._model.landmarks, _SHAPE_PRIOR, self._live, _SHAPE_PACE)
        )
        self._pictures = KnownPictures()
        self._follower = Follower(self._reader, self._search, self._model, self._recogniser, self._pictures)
        self._measurement = None
        self._stamp_ns = 0

    def state(self) -> dict[str, Array]:
        """What has been learned of the owner's face: nothing until it has been seen."""
        return self._recogniser.owner.state()

    def restore(self, state: dict[str, Array]) -> None:
        self.reset()
        if state:
            self._recogniser.owner.restore(state)

    def _measure(self, frame: Frame, flowing: bool, steady: bool) -> _Measurement | None:
        last, method = self._measurement, self._method
        region = None
        if last is not None:
            region = Region.of_landmarks(self._landmarks_px(frame, last)) if steady else last.face.region
        found = self._follower.follow(frame, region, self.frozen)
        if found is None:
            return None
        face, track = found.face, found.track
        if flowing and last is not None and track is last.track:
            method.correct(frame, face, track.confirmed)
        else:
            method.start(frame, face, track.person)
        carriers_px = np.c_[frame.camera.project(method.pose.apply(_CARRIERS_M)), np.ones(3)]
        weights = np.c_[face.landmarks.points_px, np.ones(len(face.landmarks.points_px))] @ np.linalg.inv(carriers_px)
        return _Measurement(frame.stamp_ns, face, track, weights, method.covariance(face))

    def _picture_or_none(self, frame: Frame) -> Head | None:
        picture = self._pictures.head_in(frame)
        self._orientation.update(frame, picture.pose if picture else None)
        return None if self._follower.is_expecting_someone(frame) else picture

    def _landmarks_px(self, frame: Frame, measurement: _Measurement) -> Array:
        return measurement.weights @ frame.camera.project(self._method.pose.apply(_CARRIERS_M))

    def _learn_shape(self, measurement: _Measurement) -> None:
        if self.frozen or not self._settings.bundle_adjustment:
            return
        face, learner = measurement.face, measurement.track.person.learner
        clear = face.bearing[0] > _LEAST_FACING and face.fit.misfit < _MOST_MISFIT
        if clear and measurement.track.confirmed and learner.wants(measurement.stamp_ns):
            learner.add(measurement.stamp_ns, face.view)
        learner.collect()

    def _report(self, frame: Frame, measurement: _Measurement) -> Head:
        pose, covariance = self._method.pose, measurement.covariance.copy()
        if frame.camera.is_assumed:
            covariance += unknown_lens_covariance(pose.position_m)
        person = measurement.track.person.number
        measured = self._settings.pupil_distance_mm > 0 and person == OWNER
        scale = self._settings.pupil_distance_mm / 1000 / PUPIL_DISTANCE_M if measured else 1.0
        position_m = pose.position_m * scale
        covariance[:3] *= scale
        covariance[:, :3] *= scale
        covariance[:3, :3] += np.outer(position_m, position_m) * (_KNOWN_SCALE if measured else _UNKNOWN_SCALE) ** 2
        covariance[3:, 3:] += pose.rotation * _NEUTRAL_RAD**2 @ pose.rotation.T
        landmarks_px = self._landmarks_px(frame, measurement)
        return Head(
            frame.stamp_ns,
            Pose(pose.rotation, position_m),
            covariance,
            landmarks_px,
            self._method.actions,
            person,
            scale,
            self._follower.stillness.has_changed,
        )


def _make_method(settings: HeadSettings, model: HeadModel, live: bool) -> Method:
    if settings.head_method == "particle":
        return ParticleMethod(model.features, model.surface, settings, live)
    return LandmarkMethod(model)
