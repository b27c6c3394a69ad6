"""The stages' own types, to and from messages."""

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, PoseWithCovarianceStamped
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2, PointField
from std_msgs.msg import Float64MultiArray, Header, MultiArrayDimension, String

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label, LabelKind
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.errors import InputError
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, Eyes
from ambient_gaze.files.camera_info import camera_fields
from ambient_gaze.files.images import image_from_message
from ambient_gaze.files.screen_file import screen_from_text, screen_to_text
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.topics import LABEL_TOPICS, PIXEL_FRAME, SCREEN_FRAME

_RAY_NAMES = [f"{part}_{axis}" for part in ("origin", "direction") for axis in "xyz"]
_RAY_NAMES += [f"direction_cov_{row}{column}" for row in "xyz" for column in "xyz"]
_POINT_NAMES = ["point_x", "point_y", *(f"point_cov_{row}{column}" for row in "xy" for column in "xy")]
_STATE_NAMES = ("person", "blink", "labels_learned", "frozen")
_LANDMARK_FIELDS = [
    PointField(name=axis, offset=4 * index, datatype=PointField.FLOAT32, count=1) for index, axis in enumerate("xyz")
]


def gaze_state_message(state: GazeState) -> JointState:
    numbers = {name: getattr(state, name) for name in (*_STATE_NAMES, "closure", "error_deg")}
    if gaze := state.gaze:
        numbers.update(zip(_RAY_NAMES, [*gaze.origin_m, *gaze.direction, *gaze.direction_covariance.flat], strict=True))
        if gaze.point_px is not None and gaze.covariance_px2 is not None:
            numbers.update(zip(_POINT_NAMES, [*gaze.point_px, *gaze.covariance_px2.flat], strict=True))
    numbers["eyes_hidden"], numbers["alive"] = state.eyes_hidden, state.is_alive
    known = {name: value for name, value in numbers.items() if value is not None}
    return messages.numbers_message(known, messages.header(state.stamp_ns, state.frame_id))


def gaze_state_from(message: JointState) -> GazeState:
    numbers, stamp_ns, gaze = messages.numbers_from(message, *_STATE_NAMES), messages.stamp_of(message), None
    if numbers.keys() >= set(_RAY_NAMES):
        ray, point_px, covariance_px2 = np.array([numbers[name] for name in _RAY_NAMES]), None, None
        if numbers.keys() >= set(_POINT_NAMES):
            on_screen = np.array([numbers[name] for name in _POINT_NAMES])
            point_px, covariance_px2 = on_screen[:2], on_screen[2:].reshape(2, 2)
        gaze = Gaze(stamp_ns, ray[:3], ray[3:6], ray[6:].reshape(3, 3), point_px, covariance_px2)
    person, blink, learned, frozen = (int(numbers[name]) for name in _STATE_NAMES)
    closure, error_deg = numbers.get("closure", 0.0), numbers.get("error_deg")
    frame_id = message.header.frame_id
    eye_state = EyeState.HIDDEN if numbers.get("eyes_hidden") else EyeState.BLINKING if blink else EyeState.OPEN
    is_alive = bool(numbers.get("alive", True))
    return GazeState(stamp_ns, frame_id, gaze, eye_state, closure, person, learned, error_deg, bool(frozen), is_alive)


def ray_message(gaze: Gaze, head: Pose, header: Header) -> PoseStamped:
    """x runs along the gaze, and z stays as near to the head's as it can."""
    up = unit(head.rotation[:, 2] - head.rotation[:, 2] @ gaze.direction * gaze.direction)
    (ux, uy, uz), (gx, gy, gz) = up.tolist(), gaze.direction.tolist()
    axes = np.array([[gx, uy * gz - uz * gy, ux], [gy, uz * gx - ux * gz, uy], [gz, ux * gy - uy * gx, uz]])
    return messages.pose_message(Pose(axes, gaze.origin_m), header)


def screen_point_message(
    stamp_ns: int, point_px: Array, covariance_px2: Array, screen: Screen
) -> PoseWithCovarianceStamped:
    message = PoseWithCovarianceStamped(header=messages.header(stamp_ns, SCREEN_FRAME))
    message.pose.pose.position = messages.point(screen.to_metres(point_px))
    message.pose.covariance.reshape(6, 6)[:2, :2] = covariance_px2 * np.outer(screen.pixel_m, screen.pixel_m)
    return message


