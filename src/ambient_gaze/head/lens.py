"""The lens of an uncalibrated camera, judged from the perspective of the face.

A long lens that is taken for a typical webcam's makes a head that moves sideways seem to turn the other way.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from ambient_gaze.background import Background
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.bundle import View, least_cost
from ambient_gaze.head.faces import Face
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.landmarks import Landmarks

ZOOM_RANGE = (0.4, 4.0)
_ZOOM_STEP, _MOST_STEPS = 1.42, 3
_LEAST_GAIN = 6.0  # in each view's squared residuals: the cue is rough, so only a clear misfit changes the lens
_JUDGED_AT = (1, 3, 7)  # counts of views
_NEW_VIEW_RAD, _NEW_VIEW_NS = 0.15, 1_000_000_000
_LIDS_M = np.array([0.01, 0.0, 0.0])


class Lens:
    """`zoom` is the focal length that the face is fitted with, over that of the assumed camera."""

    def __init__(self, model: HeadModel, live: bool, zoom: float = 1.0) -> None:
        self.zoom = self._first_zoom = zoom
        self._model = model
        self._job: Background[float] = Background(live)
        self._views: list[Landmarks] = []
        self._last: tuple[int, Face] | None = None
        self._camera: Camera | None = None
        self._assumed = False

    def seen_through(self, frame: Frame) -> Frame:
        """The frame with the camera to fit it with. A calibrated camera is left as it is."""
        camera = frame.camera
        if camera is not self._camera:
            if self._camera and not np.array_equal(camera.matrix, self._camera.matrix):
                self._views = []
            typical = Camera.typical(camera.width_px, camera.height_px)
            self._camera, self._assumed = camera, camera.is_pinhole and np.allclose(camera.matrix, typical.matrix)
        return replace(frame, camera=_zoomed(camera, self.zoom)) if self._assumed and self.zoom != 1 else frame

    def as_assumed(self, pose: Pose) -> Pose:
        """At the depth where the assumed camera, which the later stages use, sees the eyes in their place and size."""
        if not self._assumed or self.zoom == 1:
            return pose
        lids_m = pose.apply(_LIDS_M) / (1, 1, self.zoom)
        return Pose(pose.rotation, lids_m - pose.rotation @ _LIDS_M)

    def add(self, stamp_ns: int, face: Face) -> None:
        if not (self._assumed and self._camera and self._job.idle) or len(self._views) >= _JUDGED_AT[-1]:
            return
        if self._last is not None:
            last_ns, last = self._last
            if abs(stamp_ns - last_ns) < _NEW_VIEW_NS and last.bearing @ face.bearing > np.cos(_NEW_VIEW_RAD):
                return
        self._last = stamp_ns, face
        self._views.append(face.landmarks)
        if len(self._views) in _JUDGED_AT:
            self._job.start(partial(_likeliest_zoom, self._model, list(self._views), self._camera, self._first_zoom))

    def collect(self) -> bool:
        """Take in a judgement that has finished, and say whether it changed the lens."""
        before, self.zoom = self.zoom, self._job.collect() or self.zoom
        return self.zoom != before


def _zoomed(camera: Camera, zoom: float) -> Camera:
    return replace(camera, matrix=camera.matrix * (zoom, zoom, 1))


def _likeliest_zoom(model: HeadModel, seen: list[Landmarks], camera: Camera, first_zoom: float) -> float:
    @cache
    def cost(steps: int) -> float:
        zoomed = _zoomed(camera, first_zoom * _ZOOM_STEP**steps)
        sighted = (model.gauge.sight(landmarks, zoomed) for landmarks in seen)
        views = [View(sighting, pose, np.zeros(model.landmarks.action_count)) for sighting, pose in sighted]
        return least_cost(model.landmarks, views) / len(views)

    steps, direction = 0, 1 if cost(1) < cost(0) else -1
    while abs(steps) < _MOST_STEPS and cost(steps + direction) < cost(steps):
        steps += direction
    if cost(0) - cost(steps) < _LEAST_GAIN:
        return first_zoom
    below, least, above = (cost(steps + side) for side in (-1, 0, 1))
    vertex = np.clip((below - above) / max(2 * (below + above - 2 * least), 1e-9), -0.5, 0.5)
    return float(np.clip(first_zoom * _ZOOM_STEP ** (steps + vertex), *ZOOM_RANGE))
