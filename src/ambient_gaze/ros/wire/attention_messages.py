"""The attention topics, and their messages."""

from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped, Transform, TransformStamped, Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from ambient_gaze.attention.events import Attention, Event
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.topics import EVENTS, LATCHED, Topic

REGIONS = Topic("attention/regions", String, "Regions as YAML text, which replace all earlier ones.", LATCHED)
SCENE = Topic("attention/scene", String, "The regions in use, as YAML text.", LATCHED)
FRAMES = Topic("attention/frames", TransformStamped, "Where a region's TF frame is in the optical frame.", EVENTS)
REGION = Topic("attention/region", String, "The attended region's name, or empty; sent when it changes.", LATCHED)
STATE = Topic(
    "attention/state",
    JointState,
    "For each region: `position` is its probability, `velocity` 1 if it is attended to, `effort` the dwell time (s).",
)
ATTENTION_EVENTS = Topic(
    "attention/events",
    DiagnosticArray,
    "One status for each event: `name` is fixation, blink, enter, dwell or leave, and `message` the region.",
    EVENTS,
)
MARKERS = Topic("attention/markers", MarkerArray, "For RViz: ray, screen and regions. Made only while subscribed to.")


def state_message(attention: Attention, header: Header) -> JointState:
    message = messages.numbers_message(attention.probabilities, header)
    message.velocity = [float(name == attention.region) for name in attention.probabilities]
    message.effort = [attended * attention.dwell_s for attended in message.velocity]
    return message


def events_message(events: Sequence[Event], header: Header) -> DiagnosticArray:
    statuses = [DiagnosticStatus(name=event.kind, message=event.region, values=_values(event)) for event in events]
    return DiagnosticArray(header=header, status=statuses)


def transform_message(pose: Pose, header: Header, child_frame: str) -> TransformStamped:
    body = messages.pose_body(pose)
    shift = Vector3(x=body.position.x, y=body.position.y, z=body.position.z)
    transform = Transform(translation=shift, rotation=body.orientation)
    return TransformStamped(header=header, child_frame_id=child_frame, transform=transform)


def transform_from(message: TransformStamped) -> Pose:
    position = messages.point(messages.point_from(message.transform.translation))
    return messages.pose_from(PoseStamped(pose=PoseMessage(position=position, orientation=message.transform.rotation)))


def _values(event: Event) -> list[KeyValue]:
    values = {"start_ns": str(event.start_ns), "duration_s": f"{event.duration_s:.3f}"}
    if event.point_px is not None:
        values |= {f"{axis}_px": f"{value:.1f}" for axis, value in zip("xy", event.point_px, strict=True)}
    if event.direction is not None:
        values |= {f"direction_{axis}": f"{value:.4f}" for axis, value in zip("xyz", event.direction, strict=True)}
    return [KeyValue(key=key, value=value) for key, value in values.items()]
