"""The topics between the nodes: name, type, quality of service and meaning, each stated once."""

from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseStamped, PoseWithCovarianceStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, PointCloud2
from std_msgs.msg import Bool, Empty, Float64, Float64MultiArray, Header, String

from ambient_gaze.datatypes.label import LabelKind

SCREEN_FRAME = "screen"
PIXEL_FRAME = "screen_pixels"

# Everything is offered reliably, which suits any subscriber. A short history makes a slow node drop old frames.
STREAM = QoSProfile(depth=5)
ANY_STREAM = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears publishers of either kind
EVENTS = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # to hear several publishers


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    type: type
    meaning: str
    qos: QoSProfile = field(default_factory=lambda: STREAM)


IMAGE = Topic("camera/image_raw", Image, "The camera's frames. A subscriber also takes `CompressedImage` here.")
COMPRESSED = Topic("camera/image_raw/compressed", CompressedImage, "The frames as JPEG, for a slow link.")
CAMERA_INFO = Topic("camera/camera_info", CameraInfo, "The camera's calibration.")
PLAYBACK = Topic(
    "camera/playback",
    JointState,
    "While a file plays: each frame's `frame` and `time_s` in it, and `start_s` on the file's own clock, or 0.",
    EVENTS,
)
HEAD_POSE = Topic("head/pose", PoseWithCovarianceStamped, "The head in the optical frame.")
HEAD_STATE = Topic(
    "head/state",
    JointState,
    "`person` (0 is the owner, -1 a picture), `frozen`, the facial actions, and `alive` once the face has changed.",
)
NO_FACE = Topic("head/no_face", Header, "The header of each frame in which there is no face.")
LANDMARKS = Topic("head/landmarks", PointCloud2, "The face's landmarks: x and y in image pixels.")
FACE = Topic("head/face", Float64MultiArray, "The owner's face shape, on its way to the profile.", LATCHED)
HEAD_SIZE = Topic("head/size", Float64, "The face's size over an average one's, from `pupil_distance_mm`.", LATCHED)
USED_CAMERA = Topic("head/camera_info", CameraInfo, "The calibration in use, for upright frames.", LATCHED)
FROZEN = Topic("head/frozen", Bool, "Whether the head tracker is to stop learning faces.", LATCHED)
RESET = Topic("head/reset", Empty, "Makes the head tracker forget every face.", EVENTS)
EYES = Topic("eyes/image", Image, "Both eye crops: the person's right eye, then their left.")
CLICK = Topic("labels/click", PointStamped, "Where the person clicked, in screen pixels.", EVENTS)
DOT = Topic("labels/dot", PointStamped, "Where the person was asked to look, in screen pixels.", EVENTS)
REFERENCE = Topic("labels/reference", PointStamped, "A point looked at by turning the head alone.", EVENTS)
TARGET = Topic("labels/target", PointStamped, "A point being looked at, in metres in the optical frame.", EVENTS)
PAIRED = Topic("labels/paired", JointState, "A label, stamped with the frame to learn from.", EVENTS)
SCREEN = Topic("screen/description", String, "The screen as YAML text; empty when there is none.", LATCHED)
SCREEN_POSE = Topic("screen/pose", PoseStamped, "The screen in the optical frame, as learned so far.", LATCHED)
SCREEN_IMAGE = Topic("screen/image", Image, "What the screen shows.")
SALIENCY = Topic("saliency/map", Image, "The saliency of what the screen shows, from 0 to 1.")
GAZE_POINT = Topic("gaze/point", PointStamped, "Where the person looks, in screen pixels.", EVENTS)
GAZE_SCREEN = Topic("gaze/screen", PoseWithCovarianceStamped, "That point in metres, with its uncertainty.", EVENTS)
GAZE_RAY = Topic("gaze/ray", PoseStamped, "From between the eyes, x along the gaze, in the optical frame.", EVENTS)
GAZE_STATE = Topic(
    "gaze/state",
    JointState,
    "For each frame with a face: `blink`, `eyes_hidden`, `closure`, `person`, `alive`, `frozen`, `labels_learned`, "
    "`error_deg`, and the ray and point with their covariances.",
)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, "Each node's state, once a second.", EVENTS)

LABEL_TOPICS: dict[LabelKind, Topic] = {"click": CLICK, "dot": DOT, "reference": REFERENCE, "target": TARGET}
