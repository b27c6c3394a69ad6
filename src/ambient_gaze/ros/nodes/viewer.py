"""The viewer node, which is the window of `run --view`."""

import time
from collections import deque
from typing import Any

import cv2
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ambient_gaze.arrays import Array
from ambient_gaze.bringup.settings import ViewerSettings
from ambient_gaze.datatypes.head import OWNER, PICTURE
from ambient_gaze.datatypes.label import Label
from ambient_gaze.desktop.monitors import find_monitor
from ambient_gaze.desktop.window import Window
from ambient_gaze.drawing.view import VIEW_SIZE_PX, View, draw_full_view, draw_view
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.parts.glimpses import GLIMPSE_TOPICS, Glimpse, GlimpseInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions
from ambient_gaze.ros.wire.label_status import notes_from
from ambient_gaze.ros.wire.topics import CLICK, DIAGNOSTICS, PAIRED, SCREEN

_IDLE_REDRAW_S = 0.5


class ViewerNode(StageNode):
    """A window with the camera, the gaze point and its 95% ellipse, and how much has been learned."""

    name = "viewer"
    settings_class = ViewerSettings
    inputs = (*GLIMPSE_TOPICS, SCREEN, PAIRED, DIAGNOSTICS)
    outputs = (CLICK,)
    has_window = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._window = Window("ambient_gaze", size_px=VIEW_SIZE_PX)
        self._monitor = find_monitor(self.settings.monitor)
        self._screen: Screen | None = None
        self._state = GazeState(0, "", None)
        self._labels_px: deque[Array] = deque(maxlen=12)
        self._notes: tuple[str, str] = ("", "")  # the labels' trouble, and what was found from them
        self._drawn: Glimpse | None = None
        self._drawn_s = 0.0
        self._glimpses = GlimpseInput(self)
        self.subscribe(SCREEN, self._on_screen)
        self.subscribe(PAIRED, self._on_label)
        self.subscribe(DIAGNOSTICS, self._on_diagnostics)

    def draw(self) -> None:
        glimpse, picture, window = self._glimpses.latest, None, self._window
        if glimpse is not self._drawn or time.monotonic() - self._drawn_s > _IDLE_REDRAW_S:
            self._drawn, self._drawn_s = glimpse, time.monotonic()
            picture = (draw_full_view if window.fullscreen_on else draw_view)(self._view(glimpse), window.size_px)
        done = window.show(picture)
        if glimpse and self._monitor and self._screen and self._teaches:
            for click in done.clicks:
                if (point_px := self._monitor.to_screen_px(click.desktop_px, self._screen)) is not None:
                    self.publish(CLICK, conversions.label_message(Label(glimpse.frame.stamp_ns, "click", point_px)))
        if window.closed:
            self.stopped.set()
        elif done.key == "f":
            window.move_to(None if window.fullscreen_on else self._monitor)

    def finish(self) -> None:
        self._window.close()

    @property
    def _teaches(self) -> bool:
        return bool(self.settings.window_clicks and self._screen and self._monitor and not self._state.frozen)

    def _view(self, glimpse: Glimpse | None) -> View:
        state = self._state = (glimpse and glimpse.state) or self._state
        hint = "To teach it, look at the pointer and click, all over the screen.     " if self._teaches else ""
        hint += "F: window     Q: quit" if self._window.fullscreen_on else "F: full screen     Q: quit"
        mirror = cv2.flip(glimpse.annotated, 1) if glimpse else None
        gaze, labels_px = glimpse.gaze if glimpse else None, tuple(self._labels_px)
        figures = state.labels_learned, state.error_deg
        return View(mirror, self._screen, gaze, *figures, _status(glimpse), labels_px, hint, *self._notes)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self._notes = notes_from(message, self.get_namespace()) or self._notes

    def _on_screen(self, message: String) -> None:
        self._screen = conversions.screen_from(message)

    def _on_label(self, message: JointState) -> None:
        label = conversions.paired_from(message)
        if label.kind != "target":
            self._labels_px.append(label.point)


def _status(glimpse: Glimpse | None) -> str:
    if glimpse is None:
        return "Waiting for the camera"
    if glimpse.state is None:
        return "No face"
    if glimpse.state.person == PICTURE:
        return "Only a picture of a face"
    if glimpse.state.eyes_hidden:
        return "Eyes hidden"
    if glimpse.state.person != OWNER:
        return "Someone else: not saved"
    if glimpse.gaze is None and not glimpse.state.blink:
        return "This method needs more labels, and both eyes"
    return "Frozen: not learning" if glimpse.state.frozen else ""


def main() -> None:
    run_node(ViewerNode)
