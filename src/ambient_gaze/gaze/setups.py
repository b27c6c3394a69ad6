"""The camera and the screen that an estimator learned with, and what follows when either is another."""

import logging

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import ProfileError
from ambient_gaze.gaze.estimator import Estimator
from ambient_gaze.gaze.profile import Profile
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.screen import Screen

_TOLERANCE = 0.02  # 2% of a size, 2 cm, or about a degree


class Setup:
    """Each `note` adapts the estimator to a change, or raises ProfileError if what it was given cannot carry over."""

    def __init__(self, estimator: Estimator, given: Profile | None) -> None:
        self.parts: dict[str, Array] = dict(given.setup) if given else {}
        self._estimator, self._given = estimator, given

    def note_screen(self, screen: Screen) -> None:
        has_learned = self._given is not None and self._given.labels_learned > 0
        if self._estimator.is_tied_to_screen and has_learned and "screen" not in self.parts:
            raise self._not_carried_over("with no screen", "leave the screen out")
        self._note("screen", _screen_numbers(screen))

    def note_lack_of_screen(self) -> None:
        if self._estimator.is_tied_to_screen and "screen" in self.parts:
            raise self._not_carried_over("with a screen", "give that screen")

    def note_camera(self, camera: Camera, mirrored: bool | None) -> None:
        """`mirrored` is the setting of that name, or None for pictures that may have been set right earlier."""
        numbers = np.array([camera.focal_px, camera.matrix[0, 2] + 0.5]) / camera.width_px  # at any resolution
        if mirrored is not None:
            has_same_lens = _is_same(self.parts.get("camera", numbers)[:1], numbers[:1])  # a mirror moves the centre
            self._note_mirroring(mirrored, has_same_lens)
        self._note("camera", numbers)

    def _note(self, part: str, now: Array) -> None:
        if not _is_same(self.parts.get(part, now), now):
            if self._estimator.adapt_to_new_setup():
                logging.getLogger(__name__).warning(
                    "the %s is not the one learned with; a few labels will correct for it", part
                )
            elif self._given:
                raise self._not_carried_over(f"with another {part}", f"use that {part}")
        self.parts[part] = now

    def _note_mirroring(self, mirrored: bool, has_same_lens: bool) -> None:
        """One camera's pictures are mirrored or they are not, so a setting that differs was wrong then or is now."""
        used = self.parts.get("mirrored")  # the values that the setting has had
        if used is not None and mirrored in used:
            return
        differs = used is not None and has_same_lens
        if mirrored:  # set on purpose: what was learned without it is good if those pictures were not mirrored too
            was_wrong = self._estimator.learned_from_a_mirror()
            if was_wrong or (was_wrong is None and differs):
                raise ProfileError(
                    f"{self._name} seems to have been learned from mirrored pictures without `mirrored`, and would "
                    "swap left and right; learn a new one with `mirrored` set"
                )
        elif differs:
            raise ProfileError(
                f"{self._name} was learned with `mirrored` set, and would swap left and right without it; set it, or "
                "name another file for a camera that does not mirror"
            )
        self.parts["mirrored"] = np.array([mirrored] if used is None else [False, True])

    def _not_carried_over(self, how: str, mend: str) -> ProfileError:
        return ProfileError(
            f"{self._name} was learned {how}, which method {self._estimator.settings.method!r} cannot carry over; "
            f"{mend} or name another file"
        )

    @property
    def _name(self) -> str:
        return f"profile {self._estimator.settings.profile}".strip()


def is_same_screen(one: Screen, other: Screen) -> bool:
    return _is_same(_screen_numbers(one), _screen_numbers(other))


def _screen_numbers(screen: Screen) -> Array:
    sizes = [screen.width_px, screen.height_px, screen.width_m, screen.height_m]
    return np.r_[np.log(sizes), screen.camera_position_m, np.radians(screen.camera_tilt_deg or 0.0)]


def _is_same(before: Array, now: Array) -> bool:
    return before.shape == now.shape and bool(np.abs(before - now).max() <= _TOLERANCE)
