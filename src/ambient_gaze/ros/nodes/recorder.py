"""The recorder node."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Semaphore
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image

from ambient_gaze.bringup.settings import RecorderSettings
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.errors import InputError
from ambient_gaze.files.images import image_from_message
from ambient_gaze.files.session_writer import SessionWriter
from ambient_gaze.ros.parts.camera_input import CAMERA_TOPICS, CameraInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import topics
from ambient_gaze.ros.wire.messages import stamp_of

_COPIED = (topics.SCREEN, *topics.LABEL_TOPICS.values())
_RESULTS = (topics.HEAD_POSE, topics.GAZE_POINT, topics.GAZE_SCREEN, topics.GAZE_RAY, topics.GAZE_STATE)
_EVERY_LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # two nodes may each offer one
_FLUSH_PERIOD_S = 0.25  # the most that a killed recorder loses
_MOST_PICTURES_WAITING = 60
_COMPRESSING_THREADS = 4  # one cannot keep up with PNG at 720p


class RecorderNode(StageNode):
    """Writes everything that is needed to repeat the session to a bag, under the standard topic names."""

    name = "recorder"
    settings_class = RecorderSettings
    inputs = (*CAMERA_TOPICS, *_COPIED, topics.SCREEN_IMAGE, *_RESULTS)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.writer = SessionWriter(self.settings.bag_path(), self.settings)
        self.get_logger().info(f"recording to {self.writer.path}")
        self._disk, self._room = ThreadPoolExecutor(1), Semaphore(_MOST_PICTURES_WAITING)
        self._compressors = ThreadPoolExecutor(_COMPRESSING_THREADS)
        self._failure: BaseException | None = None
        self._started_ns: int | None = None
        self._camera = CameraInput(self, self._on_image)
        self.subscribe(topics.SCREEN_IMAGE, self._on_screen_image, qos=topics.ANY_STREAM)
        for topic in _COPIED + (_RESULTS if self.settings.outputs else ()):
            self.subscribe(topic, partial(self._copy, topic), qos=_EVERY_LATCHED if topic is topics.SCREEN else None)
        self.every(_FLUSH_PERIOD_S, self._flush)

    def finish(self) -> None:
        self._disk.shutdown()
        self._compressors.shutdown()
        try:
            self.writer.close()
        except OSError as error:
            self._failure = self._failure or error
        if isinstance(self._failure, OSError):
            raise InputError(f"cannot write to {self.writer.path} ({self._failure}); it keeps what was written")
        if self._failure:
            raise self._failure

    def _on_image(self, message: Image | CompressedImage) -> None:
        stamp_ns = stamp_of(message)
        self._started_ns = stamp_ns if self._started_ns is None else self._started_ns
        if 0 < self.settings.duration_s * 1e9 <= stamp_ns - self._started_ns:
            self.stopped.set()
            return
        frame, as_sent = self._camera.frame(message), None
        if isinstance(message, CompressedImage) and not self._camera.alters_pictures:
            as_sent = message.format, np.frombuffer(message.data, np.uint8)
        if self._has_room():
            stored = self._compressors.submit(self.writer.image_message, frame, message.header.frame_id, as_sent)
            now_ns = self.now_ns()
            self._picture_later(lambda: self.writer.write_frame(stored.result(), frame.camera, now_ns))

    def _on_screen_image(self, message: Image) -> None:
        shown = ScreenImage(stamp_of(message), image_from_message(message))
        if self._has_room():
            self._picture_later(partial(self.writer.write_shown, shown, self.now_ns()))

    def _copy(self, topic: topics.Topic, message: Any) -> None:
        type_name = f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}"
        content, latched = serialize_message(message), topic is topics.SCREEN
        self._later(partial(self.writer.write_bytes, f"/{topic.name}", type_name, content, self.now_ns(), latched))

    def _flush(self) -> None:
        self._later(self.writer.flush)

    def _has_room(self) -> bool:
        if self._room.acquire(blocking=False):
            return True
        self.counts["pictures dropped"] += 1
        self.warn("pictures come faster than they can be stored, and some are dropped; jpeg is the fastest format")
        return False

    def _picture_later(self, job: Callable[[], None]) -> None:
        self._later(job).add_done_callback(lambda _: self._room.release())

    def _later(self, job: Callable[[], None]) -> Future[None]:
        """Writing happens on a thread, in order, so that a slow disk does not hold up the topics."""
        future = self._disk.submit(job)
        future.add_done_callback(self._check)
        return future

    def _check(self, future: Future[None]) -> None:
        if future.exception():
            self._failure = self._failure or future.exception()
            self.stopped.set()


def main() -> None:
    run_node(RecorderNode)
