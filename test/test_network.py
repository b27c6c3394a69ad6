"""Who can hear the nodes: other hosts, which are network namespaces here, and other programs on this one."""

import pytest

pytest.importorskip("rclpy")

import contextlib
import os
import shutil
import socket
import subprocess
import sys

import psutil
from live_chain import CHAIN

from ambient_gaze import sample
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.ros.wire import topics

OURS, THEIRS = "198.51.100.1", "198.51.100.2"
RUN = (sys.executable, "-m", "ambient_gaze.cli.main", "run")
CAMERA = ("--nodes", "camera", "--source", sample.VIDEO, "--loop", "--rate", 0.3)
LISTENER = """
import rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("listener")
node.create_subscription(Image, "/camera/image_raw", lambda _: print("a frame", flush=True), 5)
print("listening", flush=True)
try:
    rclpy.spin(node)
except BaseException:
    pass
"""
PROFILE_WITH_A_PEER = f"""<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="robot" is_default_profile="true"><rtps><builtin>
    <initialPeersList><locator><udpv4><address>{THEIRS}</address></udpv4></locator></initialPeersList>
  </builtin></rtps></participant>
</profiles>
"""


def listen(ros, host, **variables):
    """A subscriber of plain rclpy, with none of our set-up."""
    listener = ros.run(*host, sys.executable, "-c", LISTENER, env=os.environ | variables)
    ros.until(lambda: "listening" in listener.log)
    return listener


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


def test_with_network_subnet_a_camera_reaches_another_host_and_by_default_it_does_not(
    two_hosts, ros, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")  # as a sourced ROS install has it
    profile = tmp_path / "me.npz"
    camera = (*two_hosts[0], *RUN, "--nodes", "camera", "--source", sample.VIDEO, "--loop", "--rate", 0.5)
    private = ros.run(*camera)
    ros.until(lambda: "Running" in private.log)
    learning = ("--labels", sample.LABELS, "--screen", sample.SCREEN, "--profile", profile, "--save-period-s", 1)
    rest = ros.run(*two_hosts[1], *RUN, "--nodes", ",".join(CHAIN), "--network", "subnet", *learning)
    ros.until(lambda: "waiting for /camera/image_raw" in rest.log)
    ros.spin(2)
    assert "no camera calibration" not in rest.log, "it is said at the first frame"
    assert not profile.exists()
    assert private.interrupt() == 0
    ros.run(*camera, "--network", "subnet")
    ros.until(lambda: profile.exists() and read_profile(profile).labels_learned >= 2, "clicks from the other host")


@pytest.mark.parametrize("own_setup", ["none", "static peer", "profile", "profile in the folder"])
def test_a_host_that_names_ours_as_its_peer_hears_nothing_unless_the_system_decides(
    two_hosts, ros, tmp_path, own_setup
):
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if own_setup == "static peer":
        variables["ROS_STATIC_PEERS"] = THEIRS
    elif own_setup == "profile":
        (tmp_path / "robot.xml").write_text(PROFILE_WITH_A_PEER)
        variables["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(tmp_path / "robot.xml")
    elif own_setup == "profile in the folder":
        (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").write_text(PROFILE_WITH_A_PEER)
    ours = {"env": os.environ | variables | {"SKIP_DEFAULT_XML_FILE": "0"}, "cwd": tmp_path}
    private = ros.run(*two_hosts[0], *RUN, *CAMERA, **ours)
    ros.until(lambda: "Running" in private.log)
    listener = listen(ros, two_hosts[1], ROS_STATIC_PEERS=OURS)
    ros.spin(3.5)  # longer than Fast DDS's period of announcements
    assert "a frame" not in listener.log
    assert ("--network system" in private.log) == (own_setup != "none")
    ports = subprocess.run([*two_hosts[0], "ss", "-lunH", "sport < 32768"], capture_output=True, text=True).stdout
    assert {line.split()[3].rpartition(":")[0] for line in ports.splitlines()} == {"127.0.0.1"}
    assert private.interrupt() == 0
    ros.run(*two_hosts[0], *RUN, *CAMERA, "--network", "system", **ours)
    ros.until(lambda: "a frame" in listener.log, "a frame once the system's own set-up decides")


def test_a_subscriber_with_ros_defaults_hears_us_on_this_host_also_after_its_address_has_changed(two_hosts, ros):
    camera = ros.run(*two_hosts[0], *RUN, *CAMERA)
    ros.until(lambda: "Running" in camera.log)
    same_host = ("nsenter", "--target", camera.pid, "--net", "--mount")
    before = listen(ros, same_host, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    ros.until(lambda: "a frame" in before.log, "a frame")
    subprocess.run([*two_hosts[0], "ip", "address", "add", "198.51.100.77/24", "dev", "wire"], check=True)
    after = listen(ros, same_host, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    ros.until(lambda: "a frame" in after.log, "a frame after the change")


def test_a_host_with_no_loopback_is_refused_since_it_would_listen_everywhere(two_hosts, ros):
    subprocess.run([*two_hosts[0], "ip", "link", "set", "lo", "down"], check=True)
    camera = ros.run(*two_hosts[0], *RUN, *CAMERA)
    assert (camera.wait(90), "loopback" in camera.log) == (1, True)


def test_the_nodes_find_each_other_among_a_hundred_other_programs(ros):
    first_port = 7410 + 250 * int(os.environ["ROS_DOMAIN_ID"])  # each program takes the next free two (RTPS 9.6.1)
    with contextlib.ExitStack() as taken:
        for port in range(first_port, first_port + 2 * 105):
            with contextlib.suppress(OSError):
                taken.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
        poses = ros.collect(topics.HEAD_POSE)
        ros.spawn("camera", source=sample.VIDEO, loop=True)
        tracker = ros.spawn("head_tracker")
        ros.until(lambda: poses, "a pose", timeout_s=40)
        ports = [each.laddr.port for each in psutil.Process(tracker.pid).net_connections("udp")]
        assert any(first_port + 200 < port < first_port + 240 for port in ports)
