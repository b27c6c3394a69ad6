"""The camera node."""

from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage

from ambient_gaze.arrays import Array
from ambient_gaze.bringup.settings import CameraSettings, is_device
from ambient_gaze.desktop.webcam import Webcam
from ambient_gaze.errors import InputError
from ambient_gaze.files.camera_info import fit_camera, read_camera, shows_same_view
from ambient_gaze.files.images import DamagedImageError, encode_image
from ambient_gaze.ros.parts.pacing import PROGRESS_TOPICS, Pacer
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.topics import CAMERA_INFO, COMPRESSED, IMAGE, PLAYBACK

_USUAL_SIZE_PX = (1280, 720)
_RETRY_S = 0.5


class CameraNode(StageNode):
    """Publishes a camera, a video or a folder of images. At the end of a file it exits, unless it loops."""

    name = "camera"
    settings_class = CameraSettings
    inputs = PROGRESS_TOPICS
    outputs = (IMAGE, COMPRESSED, CAMERA_INFO, PLAYBACK)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        settings = self.settings
        self._calibration = None if settings.camera_info in ("", "none") else read_camera(settings.camera_info)
        self._info = CameraInfo()
        self._size_px = (0, 0)
        if is_device(settings.source):
            self._pacer = Pacer(self, self._stream_device, paced=False)
        else:
            from ambient_gaze.files.pictures import open_pictures  # a device needs no video decoder

            self._pictures = open_pictures(settings.source, settings.folder_rate_hz)
            self._pacer = Pacer(self, self._play_file)

    def finish(self) -> None:
        self._pacer.finish()

    def _stream_device(self) -> None:
        settings, known = self.settings, self._calibration
        width_px, height_px = (known.width_px, known.height_px) if known else _USUAL_SIZE_PX
        size_px = settings.width_px or width_px, settings.height_px or height_px
        webcam = Webcam(settings.source, size_px, settings.frame_rate_hz)
        while self._pacer.sleep(_RETRY_S if "device" in self.problems else 0):
            try:
                image, age_ns = webcam.read()
            except DamagedImageError:
                self.counts["damaged frames"] += 1
            except InputError as error:
                self.problems["device"] = str(error)
            else:
                self.problems.pop("device", None)
                self._publish(image, max(self.now_ns() - age_ns, 0))
        webcam.close()

    def _play_file(self) -> None:
        self._pacer.await_nodes()
        while self._play_once() and self.settings.loop:
            self._pacer.rewind(1 / self._pictures.rate_hz)

    def _play_once(self) -> bool:
        shown = 0
        for index, picture in enumerate(self._pictures):
            if (late_s := self._pacer.await_moment(picture.stamp_ns / 1e9)) is None:
                return False
            stamp_ns = max(self.now_ns() - round(late_s * 1e9), 0)
            if picture.image is None:
                self.counts["damaged frames"] += 1
            else:
                self._pacer.sending(messages.time_message(stamp_ns))
                self._publish(picture.image, stamp_ns)
                shown += 1
            if self.has_subscribers(PLAYBACK):
                position = {"frame": index, "time_s": picture.stamp_ns / 1e9, "start_s": self._pictures.start_ns / 1e9}
                header = messages.header(stamp_ns, self.settings.frame_id)
                self.publish(PLAYBACK, messages.numbers_message(position, header))
        if not shown:
            raise InputError(f"{self.settings.source} holds no picture that can be read")
        return True

    def _publish(self, image: Array, stamp_ns: int) -> None:
        header = messages.header(stamp_ns, self.settings.frame_id)
        if (image.shape[1], image.shape[0]) != self._size_px:
            self._size_px = image.shape[1], image.shape[0]
            self._info = self._describe(*self._size_px)
        self._info.header = header
        self.publish(CAMERA_INFO, self._info)
        if self.has_subscribers(IMAGE):
            self.publish(IMAGE, messages.image_message(image, header))
        if self.has_subscribers(COMPRESSED):
            jpeg = encode_image(image, "jpeg").tobytes()
            self.publish(COMPRESSED, CompressedImage(header=header, format="jpeg", data=jpeg))

    def _describe(self, width_px: int, height_px: int) -> CameraInfo:
        if (camera := self._calibration) is None:
            return CameraInfo(width=width_px, height=height_px)  # a matrix of zeros: ROS's mark of no calibration
        if shows_same_view(camera, width_px, height_px):  # for another shape, the head tracker warns
            camera = fit_camera(camera, width_px, height_px)
        return conversions.camera_message(camera, self._info.header)


def main() -> None:
    run_node(CameraNode)
