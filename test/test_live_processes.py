"""Each node in a process of its own: delivery, being killed or slow, Ctrl-C, and what a kill leaves."""

import pytest

pytest.importorskip("rclpy")

import os
import signal
import stat
from pathlib import Path

import cv2
import psutil
from live_chain import CHAIN, CLICKS, Feed, pictures, stamp_of

from ambient_gaze import sample
from ambient_gaze.datatypes.label import Label
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.ros.wire import conversions, messages, topics


def test_a_720p_stream_is_delivered_whole_and_ctrl_c_ends_every_node(ros, tmp_path):
    """`every_frame` keeps a busy machine from failing this; what is lost is then lost in transport."""
    video = cv2.VideoWriter(str(tmp_path / "720p.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (1280, 720))
    for image in pictures():
        video.write(cv2.copyMakeBorder(cv2.resize(image, (960, 720)), 0, 0, 160, 160, cv2.BORDER_REPLICATE))
    video.release()
    sent, states, points = map(ros.collect, (topics.PLAYBACK, topics.GAZE_STATE, topics.GAZE_POINT))
    processes = [ros.spawn(name, screen=sample.SCREEN) for name in CHAIN]
    playing = {"source": tmp_path / "720p.avi", "loop": True, "every_frame": True, "wait_for_nodes": " ".join(CHAIN)}
    processes.append(ros.spawn("camera", **playing))
    ros.until(lambda: len(sent) >= 220)
    blinks = {state.stamp_ns for state in map(conversions.gaze_state_from, states) if state.blink}
    due = set(map(messages.stamp_of, sent[10:210])) - blinks
    assert len(due) > 150
    assert len(due & set(map(messages.stamp_of, points))) >= 0.99 * len(due)
    for process in processes:
        os.killpg(process.pid, signal.SIGINT)
    assert [process.wait(90) for process in processes] == [0] * 5
    assert not any("Traceback" in process.log for process in processes)


def test_any_node_rejoins_after_a_kill_with_what_was_learned(ros, tmp_path):
    profile = tmp_path / "me.npz"
    parameters = {"screen": sample.SCREEN, "profile": profile, "save_period_s": 1}
    processes = {name: ros.spawn(name, **parameters) for name in CHAIN}
    feed = Feed(ros)
    feed.push_through(0)
    ros.status("labeller")
    feed.play(range(1, 30))
    feed.play(range(30, 80), clicks=False)
    ros.until(lambda: profile.exists() and read_profile(profile).labels_learned == 2)
    assert ros.call("gaze/freeze").success
    for frame, name in enumerate(CHAIN, 80):
        processes[name].kill()
        processes[name] = ros.spawn(name, **parameters)
        feed.push_through(frame)
        assert (feed.state.labels_learned, feed.state.frozen, feed.state.person) == (2, True, 0), name
    assert ros.call("gaze/resume").success
    feed.play(range(84, 95), clicks=False)
    feed.label(Label(stamp_of(94), "click", CLICKS[94]))
    ros.status("gaze_estimator", lambda status: ("labels learned", "3") in [(v.key, v.value) for v in status.values])


def test_a_stalled_node_goes_on_with_the_newest_frames(ros):
    tracker = ros.spawn("head_tracker")
    poses, images = ros.collect(topics.HEAD_POSE), ros.publisher(topics.IMAGE)

    def send(frame):
        images.publish(messages.image_message(pictures()[frame], messages.header(stamp_of(frame), "")))
        ros.spin(0.005)

    ros.until(lambda: send(0) or poses)
    tracker.send_signal(signal.SIGSTOP)
    for frame in range(1, 61):
        send(frame)
    tracker.send_signal(signal.SIGCONT)
    ros.until(lambda: messages.stamp_of(poses[-1]) == stamp_of(60))
    assert sum(messages.stamp_of(pose) > stamp_of(0) for pose in poses) < 30


def frame_segments(process):
    """The files in /dev/shm through which this process sends its frames."""
    locks = [Path(file.path) for file in psutil.Process(process.pid).open_files() if file.path.endswith("_el")]
    return [lock.with_name(lock.name.removesuffix("_el")) for lock in locks if "port" not in lock.name]


def test_frames_in_shared_memory_are_private_and_a_killed_nodes_are_removed(ros):
    images = ros.collect(topics.IMAGE)
    killed, living = (ros.spawn("camera", source=sample.VIDEO, loop=True, frame_id=name) for name in "ab")
    ros.until(lambda: {image.header.frame_id for image in images} == {"a", "b"})
    abandoned, in_use = frame_segments(killed), frame_segments(living)
    assert max(segment.stat().st_size for segment in abandoned) > 30e6
    killed.kill()
    killed.wait()
    assert {stat.S_IMODE(segment.stat().st_mode) for segment in abandoned + in_use} == {0o600}
    ros.spawn("labeller")
    ros.status("labeller")
    assert not any(segment.exists() for segment in abandoned)
    assert all(segment.exists() for segment in in_use)
