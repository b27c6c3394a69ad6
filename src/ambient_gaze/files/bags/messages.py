"""Standard ROS messages to and from their CDR bytes, with no ROS."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from ambient_gaze.arrays import Array
from ambient_gaze.files.bags.message_types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, POINT, POSE
from ambient_gaze.files.camera_info import camera_fields
from ambient_gaze.files.images import encode_image
from ambient_gaze.files.settings import RecordSettings
from ambient_gaze.geometry.camera import Camera


@cache
def typestore() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def parse(content: bytes, type_name: str) -> Any | None:
    """None for a damaged message."""
    try:
        return typestore().deserialize_cdr(content, type_name)
    except (SerdeError, AssertionError, IndexError, ValueError):
        return None


def stamp_ns_of(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def xyz_of(point: Any) -> Array:
    return np.array([point.x, point.y, point.z])


def build(type_name: str, *values: Any, **fields: Any) -> Any:
    return typestore().types[type_name](*values, **fields)


def header(stamp_ns: int, frame_id: str) -> Any:
    return build("std_msgs/msg/Header", build("builtin_interfaces/msg/Time", *divmod(stamp_ns, 10**9)), frame_id)


def point_message(head: Any, point: Array) -> Any:
    return build(POINT, head, build("geometry_msgs/msg/Point", *(*point, 0.0)[:3]))


def pose_message(head: Any, position_m: Array, quaternion_xyzw: Array) -> Any:
    parts = build("geometry_msgs/msg/Point", *position_m), build("geometry_msgs/msg/Quaternion", *quaternion_xyzw)
    return build(POSE, head, build("geometry_msgs/msg/Pose", *parts))


def camera_message(head: Any, camera: Camera) -> Any:
    whole = build("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
    return build(CAMERA_INFO, header=head, binning_x=0, binning_y=0, roi=whole, **camera_fields(camera))


def image_message(head: Any, image: Array, settings: RecordSettings) -> Any:
    encoding, stored = "bgr8" if image.ndim == 3 else "mono8", settings.image_format
    if stored == "raw":
        return build(IMAGE, head, *image.shape[:2], encoding, 0, image[0].size, image.ravel())
    content = encode_image(image, stored, settings.jpeg_quality).ravel()
    return build(COMPRESSED_IMAGE, head, f"{encoding}; {stored} compressed {encoding}", content)
