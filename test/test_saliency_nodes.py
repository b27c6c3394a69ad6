import subprocess

import cv2
import numpy as np
import pytest
from saliency_scenes import counting_video, ground, number_of, peak, with_disc, write_video

pytest.importorskip("rclpy", reason="needs ROS 2: install the `ros` extra")

from std_msgs.msg import String

from ambient_gaze.errors import InputError
from ambient_gaze.files.images import image_from_message
from ambient_gaze.files.screen_file import screen_to_text
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.ros.nodes.saliency import COMPRESSED_SCREEN, SaliencyNode
from ambient_gaze.ros.nodes.screen_source import ScreenSourceNode
from ambient_gaze.ros.wire import messages, topics
from ambient_gaze.ros.wire.conversions import saliency_from

START_NS = 7 * 10**9


def answer(ros, topic, message, received):
    """Publish until something with the message's stamp comes back."""

    def stamped():
        return next((each for each in received if each.header.stamp == message.header.stamp), None)

    def tried():
        ros.publish(topic, message)
        ros.spin(0.1)
        return stamped()

    return ros.until(tried, f"an answer to {topic.name}")


def camera_frame(elapsed_ms):
    return messages.image_message(np.zeros((48, 64), np.uint8), messages.header(START_NS + elapsed_ms * 10**6, "c"))


def playback(time_s, stamp_ns):
    return messages.numbers_message({"frame": 0, "time_s": time_s}, messages.header(stamp_ns, "c"))


def test_a_screen_image_gives_a_map_with_its_stamp_and_a_bad_one_is_dropped(ros):
    node, maps = ros.add(SaliencyNode), ros.collect(topics.SALIENCY)
    bad, good = (
        messages.image_message(with_disc(ground(), 0.8, 0.3), messages.header(stamp_ns, "screen"))
        for stamp_ns in (1, START_NS)
    )
    bad.height += 1
    ros.until(lambda: ros.publish(topics.SCREEN_IMAGE, bad) or node.counts["messages refused"])
    message = answer(ros, topics.SCREEN_IMAGE, good, maps)
    assert message.header.frame_id == "screen"
    assert peak(saliency_from(message).values) == pytest.approx((0.8, 0.3), abs=0.04)


def test_a_compressed_screen_image_serves_too(ros):
    ros.add(SaliencyNode)
    data = cv2.imencode(".jpg", with_disc(ground(), 0.3, 0.7))[1].tobytes()
    message = COMPRESSED_SCREEN.type(header=messages.header(START_NS, "screen"), format="jpeg", data=data)
    saliency = saliency_from(answer(ros, COMPRESSED_SCREEN, message, ros.collect(topics.SALIENCY)))
    assert peak(saliency.values) == pytest.approx((0.3, 0.7), abs=0.04)


def test_the_stimulus_starts_with_a_live_camera_and_takes_the_screens_shape(ros, tmp_path):
    ros.add(ScreenSourceNode, stimulus=counting_video(tmp_path / "v.mkv", 20, 10))
    shown = ros.collect(topics.SCREEN_IMAGE)
    for elapsed_ms, number in [(0, 0), (250, 2), (1500, 15)]:
        assert number_of(image_from_message(answer(ros, topics.IMAGE, camera_frame(elapsed_ms), shown))) == number
    ros.publish(topics.SCREEN, String(data=screen_to_text(Screen(1600, 1200, 0.4, 0.3))))
    ros.until(lambda: ros.publish(topics.IMAGE, camera_frame(1600)) or shown[-1].height == 480)
    image = image_from_message(shown[-1])
    assert number_of(image) == 16 and not image[:59].any()


def test_the_stimulus_follows_a_playing_file(ros, tmp_path):
    ros.add(ScreenSourceNode, stimulus=counting_video(tmp_path / "v.mkv", 20, 10))
    shown = ros.collect(topics.SCREEN_IMAGE)
    for step, time_s in enumerate([1.2, 1.9, 0.1]):
        message = answer(ros, topics.PLAYBACK, playback(time_s, START_NS + step), shown)
        assert number_of(image_from_message(message)) == round(10 * time_s)


def test_the_desktop_is_not_captured_unless_asked_for(ros, virtual_display):
    ros.add(ScreenSourceNode)
    shown = ros.collect(topics.SCREEN_IMAGE)
    assert "capture_screen" in ros.status("screen_source").message
    assert not shown


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"capture_screen": True}, "DISPLAY"),
        ({"stimulus": "absent.mp4"}, "does not exist"),
        ({"stimulus": "absent.mp4", "capture_screen": True}, "not both"),
    ],
)
def test_a_source_that_cannot_work_says_why(ros, parameters, cause):
    with pytest.raises(InputError, match=cause):
        ros.add(ScreenSourceNode, **parameters)


def test_the_display_shows_what_is_published_until_escape(ros, virtual_display, tmp_path):
    video = write_video(tmp_path / "v.mkv", [with_disc(ground(400, 300), 0.25, 0.3)] * 2, 1)
    player = ros.spawn("screen_source", "-r", "screen/image:=played", stimulus=video)
    ros.add(ScreenSourceNode, capture_screen=True)
    captured, played = ros.collect(topics.SCREEN_IMAGE), ros.collect(topics.Topic("played", topics.IMAGE.type, ""))
    expected = image_from_message(answer(ros, topics.PLAYBACK, playback(0, START_NS), played))

    def desktop_is(image):
        return captured and cv2.absdiff(image_from_message(captured[-1]), image).mean() < 1

    assert expected.any()
    ros.until(lambda: desktop_is(expected), "the stimulus on the desktop")
    subprocess.run(["xdotool", "mousemove", "600", "400", "key", "Escape"], check=True)
    ros.until(lambda: desktop_is(0 * expected), "the window to close")
    assert not image_from_message(answer(ros, topics.PLAYBACK, playback(0.5, START_NS + 1), played)).any()
    assert player.interrupt() == 0
