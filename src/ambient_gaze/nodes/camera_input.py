"""A node's subscription to a camera, whatever drives it: reliable or best effort, raw or compressed."""

import os
import time
from collections.abc import Callable
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ambient_gaze.geometry.camera import Frame
from ambient_gaze.nodes.base import StageNode
from ambient_gaze.nodes.messages import stamp_of, time_message
from ambient_gaze.nodes.topics import ANY_STREAM, CAMERA_INFO, COMPRESSED, IMAGE, LATCHED, STREAM
from ambient_gaze.recordings.camera_info import camera_from_message
from ambient_gaze.recordings.frames import FrameMaker
from ambient_gaze.recordings.images import image_from_message

CAMERA_TOPICS = (IMAGE, COMPRESSED, CAMERA_INFO)
_PAST_THE_STAMP = 12  # bytes of a serialised message that starts with a header
_RETYPING_TURNS = 2  # a topic takes another type only once every node in the process has let go of it
_INFO_GRACE_S = 1.0  # for the calibration to catch up with the first image


class CameraInput:
    """Hands the node each image message, which `frame` decodes. The node's settings include CameraInputSettings."""

    def __init__(self, node: StageNode, on_image: Callable[[Any], None], quiet: bool = False) -> None:
        """A `quiet` input leaves the warnings about the camera to the head tracker."""
        self._node, self._on_image = node, on_image
        self._frames = FrameMaker(node.settings, live=True, warn=(lambda _: None) if quiet else node.warn)
        self._info_bytes = b""
        self._info_values: list[float] | None = None
        self._held: Any = None  # an image that came before the calibration
        self._hold_until_s: float | None = None
        self._rectified = "image_rect" in node.resolve_topic_name(IMAGE.name)
        self._compressed_name = node.resolve_topic_name(COMPRESSED.name)
        if self._compressed_name == node.resolve_topic_name(COMPRESSED.name, only_expand=True):
            self._compressed_name = node.resolve_topic_name(IMAGE.name) + "/compressed"  # follows a remapping
        self._infos = [self._listen_to_info(ANY_STREAM)]
        self._choice: tuple[str, type, bool] | None = None
        self._images: Subscription | None = None
        self._turns_to_wait = 0
        self._follow_publishers()
        self._timer = node.every(0.25, self._follow_publishers)
        if not quiet:
            check = "check that the camera is plugged in, and that its driver publishes there in this ROS_DOMAIN_ID"
            if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST":
                check += "; a camera on another machine needs network:=subnet (--network subnet)"
            node.expect(IMAGE, check)

    def frame(self, message: Any) -> Frame:
        return self._frames.frame(stamp_of(message), image_from_message(message))

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._infos:
            self._node.destroy_subscription(subscription)
        self._drop_images()

    def _drop_images(self) -> None:
        if self._images:
            self._node.destroy_subscription(self._images)
        self._images = None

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
        self._follow_images()
        self._pass_on()

    def _follow_images(self) -> None:
        """Reliable delivery loses fewer large frames, but a reliable subscriber cannot hear a best-effort camera."""
        names = {"raw": self._node.resolve_topic_name(IMAGE.name), "compressed": self._compressed_name}
        transport = self._node.settings.image_transport
        wanted = list(names.values()) if transport == "auto" else [names[transport]]
        choice = self._choice or (wanted[0], CompressedImage if transport == "compressed" else Image, True)
        for name in wanted:
            if offers := self._node.get_publishers_info_by_topic(name):
                kind = CompressedImage if offers[0].topic_type.endswith("/CompressedImage") else Image
                choice = name, kind, all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in offers)
                break
        if choice != self._choice:
            retyped = self._choice is not None and choice[0] == self._choice[0] and choice[1] != self._choice[1]
            self._choice, self._turns_to_wait = choice, _RETYPING_TURNS if retyped else 0
            self._drop_images()
        if self._turns_to_wait:
            self._turns_to_wait -= 1
        elif self._images is None:
            name, kind, reliable = choice
            try:
                self._images = self._node.listen(kind, name, self._receive, STREAM if reliable else ANY_STREAM)
            except rclpy_implementation.RCLError:
                self._turns_to_wait = _RETYPING_TURNS
