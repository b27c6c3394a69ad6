"""Measuring a face in a frame: landmarks, the model's fit to them, and the unwrapped picture."""

from dataclasses import dataclass, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.bundle import ShapeSample
from ambient_gaze.head.fitting import Fit, Sighting, fit_frame, nudge_between
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.landmarks import Landmarker, Landmarks, Region
from ambient_gaze.head.surface import detail
from ambient_gaze.models import ModelSettings

_KEPT_PRESENCE, _NEW_PRESENCE = 0.0, 2.0  # logits: a face has to be clearer to be taken up than to be kept
# On ten recordings turned each way, a face read the wrong way up had a presence of 10 at most.
CLEAR_PRESENCE = 12.0
_MOST_MISFIT = 2.0
_MOST_REGION_SHIFT = 0.07  # of its side: the network is less exact on a face that is further off its centre
_TRIES = 4


@dataclass(frozen=True, eq=False)
class Face:
    landmarks: Landmarks
    region: Region  # where the landmarks are
    sighting: Sighting
    fit: Fit
    picture: Array  # unwrapped on the model's surface
    detail: Array  # of that picture

    @property
    def view(self) -> ShapeSample:
        return ShapeSample(self.sighting, self.fit.pose, self.fit.actions)

    @property
    def bearing(self) -> Array:
        """The direction of the camera, in the head frame."""
        return -self.sighting.axes[:, 2] @ self.fit.pose.rotation

    def is_near(self, pose: Pose, most_shift_m: float, most_turn_rad: float) -> bool:
        """Whether a pose agrees with the landmarks'. Depth counts a tenth, as it is that much harder to see."""
        difference = nudge_between(pose, self.fit.pose)
        shift_m, turn_rad = difference[:3] @ self.sighting.axes * (1, 1, 0.1), difference[3:]
        return bool(shift_m @ shift_m < most_shift_m**2 and turn_rad @ turn_rad < most_turn_rad**2)


class FaceReader:
    def __init__(self, settings: ModelSettings, model: HeadModel) -> None:
        self._landmarker = Landmarker(settings)
        self._model = model
        self.mean_shape = np.zeros(model.landmarks.shape_count)

    def read(self, frame: Frame, region: Region, shape: Array, new: bool = False) -> Face | None:
        """The face in or near a region, if there is one."""
        for _ in range(_TRIES):
            landmarks = self._landmarker.locate(frame.image, region)
            if landmarks.presence < _KEPT_PRESENCE:
                return None
            asked, region = region, Region.of_landmarks(landmarks.points_px)
            shift_px = np.hypot(*(region.centre_px - asked.centre_px)) + abs(region.side_px - asked.side_px) / 2
            if shift_px < _MOST_REGION_SHIFT * region.side_px:
                clear = landmarks.presence > _NEW_PRESENCE or not new
                return self.fit(frame, landmarks, region, shape) if clear else None
        return None

    def is_misread(self, frame: Frame, face: Face) -> bool:
        """The networks make an upright face of one that is not. It then shows more clearly in a turned square."""
        if face.landmarks.presence > CLEAR_PRESENCE:
            return False
        for quarters in (2, 1, 3):
            turned = replace(face.region, roll_rad=face.region.roll_rad + quarters * np.pi / 2)
            other = self.read(frame, turned, self.mean_shape)
            if other is None or other.landmarks.presence <= face.landmarks.presence:
                continue
            if np.cos(other.region.roll_rad - face.region.roll_rad) < 0.5:  # it did not just turn back
                return True
        return False

    def fit(self, frame: Frame, landmarks: Landmarks, region: Region, shape: Array) -> Face | None:
        model = self._model
        sighting, rough = model.gauge.sight(landmarks, frame.camera)
        fit = fit_frame(sighting, model.landmarks.of_shape(shape), rough, np.zeros(model.landmarks.action_count), 2)
        if not fit.misfit < _MOST_MISFIT:
            return None
        picture = model.surface.unwrap(frame, fit.pose, fit.actions)
        return Face(landmarks, region, sighting, fit, picture, detail(picture))
