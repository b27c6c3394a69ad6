"""The attention node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ambient_gaze.attention.events import Attention, Event
from ambient_gaze.attention.regions import OPTICAL, format_regions, parse_regions
from ambient_gaze.attention.regions import SCREEN as SCREEN_FRAME
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.attention.stage import AttentionStage
from ambient_gaze.errors import InputError
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import attention_messages as wire
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.attention_messages import ATTENTION_EVENTS, FRAMES, MARKERS, REGION, REGIONS, SCENE, STATE
from ambient_gaze.ros.wire.topics import EVENTS, GAZE_STATE, SCREEN, SCREEN_POSE

_STALE_FRAME_NS = 1_000_000_000


class AttentionNode(StageNode):
    """Tells which named region is attended to, and reports fixations and blinks."""

    name = "attention"
    settings_class = AttentionSettings
    inputs = (GAZE_STATE, SCREEN, SCREEN_POSE, REGIONS, FRAMES)
    outputs = (REGION, STATE, ATTENTION_EVENTS, MARKERS, SCENE)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._stage = AttentionStage(self.settings, None)
        self._screen: Screen | None = None
        self._screen_pose: Pose | None = None
        self._state = GazeState(0, "", None)
        self._attention = Attention(0, "", 0.0, {})
        self._heard_ns = 0
        self._began_ns: int | None = None  # the stamp from which a face has been in view
        self._placed_ns: dict[str, int] = {}
        self.subscribe(SCREEN, self._on_screen)
        self.subscribe(SCREEN_POSE, self._on_screen_pose)
        self.subscribe(REGIONS, self._on_regions)
        self.subscribe(REGIONS, self._on_regions, qos=EVENTS)  # a latched subscriber hears latched publishers only
        self.subscribe(FRAMES, self._on_frame)
        self.subscribe(GAZE_STATE, self._on_state)
        self.publish(REGION, String())
        self._share_scene()
        self.every(0.25, self._watch_for_silence)

    def figures(self) -> dict[str, Any]:
        return {"regions": len(self._stage.scene.regions), "attended": self._attention.region}

    def finish(self) -> None:
        self._end_visit()

    def _on_state(self, message: JointState) -> None:
        state = conversions.gaze_state_from(message)
        if state.frame_id != self._state.frame_id:
            self._stage.place(state.frame_id, Pose(np.eye(3), np.zeros(3)))
        if self._began_ns is None:
            self._began_ns = state.stamp_ns
        self._state, self._heard_ns = state, self.now_ns()
        self._check_frames(state.stamp_ns - self._began_ns)
        attention = self._stage.process(
            state.stamp_ns, state.gaze, state.eye_state, self._screen_pose, state.person, state.is_alive
        )
        self._report_attention(attention, attention.events)
        if self.has_subscribers(STATE):
            self.publish(STATE, wire.state_message(attention, message.header))

    def _watch_for_silence(self) -> None:
        """Nothing is published for a frame with no face, so only a clock can tell that the person has gone."""
        if self._stage.is_lost_after(self.now_ns() - self._heard_ns):
            self._end_visit()

    def _end_visit(self) -> None:
        self._began_ns = None
        self._report_attention(Attention(self._state.stamp_ns, "", 0.0, {}), self._stage.finish())

    def _report_attention(self, attention: Attention, events: Sequence[Event]) -> None:
        if attention.region != self._attention.region:
            self.publish(REGION, String(data=attention.region))
        self._attention = attention
        if events:
            header = messages.header(attention.stamp_ns, self._state.frame_id)
            self.publish(ATTENTION_EVENTS, wire.events_message(events, header))
        if self._state.frame_id and self.has_subscribers(MARKERS):
            self._show_markers()

    def _show_markers(self) -> None:
        from ambient_gaze.ros.wire.markers import Markers  # most runs never draw

        markers = Markers(messages.header(self._state.stamp_ns, self._state.frame_id))
        if self._state.gaze and self._began_ns is not None:
            markers.add_gaze(self._state.gaze)
        if self._screen:
            markers.add_screen(self._screen, self._screen_pose or self._screen.pose())
        markers.add_regions(self._stage.scene.solids, self._attention.probabilities, self._attention.region)
        self.publish(MARKERS, markers.message)

    def _check_frames(self, in_view_ns: int) -> None:
        """A region whose frame has stopped coming is left out, since it may have moved."""
        for frame, stamp_ns in list(self._placed_ns.items()):
            if abs(self._state.stamp_ns - stamp_ns) > _STALE_FRAME_NS:
                self._stage.place(frame, None)
                del self._placed_ns[frame]
        scene = self._stage.scene
        self.problems.pop("unplaced", None)
        if in_view_ns > _STALE_FRAME_NS and (names := scene.unplaced):
            frame = scene.regions[names[0]].frame
            need = "a screen" if frame == SCREEN_FRAME else f"tf_broadcaster running, and frame {frame!r} in TF"
            self.problems["unplaced"] = f"region {names[0]!r} is left out: it needs {need}"

    def _on_frame(self, message: TransformStamped) -> None:
        if message.child_frame_id in (OPTICAL, SCREEN_FRAME):
            raise InputError("the optical frame and the screen do not come from TF")
        self._stage.place(message.child_frame_id, wire.transform_from(message))
        self._placed_ns[message.child_frame_id] = messages.stamp_of(message)

    def _on_regions(self, message: String) -> None:
        self._stage.set_regions(parse_regions(message.data, "its text"))
        self._share_scene()

    def _on_screen(self, message: String) -> None:
        self._screen = conversions.screen_from(message)
        self._stage.set_screen(self._screen)
        self._share_scene()

    def _on_screen_pose(self, message: PoseStamped) -> None:
        self._screen_pose = messages.pose_from(message)

    def _share_scene(self) -> None:
        self.publish(SCENE, String(data=format_regions(self._stage.scene.regions)))


def main() -> None:
    run_node(AttentionNode)
