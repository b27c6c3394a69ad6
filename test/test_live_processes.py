"""Each node in a process of its own: delivery, being killed or slow, Ctrl-C, and other hosts."""

import pytest

pytest.importorskip("rclpy")

import os
import shutil
import signal
import subprocess
import sys

import cv2
from live_chain import CHAIN, CLICKS, Feed, pictures, stamp_of

from ambient_gaze import sample
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.labels.label import Label
from ambient_gaze.nodes import conversions, messages, topics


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


@pytest.fixture
def two_hosts():
    """The command prefixes of two network namespaces that share a link and nothing else, not even /dev/shm."""
    names = [f"gaze{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]], capture_output=True).returncode:
        pytest.skip("needs iproute2 and the right to make network namespaces")
    try:
        steps = [f"netns add {names[1]}", f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}"]
        for number, name in enumerate(names, 1):
            own = ("link set lo up", f"address add 198.51.100.{number}/24 dev wire", "link set wire up")
            steps += [f"-n {name} {step}" for step in (*own, "route add 224.0.0.0/4 dev wire")]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        own_memory = ("sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "-")
        yield [("ip", "netns", "exec", name, *own_memory) for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def test_only_with_network_subnet_does_a_camera_reach_another_host(two_hosts, ros, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")  # as a sourced ROS install has it
    run, profile = (sys.executable, "-m", "ambient_gaze.cli.main", "run"), tmp_path / "me.npz"
    camera = (*two_hosts[0], *run, "--nodes", "camera", "--source", sample.VIDEO, "--loop", "--rate", 0.5)
    private = ros.run(*camera)
    ros.until(lambda: "Running" in private.log)
    learning = ("--labels", sample.LABELS, "--screen", sample.SCREEN, "--profile", profile, "--save-period-s", 1)
    rest = ros.run(*two_hosts[1], *run, "--nodes", ",".join(CHAIN), "--network", "subnet", *learning)
    ros.until(lambda: "waiting for /camera/image_raw" in rest.log)
    ros.spin(2)
    assert "no camera calibration" not in rest.log, "it is said at the first frame"
    assert not profile.exists()
    assert private.interrupt() == 0
    ros.run(*camera, "--network", "subnet")
    ros.until(lambda: profile.exists() and read_profile(profile).labels_learned >= 2, "clicks from the other host")
