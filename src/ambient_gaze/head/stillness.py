"""Telling a living face from a picture of one, by whether its part of the image ever changes."""

from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.head import PICTURE, Head
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.head.landmarks import Region

_CELLS = 24  # across the face: an eye covers a few, and each averages the sensor's noise away
_FACE_SHARE = 0.5  # of a region's side: the part that shows nothing behind the face
# As shares of the face's contrast. Chosen on people who sit still, and on their stills with noise and JPEG's losses.
_LEAST_CHANGE, _MOST_NOISE = 0.15, 0.4
_NOISE_PEAK = 2.0  # the largest local difference that noise makes, over the median one
_FIRST_PATIENCE_S, _LONGEST_PATIENCE_S = 1.5, 15.0  # for a face to change; it grows the longer the face has done so
_FLEETING_S = 1.0  # changes for no longer than this may be a passing shadow
_PICTURE_COUNT = 8


@dataclass(frozen=True, eq=False)
class Patch:
    """A fixed part of the image, as it was when a face was in it."""

    region: Region
    detail: Array  # (_CELLS, _CELLS), with a deviation of about 1

    @classmethod
    def of(cls, image: Array, region: Region) -> "Patch":
        half_px = _FACE_SHARE * region.side_px / 2
        size_px = np.array(image.shape[1::-1])
        left, top = np.clip(region.centre_px - half_px, 0, size_px - 1).astype(int)
        right, bottom = np.clip(region.centre_px + half_px, 0, size_px - 1).astype(int) + 1
        face = image[top:bottom, left:right]
        grey = (cv2.cvtColor(face, cv2.COLOR_BGR2GRAY) if face.ndim == 3 else face).astype(np.float32)
        cells = cv2.resize(grey, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        detail = cells - cv2.blur(cells, (7, 7))  # without the shading, which follows the light
        return cls(region, detail / (detail.std() + 1e-3))

    def is_still_in(self, image: Array) -> bool:
        """Noise differs everywhere alike, and a blink, a glance or a move of the head differs most in a few places."""
        difference = Patch.of(image, self.region).detail - self.detail
        local = np.sqrt(cv2.blur(difference * difference, (3, 3)).clip(0))
        return bool(local.max() - _NOISE_PEAK * min(float(np.median(local)), _MOST_NOISE) < _LEAST_CHANGE)

    def holds(self, point_px: Array) -> bool:
        return bool(np.abs(point_px - self.region.centre_px).max() < _FACE_SHARE * self.region.side_px / 2)


class Stillness:
    """For how long one followed face has changed, and for how long since it has not."""

    def __init__(self, frame: Frame, region: Region) -> None:
        self.patch = Patch.of(frame.image, region)
        self.has_changed = self._differed = False
        self._stamp_ns = frame.stamp_ns
        self._changing_s = self._still_s = 0.0

    @property
    def is_picture(self) -> bool:
        patience_s = min(_FIRST_PATIENCE_S + 2 * self._changing_s, _LONGEST_PATIENCE_S)
        return self._still_s > patience_s and not self._differed

    @property
    def has_lived(self) -> bool:
        """If such a face stops, it is a frozen camera's or a paused video's."""
        return self._changing_s > _FLEETING_S

    def update(self, frame: Frame, region: Region) -> None:
        """A difference must show twice in a row, which a burst of noise does not."""
        self._still_s += max(frame.stamp_ns - self._stamp_ns, 0) / 1e9
        self._stamp_ns = frame.stamp_ns
        differed, self._differed = self._differed, not self.patch.is_still_in(frame.image)
        if differed and self._differed:
            self._changing_s += self._still_s if self.has_changed else 0.0
            self.patch, self._still_s = Patch.of(frame.image, region), 0.0
            self.has_changed, self._differed = True, False


class KnownPictures:
    """The last few faces that never changed. Each counts whenever its part of the image is as it was."""

    def __init__(self) -> None:
        self._pictures: deque[tuple[Patch, Head]] = deque(maxlen=_PICTURE_COUNT)

    def add(self, patch: Patch, head: Head) -> None:
        self._pictures.append((patch, replace(head, person=PICTURE, is_alive=False)))

    def cover(self, image: Array, region: Region) -> bool:
        """Whether the face in this region is one of them."""
        return any(patch.holds(region.centre_px) and patch.is_still_in(image) for patch, _ in self._pictures)

    def head_in(self, frame: Frame) -> Head | None:
        """That of the latest one in view. It has not moved, so there is nothing to measure again."""
        heads = (head for patch, head in reversed(self._pictures) if patch.is_still_in(frame.image))
        return next((replace(head, stamp_ns=frame.stamp_ns) for head in heads), None)
