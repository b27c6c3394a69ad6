"""Keeps the owner's estimator and their profile in step."""

import logging
from pathlib import Path

import numpy as np

from ambient_gaze.arrays import Array, same_arrays
from ambient_gaze.background import Background
from ambient_gaze.errors import ProfileError
from ambient_gaze.gaze.methods import new_estimator
from ambient_gaze.gaze.profile import Profile, damaged
from ambient_gaze.gaze.profile_file import ProfileFile
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.setups import Setup
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.screen import Screen

logger = logging.getLogger(__name__)


class ProfileKeeper:
    """`estimator` is a new one after a reset, and after a change of screen."""

    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool, saves: bool) -> None:
        self.screen = screen
        self._settings, self._live = settings, live
        file = ProfileFile(Path(settings.profile).expanduser()) if settings.profile else None
        self._file = file if saves else None
        self._writer: Background[ProfileError | None] = Background(live)
        self._snapshot = _read(file, settings) if file else None  # as last read, or taken from the estimator
        self.face: dict[str, Array] = self._snapshot.face if self._snapshot else {}
        self.labels_learned = self._snapshot.labels_learned if self._snapshot else 0
        self._camera: tuple[Camera, bool | None] | None = None
        self._has_unsaved = False
        self._unsaved_since_ns: int | None = None  # for the periodic save, which leaves out fits that are pending
        self._start_from_snapshot()

    @property
    def path(self) -> Path | None:
        """Where the profile is written."""
        return self._file.path if self._file else None

    def claim(self) -> None:
        """Raises ProfileError while another program learns into the profile, or once one has."""
        if self._file:
            self._file.claim()

    def note_camera(self, camera: Camera, mirrored: bool | None) -> None:
        self.setup.note_camera(camera, mirrored)
        self._camera = camera, mirrored

    def note_face(self, face: dict[str, Array], is_learned: bool) -> None:
        self._has_unsaved |= is_learned and not same_arrays(face, self.face)
        self.face = face

    def note_learning(self, stamp_ns: int) -> None:
        self._has_unsaved = True
        if self._unsaved_since_ns is None:
            self._unsaved_since_ns = stamp_ns

    def change_screen(self, screen: Screen, may_start_afresh: bool) -> None:
        if self._has_unsaved:
            self.estimator.finish()
            self._take_snapshot()
        self.screen = screen
        try:
            self._start_from_snapshot()
        except ProfileError:
            if not may_start_afresh:
                raise
            logger.warning("method %r cannot carry over to another screen, and starts afresh", self._settings.method)
            if self._has_unsaved:
                self._write_snapshot(wait=True)
            self._forget_gaze(keep_file_because="it is for another screen")

    def reset(self, keep_file: bool) -> None:
        if keep_file and self._has_unsaved:
            self.save()
        self.face = {}
        self._forget_gaze(keep_file_because="the reset came while frozen" if keep_file else "")
        if not keep_file:
            self.save()

    def save(self) -> None:
        if self._file:
            self.estimator.finish()
            self._take_snapshot()
            self._write_snapshot(wait=True)
            self._has_unsaved, self._unsaved_since_ns = False, None

    def save_if_due(self, stamp_ns: int) -> None:
        since_ns = self._unsaved_since_ns
        if self._file and since_ns is not None and abs(stamp_ns - since_ns) >= self._settings.save_period_s * 1e9:
            self._take_snapshot()
            self._write_snapshot(wait=False)
            self._unsaved_since_ns = None

    def finish(self, create: bool) -> None:
        """Save what is new. With `create`, a profile that does not exist yet is written even if it holds nothing."""
        try:
            self.estimator.finish()
            if self._has_unsaved or (create and self.path and not self.path.exists()):
                self.save()
        finally:
            self.close()

    def close(self) -> None:
        self._writer.collect(wait=True)
        if self._file:
            self._file.release()

    def _start_from_snapshot(self) -> None:
        self.estimator = new_estimator(self._settings, self.screen, self._live)
        if self._snapshot:
            try:
                self.estimator.restore(self._snapshot.gaze)
            except (KeyError, ValueError, TypeError, IndexError) as error:
                raise damaged(self._settings.profile, error) from None
        self.setup = Setup(self.estimator, self._snapshot)
        if self.screen:
            self.setup.note_screen(self.screen)
        if self._camera:
            self.setup.note_camera(*self._camera)

    def _take_snapshot(self) -> None:
        state = {name: np.array(array) for name, array in self.estimator.state().items()}
        self._snapshot = Profile(self._settings.method, self.labels_learned, dict(self.setup.parts), self.face, state)

    def _write_snapshot(self, wait: bool) -> None:
        """Without `wait`, a failure is only logged, since a full disk must not stop the stream."""
        file, snapshot = self._file, self._snapshot
        if file is None or snapshot is None:
            return

        def write() -> ProfileError | None:
            try:
                file.write(snapshot)
            except ProfileError as error:
                if not wait:
                    logger.error("%s", error)
                return error
            return None

        self._writer.collect(wait=True)
        self._writer.start(write)
        if wait and (failure := self._writer.collect(wait=True)):
            raise failure

    def _forget_gaze(self, keep_file_because: str) -> None:
        self._writer.collect(wait=True)
        if self._file:
            self._file.keep(keep_file_because)
        self._snapshot, self.labels_learned = None, 0
        self._has_unsaved, self._unsaved_since_ns = False, None
        self._start_from_snapshot()


def _read(file: ProfileFile, settings: GazeSettings) -> Profile | None:
    profile = file.read()
    if profile is None and settings.freeze:
        raise ProfileError(f"profile {file.path} does not exist; check the name, or learn it without freezing")
    if profile and profile.method != settings.method:
        raise ProfileError(
            f"profile {file.path} was made for method {profile.method!r}, not {settings.method!r}; "
            "choose that method or name another file"
        )
    return profile
