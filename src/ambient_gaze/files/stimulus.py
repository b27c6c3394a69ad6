"""A stimulus video, as the screen shows it at each moment."""

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.errors import InputError
from ambient_gaze.files.pictures import Picture, open_pictures
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.saliency.placement import SCREEN_IMAGE_SIDE_PX, place, window_box
from ambient_gaze.saliency.settings import StimulusSettings

_ROUNDING_NS = 1_000_000  # some containers keep their stamps in whole milliseconds


class Stimulus:
    """Goes by the video's own stamps, so its frame rate need not be the camera's."""

    _next: Picture | None
    _picture_ns: int

    def __init__(self, settings: StimulusSettings, screen: Screen | None) -> None:
        if screen is None:
            raise InputError("a stimulus needs a screen to be shown on: name a screen file")
        self._screen, self._window = screen, window_box(settings.stimulus_window, screen)
        self._pictures = open_pictures(settings.stimulus)
        self._picture: Array | None = None
        self._placed: Array | None = None
        self.over = False
        self._rewind()

    def at(self, elapsed_ns: int, stamp_ns: int) -> ScreenImage | None:
        """The screen so long after the video's start, with this stamp; after its last picture, as `end`."""
        elapsed_ns += _ROUNDING_NS
        if elapsed_ns < self._picture_ns:
            self._rewind()
        while self._next and self._next.stamp_ns <= elapsed_ns:
            self._picture_ns = self._next.stamp_ns
            if self._next.image is not None:  # a player keeps the last picture in place of a damaged one
                self._picture, self._placed = self._next.image, None
            self._next = next(self._coming, None)
        if self._picture is None or (not self._next and elapsed_ns >= self._picture_ns + 1e9 / self._pictures.rate_hz):
            return self.end(stamp_ns)
        if self._placed is None:
            self._placed = self.drawn(SCREEN_IMAGE_SIDE_PX)
        self.over = False
        return ScreenImage(stamp_ns, self._placed)

    def end(self, stamp_ns: int) -> ScreenImage | None:
        """A black screen, so that nothing more is learned from the last picture, and from then on None."""
        was_over, self.over = self.over, True
        return None if was_over or self._placed is None else ScreenImage(stamp_ns, 0 * self._placed)

    def drawn(self, side_px: int) -> Array:
        """The screen that `at` last gave, at another size."""
        assert self._picture is not None
        return place(self._picture, self._screen, self._window, side_px)

    def _rewind(self) -> None:
        self._coming = iter(self._pictures)
        self._next, self._picture_ns = next(self._coming, None), 0
