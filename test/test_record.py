"""Recording live topics."""

import os
import signal

import numpy as np
import pytest
from bag_maker import PERIOD_NS, START_NS, picture

from ambient_gaze.files.bags.bag import Bag
from ambient_gaze.files.images import encode_image
from ambient_gaze.files.recording import Recording

pytest.importorskip("rclpy", reason="needs ROS 2: install the `ros` extra")
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String

from ambient_gaze.errors import InputError
from ambient_gaze.ros.nodes.recorder import RecorderNode
from ambient_gaze.ros.wire import messages, topics


def head(index, frame_id="optical"):
    return messages.header(START_NS + index * PERIOD_NS, frame_id)


def stored(path, topic):
    try:
        return Bag(path).topics[topic].count
    except (InputError, KeyError):
        return 0


def test_a_killed_recorder_keeps_the_session(ros, tmp_path):
    bag = tmp_path / "bag"
    recorder = ros.command("record", "--out", bag, "--image-format", "png", "--outputs")
    for topic, name, message in (
        (topics.SCREEN, "", String(data="{width_px: 800, height_px: 600, width_m: 0.4, height_m: 0.3}")),
        (topics.IMAGE, "/compressed", messages.image_message(picture(0), head(0))),
        (topics.CLICK, "", messages.point_message((10, 20), head(0, "screen_pixels"))),
        (topics.SCREEN_IMAGE, "/compressed", messages.image_message(picture(1), head(0, "screen"))),
        (topics.GAZE_POINT, "", messages.point_message((1, 2), head(0, "screen_pixels"))),
    ):
        ros.publish(topic, message)
        for _ in range(10 if topic is topics.SCREEN_IMAGE else 0):  # best effort, so it is lost until both ends match
            ros.spin(0.05)
            ros.publish(topic, message)
        ros.until(lambda name=f"/{topic.name}{name}": stored(bag, name), topic.name)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    recording = Recording(bag)
    (moment,) = recording
    assert recording.screen.width_px == 800
    assert np.array_equal(moment.frame.image, picture(0))
    assert np.array_equal(moment.shown[0].image, picture(1))
    assert [(label.stamp_ns, *label.point) for label in moment.labels] == [(START_NS, 10, 20)]


def test_a_compressed_camera_is_stored_as_it_came_until_the_time_is_up(ros, tmp_path):
    node = ros.add(RecorderNode, out=str(tmp_path / "bag"), duration_s=0.06, image_transport="compressed")
    content = encode_image(picture(0), "jpeg", 60).tobytes()
    for index in range(3):
        ros.publish(topics.COMPRESSED, CompressedImage(header=head(index), format="jpeg", data=content))
    ros.until(node.stopped.is_set)
    node.finish()
    found = [message for _, _, message in Bag(tmp_path / "bag").messages()]
    assert len(found) == 2
    assert all(content in message for message in found)
