"""A node's subscription to a camera, whatever drives it: its pictures, each with a stamp and a calibration."""

import os
import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo

from ambient_gaze.files.camera_info import camera_from_message, is_rectified
from ambient_gaze.files.frames import FrameMaker
from ambient_gaze.files.images import image_from_message
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.ros.parts.image_stream import ImageStream
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.wire.messages import stamp_of, time_message
from ambient_gaze.ros.wire.topics import ANY_STREAM, CAMERA_INFO, COMPRESSED, IMAGE, LATCHED

CAMERA_TOPICS = (IMAGE, COMPRESSED, CAMERA_INFO)
_PAST_THE_STAMP = 12  # bytes of a serialised message that starts with a header
_INFO_GRACE_S = 1.0  # for the calibration to catch up with the first image


class CameraInput:
    """Hands the node each image message, which `frame` decodes. The node's settings include CameraInputSettings."""

    def __init__(self, node: StageNode, on_image: Callable[[Any], None], quiet: bool = False) -> None:
        """A `quiet` input leaves the warnings about the camera to the head tracker."""
        self._node, self._on_image, self._quiet = node, on_image, quiet
        self._frames = FrameMaker(node.settings, live=True, warn=(lambda _: None) if quiet else node.warn)
        self._info_bytes = b""
        self._info_values: list[float] | None = None
        self._held: Any = None  # an image that came before the calibration
        self._hold_until_s: float | None = None
        self._rectified = is_rectified(node.resolve_topic_name(IMAGE.name))
        self._infos = [self._listen_to_info(ANY_STREAM)]
        self._images = ImageStream(node, self._receive)
        self._follow_publishers()
        self._timer = node.every(0.25, self._follow_publishers)

    def frame(self, message: Any) -> Frame:
        return self._frames.frame(stamp_of(message), image_from_message(message))

    @property
    def alters_pictures(self) -> bool:
        return self._frames.alters_pictures

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._infos:
            self._node.destroy_subscription(subscription)
        self._images.close()

    def _listen_to_info(self, qos: QoSProfile) -> Subscription:
        node = self._node
        return node.listen(
            CameraInfo, CAMERA_INFO.name, lambda raw: node.deliver(CAMERA_INFO, self._on_info, raw), qos, raw=True
        )

    def _on_info(self, content: bytes) -> None:
        """It comes with every frame and hardly ever changes, so it is compared before it is parsed."""
        if content[_PAST_THE_STAMP:] == self._info_bytes:
            return
        self._info_bytes = content[_PAST_THE_STAMP:]
        camera = camera_from_message(deserialize_message(content, CameraInfo), self._rectified)
        values = [camera.width_px, camera.height_px, *camera.matrix.flat, *camera.distortion] if camera else None
        if values != self._info_values:  # padding may differ between equal messages
            self._frames.calibration, self._info_values = camera, values
        self._pass_on()

    def _receive(self, message: Any, delivery: dict[str, Any]) -> None:
        if stamp_of(message) == 0:
            # The driver does not stamp. Every subscriber is told the same time of sending, so frames still join.
            message.header.stamp = time_message(delivery["source_timestamp"] or self._node.now_ns())
        self._held = message
        self._pass_on()

    def _pass_on(self) -> None:
        """A first frame taken for a typical webcam's would make the profile look like another camera's."""
        if self._held is None:
            return
        if not self._info_bytes:
            self._hold_until_s = self._hold_until_s or time.monotonic() + _INFO_GRACE_S
            if time.monotonic() < self._hold_until_s and self._info_offers():
                return
        message, self._held = self._held, None
        self._node.deliver(IMAGE, self._on_image, message)

    def _info_offers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(CAMERA_INFO.name))

    def _follow_publishers(self) -> None:
        if not self._info_bytes and len(self._infos) == 1:  # some drivers send their calibration once, latched
            offers = self._info_offers()
            if any(offer.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
                self._infos.append(self._listen_to_info(LATCHED))
        self._images.follow_publishers()
        if not self._quiet:
            self._node.expect(IMAGE, self._why_silent())
        self._pass_on()

    def _why_silent(self) -> str:
        if self._images.offered:
            return "its driver is there but sends nothing; check that the camera is plugged in, and the driver's log"
        check = "nothing publishes there; check the topic's name, and that its driver runs in this ROS_DOMAIN_ID"
        if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST":
            check += "; a camera on another machine or behind a discovery server needs network:=subnet or system"
        return check
