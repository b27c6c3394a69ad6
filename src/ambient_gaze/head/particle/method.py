"""The thesis's tracker. The landmark network stands in for its face detector: it starts and rescues the filter."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import view_axes
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.head.bundle import ShapeLearner, ShapeSample
from ambient_gaze.head.face_model import FaceModel, deform
from ambient_gaze.head.face_reader import Face
from ambient_gaze.head.fitting import Noise, Sighting
from ambient_gaze.head.landmarks import FEATURE_LANDMARKS
from ambient_gaze.head.particle.features import find_features
from ambient_gaze.head.particle.filter import ParticleFilter, pose_of, rotations_of, state_of
from ambient_gaze.head.particle.patches import Windows, scores_at, skin_steps_m
from ambient_gaze.head.person import Person
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.surface import Surface

_FEATURE_DEVIATION_M = 0.0006
_LOST, _GOOD = 0.55, 0.7  # mean correlations
_MOST_SHIFT_M, _MOST_TURN_RAD, _MOST_TILT_RAD = 0.01, 0.17, 0.075  # from the landmarks' pose, before a fresh start
_MORE_FRONTAL = 0.1  # the gain in the cosine of the turn for which new templates are taken
# Each feature's weight in N(u): in plain view, and when the head has turned its side of the face away.
_WEIGHTS = np.array([1.4, 1.4, 1.4, 1.4, 0.6, 0.6, 1, 1, 0.6, 0.6])
_FAR_SIDE_WEIGHTS = np.array([0, 0, 0, 0, 0.3, 0.3, 0.5, 0.5, 0.6, 0.6])
_TURNING_AWAY = (0.45, 0.7)  # sines of the turn
# Misses (across, down, away; about those axes) that the particles' spread leaves out, as measured on renders.
_BIAS = np.array([0.0012, 0.0015, 0.009, 0.06, 0.04, 0.02])


class ParticleMethod:
    pose: Pose
    actions: Array
    measuring_period_ns = 150_000_000

    def __init__(self, model: FaceModel, surface: Surface, settings: HeadSettings, live: bool) -> None:
        self._model, self._settings = model, settings
        self._steps_m = skin_steps_m(surface, model.core_m[0, 0])
        self._noise = Noise(np.full(len(FEATURE_LANDMARKS), _FEATURE_DEVIATION_M))
        self._learner = ShapeLearner(model, shape_prior=1.0, live=live)
        self._person: Person | None = None
        self._frontal = 0.0  # the cosine of the turn at which the templates were taken
        self._templates: Array = np.empty(0)

    def start(self, frame: Frame, face: Face, person: Person) -> None:
        """Start from the detected points, keeping the person's templates if they still match there."""
        self._rays = frame.camera.normalise(face.landmarks.points_px[FEATURE_LANDMARKS])
        self.pose, self.actions = face.fit.pose, np.zeros(self._model.action_count)
        windows = Windows.cut(frame, self.pose, self._model.of_shape(self._learner.shape)[0], self._steps_m)
        self._previous = windows.patches_at(windows.offsets_of(self._rays[:, None])[:, 0])
        gain = face.bearing[0] - self._frontal
        if (
            person is not self._person
            or gain > _MORE_FRONTAL
            or (gain > -_MORE_FRONTAL and windows.correlations(self._templates).max((1, 2)).mean() < _GOOD)
        ):
            self._person, self._templates, self._frontal = person, self._previous, face.bearing[0]
            self._learner.forget()  # its shape was that of the points which the old templates stuck to
            self._model_shape(frame)
        self._filter = ParticleFilter(state_of(self.pose, self.actions), self._settings.particles)
        self._score = 1.0

    def follow(self, frame: Frame, interval_s: float) -> bool:
        face_m = self._model.of_shape(self._learner.shape)
        predicted = self._filter.predicted(interval_s)
        pose = pose_of(predicted)
        windows = Windows.cut(frame, pose, deform(face_m, predicted[6:]), self._steps_m)
        correlations = windows.correlations(self._templates)
        away = np.interp(np.sign(face_m[0, 1]) * (unit(pose.position_m) @ pose.rotation[:, 1]), _TURNING_AWAY, (0, 1))
        weights = _WEIGHTS + away * (_FAR_SIDE_WEIGHTS - _WEIGHTS)

        def offsets(states: Array) -> Array:
            points_m = face_m[0] + np.tensordot(states[:, 6:], face_m[1:], 1)
            seen_m = (rotations_of(states) @ points_m + states[:, :3, None]).transpose(2, 0, 1)
            return windows.offsets_of(seen_m[..., :2] / seen_m[..., 2:])

        self._filter.step(interval_s, lambda states: weights @ (1 - scores_at(correlations, offsets(states))))
        self.pose, self.actions = pose_of(self._filter.state), self._filter.state[6:]

        found = find_features(windows, self._templates, self._previous, offsets(self._filter.state[None])[:, 0])
        self._rays, self._previous = windows.rays_at(found), windows.patches_at(found)
        self._score = float(np.average(scores_at(correlations, found[:, None])[:, 0], weights=weights))
        if self._score > _GOOD:
            self._model_shape(frame)
        return self._score > _LOST

    def correct(self, frame: Frame, face: Face, confirmed: bool) -> None:
        if self._person is not None and (
            self._score <= _LOST
            or not face.is_near(self.pose, _MOST_SHIFT_M, _MOST_TURN_RAD)
            or abs(self.pose.rotation[:, 1] @ face.sighting.axes[:, 1]) > _MOST_TILT_RAD
            or face.bearing[0] > self._frontal + _MORE_FRONTAL
        ):
            self.start(frame, face, self._person)

    def covariance(self, face: Face) -> Array:
        axes = np.kron(np.eye(2), view_axes(self.pose)) * _BIAS
        return axes @ axes.T + self._filter.covariance()

    def _model_shape(self, frame: Frame) -> None:
        """Hand the feature points that were found to the modelling step."""
        if self._settings.bundle_adjustment and self._learner.wants(frame.stamp_ns):
            axes, distance_m = view_axes(self.pose), float(np.linalg.norm(self.pose.position_m))
            rays = np.c_[self._rays, np.ones(len(self._rays))] @ axes
            sighting = Sighting(axes, distance_m, (rays[:, :2] / rays[:, 2:]).T * distance_m, self._noise)
            self._learner.add(frame.stamp_ns, ShapeSample(sighting, self.pose, self.actions))
        self._learner.collect()
