"""The gaze_estimator node."""

import time
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseWithCovarianceStamped
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Bool, Empty, Float64MultiArray, Header, String

from ambient_gaze.bringup.settings import GazeEstimatorSettings, ScreenSettings
from ambient_gaze.datatypes.label import Label, LabelKind
from ambient_gaze.desktop.monitors import find_monitor
from ambient_gaze.errors import InputError, ProfileError
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.files.camera_info import camera_from_message
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.files.settings import known_mirroring
from ambient_gaze.gaze.stage import GazeResult, GazeStage
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.tally import LabelReport
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions, messages, topics
from ambient_gaze.ros.wire.join import StampJoin
from ambient_gaze.ros.wire.label_status import report_figures

_FACE_GONE_S = 2.0


class GazeEstimatorNode(StageNode):
    """Estimates gaze from the eye crops, learns from labels and saliency, and keeps the profile."""

    name = "gaze_estimator"
    settings_class = GazeEstimatorSettings
    inputs = (
        *(topics.EYES, topics.HEAD_POSE, topics.HEAD_STATE, topics.FACE, topics.USED_CAMERA),
        *(topics.NO_FACE, *topics.LABEL_TOPICS.values(), topics.SALIENCY, topics.SCREEN),
    )
    outputs = (
        *(topics.GAZE_POINT, topics.GAZE_SCREEN, topics.GAZE_RAY, topics.GAZE_STATE),
        *(topics.PAIRED, topics.SCREEN, topics.SCREEN_POSE, topics.FROZEN, topics.RESET),
    )
    triggers = {  # noqa: RUF012
        "gaze/freeze": "Stop learning, here and in the head tracker.",
        "gaze/resume": "Learn again. It is refused if another program holds the profile, or has changed it.",
        "gaze/reset": "Forget every face and all that was learned; unless frozen, the profile is emptied too.",
        "gaze/save": "Write the profile now.",
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._own_screen = _screen_of(self.settings)
        self._stage = GazeStage(self.settings, self._own_screen, live=True)
        self._stage.on_paired = self._share_paired
        self._labels = LabelReport({})
        self._latest: Header | None = None
        self._screen_pose: Pose | None = None
        self._eye_state: EyeState | None = None
        self._seen_s = 0.0
        self._has_camera = self._told_to_freeze = False
        self._refused = False  # a profile that does not suit the camera or the screen is left untouched
        self.subscribe(topics.USED_CAMERA, self._on_camera)
        self.subscribe(topics.FACE, self._on_face)
        self.subscribe(topics.NO_FACE, lambda header: self._stage.note_no_face(messages.time_ns(header.stamp)))
        for kind, topic in topics.LABEL_TOPICS.items():
            self.subscribe(topic, partial(self._on_label, kind))
        self.subscribe(topics.SALIENCY, lambda message: self._stage.show(conversions.saliency_from(message)))
        join = StampJoin(3, self._estimate)
        for index, topic in enumerate((topics.HEAD_POSE, topics.HEAD_STATE, topics.EYES)):
            self.subscribe(topic, join.input(index))
        if self.settings.screen in ("auto", "topic"):
            self.subscribe(topics.SCREEN, self._on_screen, qos=topics.ALL_LATCHED)
        if self.settings.screen != "topic":
            self.publish(topics.SCREEN, conversions.screen_message(self._own_screen))
        self.serve("gaze/freeze", lambda: self._freeze(True))
        self.serve("gaze/resume", lambda: self._freeze(False))
        self.serve("gaze/reset", self._reset)
        self.serve("gaze/save", self._save)
        self.every(0.5, self._share_screen_pose)

    def figures(self) -> dict[str, Any]:
        stage = self._stage
        error = "unknown" if stage.error_deg is None else f"{stage.error_deg:.2f}"
        screen = f"{stage.screen.width_px}x{stage.screen.height_px}" if stage.screen else "none"
        return {
            "labels learned": stage.labels_learned,
            "error (deg)": error,
            "frozen": stage.frozen,
            "screen": screen,
            "eyes": "not seen" if self._eye_state is None else self._eye_state.name.lower(),
            **report_figures(self._labels),
        }

    def review(self) -> None:
        if time.monotonic() - self._seen_s > _FACE_GONE_S:
            self._eye_state = None
        is_hidden = self._eye_state == EyeState.HIDDEN
        self.set_problem("eyes", "the eyes are hidden, as by sunglasses, so there is no gaze" if is_hidden else "")
        said, self._labels = self._labels.found, self._stage.label_report()
        self.set_problem("labels", self._labels.trouble)
        for finding in self._labels.found:
            if finding not in said:
                self.warn(f"found and allowed for: {finding}")

    def finish(self) -> None:
        if self._refused:
            self._stage.close()
        else:
            self._stage.finish()

    def _estimate(self, pose: PoseWithCovarianceStamped, head_state: JointState, crops: Image) -> None:
        state = messages.numbers_from(head_state, "person", "frozen")
        eyes = conversions.eyes_from(crops, messages.pose_from(pose), int(state["person"]))
        first, self._latest = self._latest is None, crops.header
        if first:
            self._share_screen_pose()
            if state["frozen"] and not self._told_to_freeze:  # it was frozen before this node was restarted
                self._freeze(True)
        try:
            result = self._stage.process(eyes)
        except ProfileError as error:  # the screen may yet come on its topic
            self.problems["screen"] = str(error)
        else:
            self.problems.pop("screen", None)
            self._publish(eyes, result, crops.header, is_alive=bool(state.get("alive", True)))
            self._eye_state, self._seen_s = result.eye_state, time.monotonic()

    def _publish(self, eyes: Eyes, result: GazeResult, header: Header, is_alive: bool) -> None:
        stage, gaze = self._stage, result.gaze
        if gaze and stage.screen and gaze.point_px is not None and gaze.covariance_px2 is not None:
            pixels = Header(stamp=header.stamp, frame_id=topics.PIXEL_FRAME)
            self.publish(topics.GAZE_POINT, messages.point_message(gaze.point_px, pixels))
            if self.has_subscribers(topics.GAZE_SCREEN):
                metres = conversions.screen_point_message(
                    gaze.stamp_ns, gaze.point_px, gaze.covariance_px2, stage.screen
                )
                self.publish(topics.GAZE_SCREEN, metres)
        if gaze and self.has_subscribers(topics.GAZE_RAY):
            self.publish(topics.GAZE_RAY, conversions.ray_message(gaze, eyes.head, header))
        if self.has_subscribers(topics.GAZE_STATE):
            seen = (eyes.stamp_ns, header.frame_id, gaze, result.eye_state, result.closure, eyes.person)
            state = GazeState(*seen, stage.labels_learned, stage.error_deg, stage.frozen, is_alive)
            self.publish(topics.GAZE_STATE, conversions.gaze_state_message(state))

    def _share_screen_pose(self) -> None:
        pose, last = self._stage.screen_pose(), self._screen_pose
        if pose is None or self._latest is None:
            return
        if not (
            last and np.array_equal(pose.rotation, last.rotation) and np.array_equal(pose.position_m, last.position_m)
        ):
            self._screen_pose = pose
            self.publish(topics.SCREEN_POSE, messages.pose_message(pose, self._latest))

    def _on_label(self, kind: LabelKind, message: PointStamped) -> None:
        frame_id, optical_frame = message.header.frame_id, self._latest.frame_id if self._latest else ""
        if kind != "target" or frame_id in ("", optical_frame):
            self._stage.learn(conversions.label_from(message, kind))
            return
        self.counts["targets in other frames, left to tf_broadcaster"] += 1
        if optical_frame and not self.are_ready(["tf_broadcaster"]):
            self.warn(f"a target is in frame {frame_id!r}, not {optical_frame!r}: run tf_broadcaster", "tf")

    def _share_paired(self, label: Label) -> None:
        self.publish(topics.PAIRED, conversions.paired_message(label, self._latest.frame_id if self._latest else ""))

    def _on_face(self, message: Float64MultiArray) -> None:
        self._stage.face = conversions.face_from(message)

    def _on_camera(self, message: CameraInfo) -> None:
        if (camera := camera_from_message(message)) is None:
            return
        in_mid_stream, self._has_camera = self._has_camera, True
        mirrored = known_mirroring(self.settings.mirrored, from_a_bag=self.get_parameter("use_sim_time").value)
        try:
            self._stage.note_camera(camera, mirrored)
        except ProfileError as error:
            if not in_mid_stream:
                self._refused = True
                raise
            self.warn(f"the camera has changed, and gaze may be off until it changes back: {error}")

    def _on_screen(self, message: String) -> None:
        """Someone else, such as a bag, describes the screen."""
        screen = conversions.screen_from(message)
        if screen is None or screen in (self._own_screen, self._stage.screen):
            return
        try:
            self._stage.set_screen(screen)
        except ProfileError:
            self._refused = True
            raise
        self.publish(topics.SCREEN, message)

    def _freeze(self, frozen: bool) -> str:
        self._stage.frozen, self._told_to_freeze = frozen, True
        self.publish(topics.FROZEN, Bool(data=frozen))
        return "frozen" if frozen else "learning"

    def _reset(self) -> str:
        self._stage.reset()
        self.publish(topics.RESET, Empty())
        return "forgot everyone" + ("; the profile is kept" if self._stage.frozen and self.settings.profile else "")

    def _save(self) -> str:
        if not self.settings.profile:
            raise ProfileError("no profile is named: start with the parameter `profile`")
        if self.settings.freeze and self._stage.frozen:
            raise InputError("started with `freeze`, which writes no profile: call gaze/resume first")
        self._stage.save()
        return f"saved {self._stage.profile_path}"


def _screen_of(settings: ScreenSettings) -> Screen | None:
    if settings.screen == "auto":
        return monitor.screen() if (monitor := find_monitor(settings.monitor)) else None
    return None if settings.screen in ("none", "topic") else read_screen(settings.screen)


def main() -> None:
    run_node(GazeEstimatorNode)
