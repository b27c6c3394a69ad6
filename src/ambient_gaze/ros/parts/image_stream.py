"""A camera's image messages in whichever form its driver sends them: reliable or best effort, raw or compressed."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.wire.messages import stamp_of
from ambient_gaze.ros.wire.topics import ANY_STREAM, COMPRESSED, IMAGE, STREAM

Receiver = Callable[[Any, dict[str, Any]], None]  # of a message, and what rclpy knows of its delivery
_RETYPING_TURNS = 2  # a topic takes another type only once every node in the process has let go of it
_RAW_PATIENCE_S = 1.0


class ImageStream:
    """With `image_transport` at auto, the compressed topic serves whenever the raw one is not offered or is silent.

    An offer is no promise: usb_cam in its MJPEG mode offers both, and sends only the compressed one.
    """

    def __init__(self, node: StageNode, receive: Receiver) -> None:
        raw_name, compressed_name = node.resolve_topic_name(IMAGE.name), node.resolve_topic_name(COMPRESSED.name)
        if compressed_name == node.resolve_topic_name(COMPRESSED.name, only_expand=True):
            compressed_name = f"{raw_name}/compressed"  # follows a remapping
        self._raw = _MatchedSubscription(node, raw_name, Image, self._on_raw)
        self._compressed = _MatchedSubscription(node, compressed_name, CompressedImage, self._on_compressed)
        self._transport, self._receive = node.settings.image_transport, receive
        self._raw_expected_s = time.monotonic()  # when the last raw image came, or the wait for the first began
        self._compressed_stamp_ns: int | None = None
        self._wants_compressed = False

    @property
    def offered(self) -> bool:
        return self._raw.offered or self._compressed.offered

    def follow_publishers(self) -> None:
        """Call it at the start, and then a few times a second."""
        self._raw.update(wanted=self._transport != "compressed")
        if self._transport == "auto":
            is_silent = time.monotonic() - self._raw_expected_s > _RAW_PATIENCE_S
            self._wants_compressed = self._compressed.offered and (is_silent or not self._raw.offered)
        else:
            self._wants_compressed = self._transport == "compressed"
        self._compressed.update(self._wants_compressed)

    def close(self) -> None:
        self._raw.update(wanted=False)
        self._compressed.update(wanted=False)

    def _on_raw(self, message: Any, delivery: dict[str, Any]) -> None:
        self._raw_expected_s, self._wants_compressed = time.monotonic(), False
        if stamp_of(message) != self._compressed_stamp_ns:  # or else this frame has just come in its other form
            self._receive(message, delivery)
        self._compressed_stamp_ns = None

    def _on_compressed(self, message: Any, delivery: dict[str, Any]) -> None:
        if self._wants_compressed:
            self._compressed_stamp_ns = stamp_of(message)
            self._receive(message, delivery)


class _MatchedSubscription:
    """Takes the type and the reliability that the topic's publishers offer.

    Reliable delivery loses fewer large frames, but a reliable subscriber cannot hear a best-effort camera.
    """

    def __init__(self, node: StageNode, name: str, usual_type: type, receive: Receiver) -> None:
        self._node, self._name, self._receive = node, name, receive
        self._type, self._reliable = usual_type, True
        self._subscription: Subscription | None = None
        self._turns_to_wait = 0

    @property
    def offered(self) -> bool:
        return self._node.count_publishers(self._name) > 0

    def update(self, wanted: bool) -> None:
        if not wanted:
            self._drop()
            return
        self._match_offers()
        if self._turns_to_wait:
            self._turns_to_wait -= 1
        elif self._subscription is None:
            qos = STREAM if self._reliable else ANY_STREAM
            try:
                self._subscription = self._node.listen(self._type, self._name, self._receive, qos)
            except RuntimeError:  # rclpy's RCLError, which has no public name
                self._turns_to_wait = _RETYPING_TURNS

    def _match_offers(self) -> None:
        offers = self._node.get_publishers_info_by_topic(self._name)
        if not offers:
            return
        offered_type = CompressedImage if offers[0].topic_type.endswith("/CompressedImage") else Image
        reliable = all(offer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        if offered_type is not self._type and self._subscription:
            self._turns_to_wait = _RETYPING_TURNS
        if (offered_type, reliable) != (self._type, self._reliable):
            self._type, self._reliable = offered_type, reliable
            self._drop()

    def _drop(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None
