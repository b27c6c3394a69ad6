"""Fixations found as the frames come, by how far each gaze strays from the running mean of those before it."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.attention.events import Event
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.pose import unit

_LEAST_DEPTH_M = 0.3


class _Stretch:
    """Sums over consecutive frames, so that a long stare costs no memory."""

    def __init__(self, gaze: Gaze, probabilities: Mapping[str, float]) -> None:
        self.start_ns = gaze.stamp_ns
        self.frames = self._frames_on_screen = 0
        self._looked_at_m: Array = np.zeros(3)
        self._direction: Array = np.zeros(3)
        self._point_px: Array = np.zeros(2)
        self._probabilities: dict[str, float] = defaultdict(float)
        # One camera cannot see how far away the person focuses; what they look at is usually about as far as it is.
        self._depth_m = max(float(np.linalg.norm(gaze.origin_m)), _LEAST_DEPTH_M)
        self.add(gaze, probabilities)

    def add(self, gaze: Gaze, probabilities: Mapping[str, float]) -> None:
        self.end_ns = gaze.stamp_ns
        self.frames += 1
        self._looked_at_m += gaze.origin_m + self._depth_m * gaze.direction
        self._direction += gaze.direction
        if gaze.point_px is not None:
            self._frames_on_screen += 1
            self._point_px += gaze.point_px
        for name, probability in probabilities.items():
            if probability:
                self._probabilities[name] += probability

    def stray_deg(self, gaze: Gaze) -> float:
        """Measured to a point in space, so a head that moves while the eyes hold on to something does not stray."""
        expected = unit(self._looked_at_m / self.frames - gaze.origin_m)
        return float(np.degrees(np.arccos(min(1.0, max(-1.0, float(expected @ gaze.direction))))))

    def event(self) -> Event:
        shares = {"": self.frames - sum(self._probabilities.values()), **self._probabilities}
        point_px = self._point_px / self._frames_on_screen if self._frames_on_screen else None
        region = max(shares, key=shares.__getitem__)
        return Event("fixation", self.start_ns, self.end_ns, region, point_px, unit(self._direction))


class Fixations:
    """One stray frame is taken for noise; the second in a row ends the fixation."""

    def __init__(self, settings: AttentionSettings) -> None:
        self._settings = settings
        self._stretch: _Stretch | None = None
        self._stray: _Stretch | None = None

    def update(self, gaze: Gaze, probabilities: Mapping[str, float]) -> list[Event]:
        radius_deg = self._settings.fixation_radius_deg
        if self._stretch is None:
            self._stretch = _Stretch(gaze, probabilities)
        elif self._stretch.stray_deg(gaze) <= radius_deg:
            self._stretch.add(gaze, probabilities)
            self._stray = None
        elif self._stray is None:
            self._stray = _Stretch(gaze, probabilities)
        else:
            stray, events = self._stray, self.finish()
            if stray.stray_deg(gaze) <= radius_deg:
                stray.add(gaze, probabilities)
                self._stretch = stray
            else:
                self._stretch = _Stretch(gaze, probabilities)
            return events
        return []

    def finish(self) -> list[Event]:
        stretch, self._stretch, self._stray = self._stretch, None, None
        # The millisecond allows for stamps that were rounded.
        if stretch is None or stretch.end_ns - stretch.start_ns < (self._settings.fixation_time_s - 0.001) * 1e9:
            return []
        return [stretch.event()]
