"""Keeps an estimator and its profile file in step."""

import logging
from pathlib import Path

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.background import Background
from ambient_gaze.errors import ProfileError
from ambient_gaze.gaze.estimator import Estimator
from ambient_gaze.gaze.profile import Profile, check_writable, damaged, read_profile, write_profile
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.screen import Screen

logger = logging.getLogger(__name__)
_SAME_SETUP_TOLERANCE = 0.02


class ProfileKeeper:
    def __init__(self, settings: GazeSettings, live: bool) -> None:
        self.path = Path(settings.profile).expanduser() if settings.profile else None
        self.face: dict[str, Array] = {}
        self.labels_learned = 0
        self._settings = settings
        self._setup: dict[str, Array] = {}
        self._writer: Background[None] = Background(live)
        if self.path and not settings.freeze:
            check_writable(self.path)

    def load(self, estimator: Estimator) -> None:
        if self.path is None:
            return
        if not self.path.exists():
            if self._settings.freeze:
                raise ProfileError(f"profile {self.path} does not exist; check the name, or learn it without freezing")
            return
        profile = read_profile(self.path)
        if profile.method != self._settings.method:
            raise ProfileError(
                f"profile {self.path} was made for method {profile.method!r}, not {self._settings.method!r}; "
                "choose that method or name another file"
            )
        self.face, self.labels_learned, self._setup = profile.face, profile.labels_learned, profile.setup
        try:
            estimator.restore(profile.gaze)
        except (KeyError, ValueError, TypeError, IndexError) as error:
            raise damaged(self.path, error) from None

    def note_screen(self, screen: Screen, estimator: Estimator) -> None:
        sizes = [screen.width_px, screen.height_px, screen.width_m, screen.height_m]
        placing = [*screen.camera_position_m, np.radians(screen.camera_tilt_deg or 0.0)]
        self._note("screen", np.r_[np.log(sizes), placing], estimator)

    def note_camera(self, camera: Camera, estimator: Estimator) -> None:
        """The same lens at another resolution is the same camera."""
        focal_px, centre_px = camera.focal_px, camera.matrix[:2, 2] + 0.5
        self._note("camera", np.r_[focal_px, centre_px[0]] / camera.width_px, estimator)

    def _note(self, part: str, now: Array, estimator: Estimator) -> None:
        before = self._setup.get(part, now)
        if before.shape != now.shape or np.abs(before - now).max() > _SAME_SETUP_TOLERANCE:
            if estimator.adapt_to_new_setup():
                logger.warning("the %s is not the one learned with; a few labels will correct for it", part)
            elif self.path and self.path.exists():
                raise ProfileError(
                    f"profile {self.path} was learned with another {part}, which method {self._settings.method!r} "
                    f"cannot carry over; use that {part} or name another file"
                )
        self._setup[part] = now

    def save(self, estimator: Estimator, wait: bool) -> None:
        """Without `wait`, a failure is raised by the next call."""
        if self.path is None:
            return
        self._writer.collect(wait=True)
        path, state = self.path, {name: np.array(array) for name, array in estimator.state().items()}
        profile = Profile(self._settings.method, self.labels_learned, dict(self._setup), self.face, state)
        self._writer.start(lambda: write_profile(path, profile))
        self._writer.collect(wait)