def eyes_from(message: Image, head: Pose, person: int) -> Eyes:
    image = image_from_message(message)
    if image.shape != (EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX):
        raise InputError(f"eye crops should be a mono8 image of {2 * EYE_WIDTH_PX}x{EYE_HEIGHT_PX}")
    return Eyes(messages.stamp_of(message), image, head, person)


def camera_message(camera: Camera, header: Header) -> CameraInfo:
    return CameraInfo(header=header, **camera_fields(camera))


def screen_message(screen: Screen | None) -> String:
    return String(data=screen_to_text(screen) if screen else "")


def screen_from(message: String) -> Screen | None:
    return screen_from_text(message.data) if message.data else None


def label_message(label: Label, optical_frame: str = "") -> PointStamped:
    """For `LABEL_TOPICS[label.kind]`."""
    frame_id = optical_frame if label.kind == "target" else PIXEL_FRAME
    return messages.point_message(label.point, messages.header(label.stamp_ns, frame_id))


def label_from(message: PointStamped, kind: LabelKind) -> Label:
    return Label(messages.stamp_of(message), kind, messages.point_from(message.point)[: 3 if kind == "target" else 2])


def paired_message(label: Label, optical_frame: str) -> JointState:
    numbers = {f"{label.kind}_{axis}": value for axis, value in zip("xyz", label.point, strict=False)}
    return messages.numbers_message(numbers, label_message(label, optical_frame).header)


def paired_from(message: JointState) -> Label:
    kind = message.name[0].removesuffix("_x") if message.name else ""
    if kind not in LABEL_TOPICS:
        raise InputError(f"its first number should be KIND_x, where KIND is one of {', '.join(LABEL_TOPICS)}")
    names = [f"{kind}_{axis}" for axis in ("xyz" if kind == "target" else "xy")]
    numbers = messages.numbers_from(message, *names)
    return Label(messages.stamp_of(message), kind, np.array([numbers[name] for name in names]))


def landmarks_message(landmarks_px: Array, header: Header) -> PointCloud2:
    points = np.zeros((len(landmarks_px), 3), "<f4")
    points[:, :2] = landmarks_px
    size = {"height": 1, "width": len(points), "point_step": 12, "row_step": points.nbytes}
    return PointCloud2(header=header, fields=_LANDMARK_FIELDS, data=points.tobytes(), is_dense=True, **size)


def landmarks_from(message: PointCloud2) -> Array:
    return np.frombuffer(message.data, "<f4").reshape(-1, 3)[:, :2].astype(float)


def face_message(face: dict[str, Array]) -> Float64MultiArray:
    """The flat arrays follow each other, and the layout gives their names and sizes."""
    message = Float64MultiArray()
    for name, values in face.items():
        message.layout.dim.append(MultiArrayDimension(label=name, size=values.size))
        message.data.frombytes(values.astype(float).tobytes())
    return message


def face_from(message: Float64MultiArray) -> dict[str, Array]:
    values, ends = np.array(message.data), np.cumsum([0, *(part.size for part in message.layout.dim)])
    if len(values) != ends[-1]:
        raise InputError(f"a face has {len(values)} numbers, and its layout {ends[-1]}")
    return {part.label: values[end - part.size : end] for part, end in zip(message.layout.dim, ends[1:], strict=True)}


def saliency_message(saliency: SaliencyMap) -> Image:
    return messages.image_message(saliency.values.astype(np.float32), messages.header(saliency.stamp_ns, SCREEN_FRAME))


def saliency_from(message: Image) -> SaliencyMap:
    if message.encoding != "32FC1" or not 0 < len(message.data) == 4 * message.height * message.width:
        raise InputError("a saliency map should be a 32FC1 image with no padding")
    values = np.frombuffer(message.data, ">f4" if message.is_bigendian else "<f4").reshape(message.height, -1)
    return SaliencyMap(messages.stamp_of(message), np.nan_to_num(values.astype(np.float32)).clip(0, 1))
