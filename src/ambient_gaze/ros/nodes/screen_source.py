"""The screen_source node."""

from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ambient_gaze.arrays import Array
from ambient_gaze.bringup.settings import ScreenSourceSettings
from ambient_gaze.desktop.capture import DesktopCapture
from ambient_gaze.desktop.monitors import find_monitor
from ambient_gaze.desktop.session import has_display
from ambient_gaze.desktop.window import Window
from ambient_gaze.errors import InputError
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.files.stimulus import Stimulus
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.parts.camera_input import CAMERA_TOPICS, CameraInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.conversions import screen_from
from ambient_gaze.ros.wire.topics import PLAYBACK, SCREEN, SCREEN_FRAME, SCREEN_IMAGE

_USUAL_SCREEN = Screen(1920, 1080, 0.531, 0.299)  # only its shape counts, and only until a real one is known


class ScreenSourceNode(StageNode):
    """Publishes what the screen shows: a stimulus video, which it plays in step with the camera, or the desktop."""

    name = "screen_source"
    settings_class = ScreenSourceSettings
    inputs = (*CAMERA_TOPICS, PLAYBACK, SCREEN)
    outputs = (SCREEN_IMAGE,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._capture: DesktopCapture | None = None
        self._stimulus: Stimulus | None = None
        self._start_ns: int | None = None
        self._window: Window | None = None
        self._drawn: Array | None = None  # the screen image last made ready for the window
        self._undrawn: Array | None = None  # its large copy, until the main thread takes it
        self._playing = self._dismissed = False
        if self.settings.stimulus and self.settings.capture_screen:
            raise InputError("set either stimulus or capture_screen, not both")
        if self.settings.stimulus:
            self._prepare_stimulus()
        elif self.settings.capture_screen:
            self._capture = DesktopCapture(self.settings.monitor)
            self.every(1 / self.settings.capture_rate_hz, self._grab)
        else:
            self.problems["idle"] = "nothing to show: name a `stimulus` video, or set `capture_screen`"

    def draw(self) -> None:
        picture, self._undrawn = self._undrawn, None
        if self._window and not self._playing:
            self._window.close()
            self._window = None
        elif self._monitor and self._playing and not self._dismissed:
            self._window = self._window or Window("ambient_gaze: stimulus", fullscreen_on=self._monitor)
            self._window.show(picture)
            self._dismissed = self._window.closed

    def finish(self) -> None:
        if self._capture:
            self._capture.close()
        if self._window:
            self._window.close()

    def _grab(self) -> None:
        assert self._capture
        try:
            self._publish(self.now_ns(), self._capture.grab())
            self.problems.pop("capture", None)
        except InputError as error:
            self.problems["capture"] = str(error)

    def _prepare_stimulus(self) -> None:
        self._monitor = find_monitor(self.settings.monitor) if self.settings.show_stimulus and has_display() else None
        self.has_window = self._monitor is not None
        if self.settings.screen in ("auto", "topic", "none"):
            open_pictures(self.settings.stimulus)  # a bad file is refused now, not at the first frame
            self._screen = self._monitor.screen() if self._monitor else _USUAL_SCREEN
            self.subscribe(SCREEN, self._on_screen)
        else:
            self._stimulus = Stimulus(self.settings, read_screen(self.settings.screen))
        self._camera: CameraInput | None = CameraInput(self, self._on_frame, quiet=True)
        self.subscribe(PLAYBACK, self._on_playback)

    def _on_screen(self, message: String) -> None:
        if (screen := screen_from(message)) and screen != self._screen:
            self._screen, self._stimulus = screen, None

    def _on_frame(self, image: Any) -> None:
        stamp_ns = messages.stamp_of(image)
        if self._start_ns is None or stamp_ns < self._start_ns:
            self._start_ns = stamp_ns
        self._play(stamp_ns - self._start_ns, stamp_ns)

    def _on_playback(self, message: JointState) -> None:
        """A file says where in it each frame stands, which holds at any playing rate and after a late start."""
        if self._camera:
            self._camera.close()
            self._camera = None
        self._play(round(messages.numbers_from(message, "time_s")["time_s"] * 1e9), messages.stamp_of(message))

    def _play(self, elapsed_ns: int, stamp_ns: int) -> None:
        self._stimulus = self._stimulus or Stimulus(self.settings, self._screen)
        shown = self._stimulus.end(stamp_ns) if self._dismissed else self._stimulus.at(elapsed_ns, stamp_ns)
        self._playing = not self._stimulus.over
        if shown:
            self._publish(stamp_ns, shown.image)
        if shown and self._monitor and self._playing and shown.image is not self._drawn:
            side_px = max(self._monitor.width_px, self._monitor.height_px)
            self._drawn, self._undrawn = shown.image, self._stimulus.drawn(side_px)

    def _publish(self, stamp_ns: int, image: Array) -> None:
        self.publish(SCREEN_IMAGE, messages.image_message(image, messages.header(stamp_ns, SCREEN_FRAME)))


def main() -> None:
    run_node(ScreenSourceNode)
