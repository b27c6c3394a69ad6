"""The calibrator node."""

import time
from typing import Any

import cv2
from geometry_msgs.msg import PoseStamped
from rclpy.task import Future
from std_msgs.msg import String
from std_srvs.srv import Trigger

from ambient_gaze.arrays import Array
from ambient_gaze.bringup.settings import CalibratorSettings
from ambient_gaze.datatypes.label import Label
from ambient_gaze.desktop.calibration.pages import draw_page
from ambient_gaze.desktop.calibration.placement import Check, check_placement
from ambient_gaze.desktop.calibration.routine import Routine
from ambient_gaze.desktop.calibration.steps import Sight
from ambient_gaze.desktop.monitors import find_monitor
from ambient_gaze.desktop.window import Input, Window
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.parts.glimpses import GLIMPSE_TOPICS, Glimpse, GlimpseInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.topics import CLICK, DOT, LABEL_TOPICS, REFERENCE, SCREEN, SCREEN_POSE

SAVE_SERVICE = "gaze/save"
_TALLEST_PAGE_PX = 1440  # a larger one would cost more than the tracking, so it is stretched instead
_IDLE_REDRAW_S = 0.5


class CalibratorNode(StageNode):
    """A full-screen window that teaches the gaze estimator, has it save the profile, and measures the accuracy."""

    name = "calibrator"
    settings_class = CalibratorSettings
    inputs = (*GLIMPSE_TOPICS, SCREEN, SCREEN_POSE)
    outputs = (DOT, REFERENCE, CLICK)
    has_window = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        monitor = find_monitor(self.settings.monitor)
        self._window = Window("ambient_gaze calibration", monitor)
        if monitor is None:
            raise InputError("calibration needs a monitor, and the system reports none")
        shrink = min(1.0, _TALLEST_PAGE_PX / monitor.height_px)
        self._page_px = round(shrink * monitor.width_px), round(shrink * monitor.height_px)
        self.routine: Routine | None = None  # the callbacks leave it to the main thread
        self.outcome = ""  # the last finished round's accuracy
        self.failure = "calibration ended before its test; what it had learned is kept in the profile"
        self._screen: Screen | None = None
        self._screen_pose: Pose | None = None
        self._seen: Glimpse | None = None
        self._drawn_s = 0.0
        self._saving: Future | None = None
        self._saver = self.create_client(Trigger, SAVE_SERVICE)
        self._glimpses = GlimpseInput(self)
        self.subscribe(SCREEN, self._on_screen)
        self.subscribe(SCREEN_POSE, self._on_screen_pose)
        self.problems["screen"] = "waiting for a screen: start gaze_estimator, with `screen` set to auto or a file"

    def figures(self) -> dict[str, Any]:
        if self.routine is None:
            return {}
        return {"step": type(self.routine.step).__name__ if self.routine.step else "Result", "outcome": self.outcome}

    def draw(self) -> None:
        if self._screen is None:
            return
        if self.routine is None or self.routine.screen != self._screen:
            self.routine = Routine(self.settings, self._screen)
        routine, glimpse, page = self.routine, self._glimpses.latest, None
        if glimpse is not self._seen or time.monotonic() - self._drawn_s > _IDLE_REDRAW_S:
            self._see(routine, glimpse)
            page, self._drawn_s = self._page(routine, glimpse), time.monotonic()
        self._obey(routine, self._window.show(page))
        self._save_when_due(routine)
        if self._window.closed:
            self.stopped.set()

    def finish(self) -> None:
        self._window.close()

    def _see(self, routine: Routine, glimpse: Glimpse | None) -> None:
        self._seen, busy = glimpse, routine.step is not None
        pose = self._screen_pose or routine.screen.pose()
        if glimpse and (state := glimpse.state):
            sight = Sight(glimpse.frame.stamp_ns, pose, glimpse.head, state.gaze, state.eye_state, state.person)
        else:
            sight = Sight(glimpse.frame.stamp_ns if glimpse else routine.sight.stamp_ns, pose)
        self._teach(routine.see(sight))
        if busy and routine.step is None:
            self.outcome = routine.summary()
            self.failure = routine.save_message if not routine.saved else "" if routine.accuracy() else self.outcome
            self.get_logger().info(self.outcome)

    def _page(self, routine: Routine, glimpse: Glimpse | None) -> Array:
        if glimpse is None or routine.step is not routine.placing:
            return draw_page(routine, self._page_px, None, [])
        checks = check_placement(glimpse.frame, glimpse.head)
        if glimpse.state and glimpse.state.eyes_hidden:
            checks.append(Check("Eyes", False, "Hidden: take off sunglasses, or what covers them"))
        if glimpse.head and not routine.is_owner:
            checks.append(Check("Profile", False, "It is someone else's: leave, and name another"))
        return draw_page(routine, self._page_px, cv2.flip(glimpse.annotated, 1), checks)

    def _obey(self, routine: Routine, done: Input) -> None:
        for click in done.clicks:
            self._teach(routine.click(click.share * routine.screen.size_px))
        if done.key in (" ", "\r", "\n"):
            if routine.step is None:
                self._window.close()
            routine.proceed()
        elif done.key == "r" and routine.step is None:
            self.routine = None

    def _teach(self, label: Label | None) -> None:
        if label:
            self.publish(LABEL_TOPICS[label.kind], conversions.label_message(label))

    def _save_when_due(self, routine: Routine) -> None:
        if self._saving is None and routine.wants_saving and self._saver.service_is_ready():
            self._saving = self._saver.call_async(Trigger.Request())
        elif self._saving and self._saving.done():
            answer, self._saving = self._saving.result(), None
            routine.note_saving(answer.success, answer.message)

    def _on_screen(self, message: String) -> None:
        self._screen = conversions.screen_from(message)
        if self._screen:
            self.problems.pop("screen", None)

    def _on_screen_pose(self, message: PoseStamped) -> None:
        self._screen_pose = messages.pose_from(message)


def main() -> None:
    run_node(CalibratorNode)
