"""Stamps, poses, images and named numbers, to and from standard messages."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from cv_bridge import CvBridge
from geometry_msgs.msg import Point, PointStamped, PoseStamped, PoseWithCovarianceStamped, Quaternion
from geometry_msgs.msg import Pose as PoseMessage
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.pose import Pose

_BRIDGE = CvBridge()


def time_message(stamp_ns: int) -> Time:
    seconds, nanoseconds = divmod(int(stamp_ns), 1_000_000_000)
    return Time(sec=seconds, nanosec=nanoseconds)


def header(stamp_ns: int, frame_id: str) -> Header:
    return Header(stamp=time_message(stamp_ns), frame_id=frame_id)


def time_ns(time: Time) -> int:
    return time.sec * 1_000_000_000 + time.nanosec


def stamp_of(message: Any) -> int:
    return time_ns(message.header.stamp)


def point(xyz: Array) -> Point:
    """From two or three coordinates."""
    x, y, z = (*map(float, xyz), 0.0)[:3]
    return Point(x=x, y=y, z=z)


def point_from(message: Any) -> Array:
    return np.array([message.x, message.y, message.z])


def point_message(xyz: Array, head: Header) -> PointStamped:
    return PointStamped(header=head, point=point(xyz))


def pose_body(pose: Pose) -> PoseMessage:
    x, y, z, w = pose.quaternion_xyzw.tolist()
    return PoseMessage(position=point(pose.position_m), orientation=Quaternion(x=x, y=y, z=z, w=w))


def pose_message(pose: Pose, head: Header) -> PoseStamped:
    return PoseStamped(header=head, pose=pose_body(pose))


def uncertain_pose_message(pose: Pose, covariance: Array, head: Header) -> PoseWithCovarianceStamped:
    message = PoseWithCovarianceStamped(header=head)
    message.pose.pose = pose_body(pose)
    message.pose.covariance = covariance.astype(float).ravel()
    return message


def pose_from(message: PoseStamped | PoseWithCovarianceStamped) -> Pose:
    body = message.pose if isinstance(message, PoseStamped) else message.pose.pose
    turn = body.orientation
    quaternion, position_m = np.array([turn.x, turn.y, turn.z, turn.w]), point_from(body.position)
    if not (np.isfinite(quaternion).all() and np.isfinite(position_m).all() and quaternion.any()):
        raise InputError("a pose needs finite numbers and a quaternion that is not zero")
    return Pose.from_quaternion(quaternion, position_m)


def image_message(image: Array, head: Header) -> Image:
    """From uint8 BGR or grey, or from float32 with one channel."""
    encoding = "32FC1" if image.dtype == np.float32 else "mono8" if image.ndim == 2 else "bgr8"
    message = _BRIDGE.cv2_to_imgmsg(image, encoding)
    message.header = head
    return message


def numbers_message(numbers: Mapping[str, float], head: Header) -> JointState:
    return JointState(header=head, name=list(numbers), position=[float(value) for value in numbers.values()])


def numbers_from(message: JointState, *needed: str) -> dict[str, float]:
    numbers = dict(zip(message.name, message.position, strict=False))
    if missing := [name for name in needed if not np.isfinite(numbers.get(name, np.nan))]:
        raise InputError(f"it lacks a number named {', '.join(missing)}")
    return numbers
