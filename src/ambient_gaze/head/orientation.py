"""Noticing a camera that lies on its side or hangs upside down, and saying which setting mends that."""

import logging
import math
from dataclasses import replace

import numpy as np

from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.face_reader import CLEAR_PRESENCE, FaceReader
from ambient_gaze.head.landmarks import Region
from ambient_gaze.head.search import FaceSearch

_STEADY_NS = 2_000_000_000  # a head may lean far over for a moment
_LEANING_DEG = 60.0  # further than a neck bends
_FIRST_WAIT_NS, _LONGEST_WAIT_NS = 500_000_000, 30_000_000_000  # between scans, so that an empty room costs little


class OrientationCheck:
    def __init__(self, reader: FaceReader, search: FaceSearch) -> None:
        self.advice = ""
        self._reader, self._search = reader, search
        self._said: set[str] = set()
        self._upright_ns: int | None = None  # when a head was last seen upright
        self._scanned_ns: int | None = None
        self._wait_ns = _FIRST_WAIT_NS

    def update(self, frame: Frame, head: Pose | None) -> None:
        if head is not None:
            self._scanned_ns, self._wait_ns = frame.stamp_ns, _FIRST_WAIT_NS
            self._watch_the_head(frame.stamp_ns, head)
        elif self._scanned_ns is None or abs(frame.stamp_ns - self._scanned_ns) >= self._wait_ns:
            self._scanned_ns, self._wait_ns = frame.stamp_ns, min(2 * self._wait_ns, _LONGEST_WAIT_NS)
            self._advise(next((turn for turn in (180, 90, 270) if self._has_upright_face(frame, turn)), 0))

    def _watch_the_head(self, stamp_ns: int, head: Pose) -> None:
        scalp_right, scalp_down, _ = head.rotation[:, 2]
        turn_deg = math.degrees(math.atan2(-scalp_right, -scalp_down))
        if abs(turn_deg) < _LEANING_DEG:
            self._upright_ns = stamp_ns
            self._advise(0)
        elif self._upright_ns is None or abs(stamp_ns - self._upright_ns) >= _STEADY_NS:
            self._advise(90 * round(turn_deg / 90) % 360)

    def _has_upright_face(self, frame: Frame, clockwise_deg: int) -> bool:
        image = np.ascontiguousarray(np.rot90(frame.image, -clockwise_deg // 90))
        turned = replace(frame, image=image, camera=Camera.typical(image.shape[1], image.shape[0]))
        for detection in self._search.everywhere(image)[:2]:
            face = self._reader.read(turned, Region.of_detection(detection), self._reader.mean_shape)
            if face and face.landmarks.presence > CLEAR_PRESENCE and abs(face.region.roll_rad) < math.pi / 4:
                return True
        return False

    def _advise(self, clockwise_deg: int) -> None:
        mend = f"if the camera is too, add {clockwise_deg} to rotation_deg (--rotation-deg)"
        if clockwise_deg == 0:
            self.advice = ""
        elif clockwise_deg == 180:
            self.advice = f"the face is upside down: {mend}"
        else:
            self.advice = f"the face is on its side: {mend}, or {360 - clockwise_deg} if `mirrored` is set"
        if self.advice and self.advice not in self._said:
            self._said.add(self.advice)
            logging.getLogger(__name__).warning(self.advice)
