"""The camera node, on files and on a device that comes and goes."""

import pytest

pytest.importorskip("rclpy")

import time
from itertools import cycle

import cv2
import numpy as np

from ambient_gaze import sample
from ambient_gaze.desktop import webcam
from ambient_gaze.errors import InputError
from ambient_gaze.files.images import image_from_message
from ambient_gaze.ros.nodes.camera import CameraNode
from ambient_gaze.ros.nodes.labeller import LabellerNode
from ambient_gaze.ros.wire import messages, topics


@pytest.fixture
def folder(tmp_path):
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((240, 320, 3), number, np.uint8))
    return str(tmp_path)


def test_a_folder_loops_in_order_with_its_calibration_scaled(ros, folder):
    images, jpegs, infos = map(ros.collect, (topics.IMAGE, topics.COMPRESSED, topics.CAMERA_INFO))
    ros.add(CameraNode, source=folder, loop=True, camera_info=str(sample.CAMERA_INFO), frame_id="lens")
    ros.until(lambda: min(len(images), len(jpegs), len(infos)) >= 7)
    assert [image_from_message(image)[0, 0, 0] for image in images[:7]] == [1, 2, 10, 1, 2, 10, 1]
    assert image_from_message(jpegs[2]).shape == (240, 320, 3)
    assert (np.diff([messages.stamp_of(image) for image in images]) > 0).all()
    assert infos[3].header == images[3].header
    assert (infos[0].header.frame_id, infos[0].width, infos[0].k[0], infos[0].k[2]) == ("lens", 320, 300, 159.5)


def test_a_file_waits_for_the_named_nodes_and_ends_the_session(ros, folder):
    infos = ros.collect(topics.CAMERA_INFO)
    ros.add(CameraNode, source=folder, wait_for_nodes="labeller")
    ros.spin(0.5)
    assert not infos
    ros.add(LabellerNode)
    ros.until(lambda: ros.group.stopped.is_set() and len(infos) == 3)
    assert not infos[0].k.any()


def test_a_labeller_that_joins_late_passes_over_the_labels_gone_by(ros):
    ros.add(LabellerNode, labels=str(sample.LABELS))
    clicks = ros.collect(topics.CLICK)
    for frame in range(30, 48):
        position = {"frame": frame, "time_s": frame / 30}
        ros.publish(topics.PLAYBACK, messages.numbers_message(position, messages.header(10**9 * frame, "")))
    ros.until(lambda: len(clicks) >= 2)
    assert [(click.header.stamp.sec, click.point.x) for click in clicks] == [(34, 1556.7), (46, 136.0)]


def test_a_missing_file_is_refused_by_name(ros):
    with pytest.raises(InputError, match=r"nowhere\.mp4"):
        ros.add(CameraNode, source="nowhere.mp4")


def test_a_device_is_found_again_under_another_number(ros, tmp_path, monkeypatch):
    class Capture:
        """What OpenCV makes of a device, with a file in its place; its number is the grey level of its pictures."""

        def __init__(self, path, _backend):
            self.device = tmp_path / path

        def read(self):
            time.sleep(0.03)
            return (
                (True, np.full((4, 4, 3), int(self.device.name[-1]), np.uint8))
                if self.device.exists()
                else (False, None)
            )

        isOpened = set = release = get = lambda *_: 1

    def plug_in(name):
        (tmp_path / name).touch()
        (tmp_path / "by-id/ours").unlink(missing_ok=True)
        (tmp_path / "by-id/ours").symlink_to(tmp_path / name)

    (tmp_path / "by-id").mkdir()
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(webcam, "_STABLE_NAMES", tmp_path / "by-id")
    monkeypatch.setattr("ambient_gaze.ros.nodes.camera.is_device", lambda source: True)
    images = ros.collect(topics.IMAGE)
    ros.add(CameraNode, source=str(tmp_path / "video1"))
    ros.status("camera", lambda status: "there is no camera at" in status.message)
    plug_in("video1")
    ros.until(lambda: images)
    (tmp_path / "video1").unlink()
    ros.status("camera", lambda status: "plug it in" in status.message)
    plug_in("video2")
    ros.until(lambda: images[-1].data[0] == 2)
    ros.status("camera", lambda status: status.message == "ok")


def test_an_empty_buffer_costs_one_picture(ros, tmp_path, monkeypatch):
    class Capture:
        """OpenCV decodes each MJPEG buffer as it is read."""

        def __init__(self, *_):
            self.buffers = cycle([cv2.imencode(".jpg", np.zeros((4, 4, 3), np.uint8))[1], np.zeros(0, np.uint8)])
            opened.append(self)

        def read(self):
            time.sleep(0.01)
            return True, cv2.imdecode(next(self.buffers), cv2.IMREAD_COLOR)

        isOpened = set = release = get = lambda *_: 1

    opened, images = [], ros.collect(topics.IMAGE)
    (tmp_path / "video0").touch()
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr("ambient_gaze.ros.nodes.camera.is_device", lambda source: True)
    camera = ros.add(CameraNode, source=str(tmp_path / "video0"))
    ros.until(lambda: len(images) > 40 or ros.group.stopped.is_set())
    assert (len(opened), ros.group.stopped.is_set()) == (1, False)
    assert camera.counts["damaged frames"] >= 40
