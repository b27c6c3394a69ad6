"""The thesis's tracker. The landmark network stands in for its face detector: it starts and rescues the filter."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import view_axes
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.bundle import ShapeLearner, View
from ambient_gaze.head.face_model import FaceModel, deform
from ambient_gaze.head.faces import Face
from ambient_gaze.head.fitting import Noise, Sighting, fit_frame, nudge_between
from ambient_gaze.head.landmarks import FEATURE_LANDMARKS
from ambient_gaze.head.particle.features import find_features
from ambient_gaze.head.particle.filter import ParticleFilter, pose_of, rotations_of, state_of
from ambient_gaze.head.particle.patches import Windows, scores_at, skin_steps_m
from ambient_gaze.head.person import Person
from ambient_gaze.head.surface import Surface

FEATURE_DEVIATION_M = 0.001
SHAPE_PRIOR = 1.0
LOST, GOOD = 0.5, 0.7  # mean correlations
MOST_TURN_RAD, MOST_SHIFT_M = 0.25, 0.01
MORE_FRONTAL = 0.1
RESTARTS = [0, 0]


class ParticleMethod:
    pose: Pose
    actions: Array
    reading_period_ns = 150_000_000

    def __init__(self, model: FaceModel, surface: Surface, particle_count: int) -> None:
        self._model = model
        self._count = particle_count
        self._steps_m = skin_steps_m(surface, model.core_m[0, 0])
        self._noise = Noise(np.full(len(self._steps_m), FEATURE_DEVIATION_M))
        self._person: Person | None = None

    def new_learner(self, live: bool) -> ShapeLearner:
        return ShapeLearner(self._model, SHAPE_PRIOR, live)

    def start(self, frame: Frame, face: Face, person: Person) -> None:
        """Fit the model to the detected points, and keep the person's templates if they still match there."""
        self._rays = frame.camera.normalise(face.landmarks.points_px[FEATURE_LANDMARKS])
        face_m = self._model.of_shape(person.learner.shape)
        self.pose, self.actions = face.fit.pose, np.zeros(self._model.action_count)
        self._filter = ParticleFilter(state_of(self.pose, self.actions), self._count, np.random.default_rng(0))
        windows = Windows.cut(frame, self.pose, deform(face_m, self.actions), self._steps_m)
        self._previous = windows.patches_at(windows.offsets_of(self._rays[:, None])[:, 0])
        RESTARTS[0] += 1
        frontal = face.bearing[0]
        if person is not self._person or frontal > self._frontal + MORE_FRONTAL or (
            frontal > self._frontal - MORE_FRONTAL and windows.correlations(self._templates).max((1, 2)).mean() < GOOD
        ):
            self._person, self._templates, self._frontal = person, self._previous, frontal
            RESTARTS[1] += 1
        self._learner = person.learner
        self._scores = np.ones(len(self._rays))

    def follow(self, frame: Frame, interval_s: float) -> bool:
        face_m = self._model.of_shape(self._learner.shape)
        predicted = self._filter.predicted(interval_s)
        windows = Windows.cut(frame, pose_of(predicted), deform(face_m, predicted[6:]), self._steps_m)
        correlations = windows.correlations(self._templates)

        def offsets(states: Array) -> Array:
            points_m = face_m[0] + np.tensordot(states[:, 6:], face_m[1:], 1)
            seen_m = (rotations_of(states) @ points_m + states[:, :3, None]).transpose(2, 0, 1)
            return windows.offsets_of(seen_m[..., :2] / seen_m[..., 2:])

        self._filter.step(interval_s, lambda states: (1 - scores_at(correlations, offsets(states))).sum(0))
        self.pose, self.actions = pose_of(self._filter.state), self._filter.state[6:]
        expected = offsets(self._filter.state[None])[:, 0]
        found = find_features(windows, self._templates, self._previous, expected, expected)
        self._rays, self._previous = windows.rays_at(found), windows.patches_at(found)
        self._scores = scores_at(correlations, found[:, None])[:, 0]
        return bool(self._scores.mean() > LOST)

    def correct(self, frame: Frame, face: Face, confirmed: bool) -> None:
        difference = nudge_between(self.pose, face.fit.pose)
        shift_m = np.linalg.norm(difference[:3] @ face.sighting.axes * (1, 1, 0.1))
        lost = self._scores.mean() < LOST or shift_m > MOST_SHIFT_M or np.linalg.norm(difference[3:]) > MOST_TURN_RAD
        if lost or face.bearing[0] > self._frontal + MORE_FRONTAL:
            self.start(frame, face, self._person)

    def view(self, face: Face | None) -> View | None:
        if self._scores.mean() < GOOD:
            return None
        axes, distance_m = view_axes(self.pose), float(np.linalg.norm(self.pose.position_m))
        rays = np.c_[self._rays, np.ones(len(self._rays))] @ axes
        sighting = Sighting(axes, distance_m, (rays[:, :2] / rays[:, 2:]).T * distance_m, self._noise)
        return View(sighting, self.pose, self.actions)

    def covariance(self, face: Face) -> Array:
        return np.linalg.inv(face.fit.information) + self._filter.covariance()
