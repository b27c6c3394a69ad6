"""Real rclpy for tests: nodes in this process or in their own, and a probe that talks to them."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from ambient_gaze.bringup.environment import PROFILE_VARIABLES
from ambient_gaze.ros.runtime.group import NodeGroup
from ambient_gaze.ros.wire.topics import DIAGNOSTICS

PATIENCE_S = 90  # only a failing test waits this long


def claim_domain(stack):
    """A domain id that no other test run on this machine holds, for as long as `stack` is open."""
    for domain in random.SystemRandom().sample(range(30, 100), 70):
        with contextlib.suppress(OSError):
            stack.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0ambient_gaze_test_domain_{domain}")
            return domain
    raise RuntimeError("no free ROS domain")


class Process(subprocess.Popen):
    """A child with its own process group, whose output goes to a file."""

    def __init__(self, command, log_path, **options):
        self._log_path = log_path
        with log_path.open("w") as log:
            super().__init__(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )

    @property
    def log(self):
        return self._log_path.read_text()

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        os.killpg(self.pid, signal.SIGINT)
        return self.wait(PATIENCE_S)

    def end(self):
        if self.poll() is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.interrupt()
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.wait()


class RosBench:
    """Callbacks run on the test's own thread, inside `until` and the methods that wait."""

    def __init__(self, folder):
        self._folder, self._publishers, self._processes = Path(folder), {}, []

    def __enter__(self):
        self._stack = contextlib.ExitStack()
        own = {"ROS_DOMAIN_ID": str(claim_domain(self._stack)), "ROS_HOME": str(self._folder / "ros_home")}
        self._stack.enter_context(mock.patch.dict(os.environ, own))
        self.group = self._stack.enter_context(NodeGroup())
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Ctrl-C should still end the tests
        self.probe = Node("probe", context=self.group.context, start_parameter_services=False)
        self._stack.callback(self.probe.destroy_node)
        for variable in PROFILE_VARIABLES:  # it has been read; children choose their own
            del os.environ[variable]
        self.executor = SingleThreadedExecutor(context=self.group.context)
        self._stack.callback(self.executor.shutdown)
        self.executor.add_node(self.probe)
        return self

    def __exit__(self, *_):
        self._stack.close()

    def add(self, node_class, **parameters):
        """Start a node in this process."""
        node = self.group.add(node_class, **parameters)
        self.executor.add_node(node)
        return node

    def spawn(self, name, *ros_arguments, **parameters):
        """Start the executable of a node, as `ros2 run` would."""
        values = [part for key, value in parameters.items() for part in ("-p", f"{key}:={value}")]
        script = f"from ambient_gaze.ros.executables import {name}; {name}()"
        return self.run(sys.executable, "-c", script, "--ros-args", *ros_arguments, *values)

    def command(self, *arguments):
        """Start `ambient-gaze` with these arguments."""
        return self.run(sys.executable, "-m", "ambient_gaze.cli.main", *arguments)

    def run(self, *command, **options):
        process = Process(command, self._folder / f"process-{len(self._processes)}.log", **options)
        self._processes.append(process)
        self._stack.callback(lambda: print(f"--- {command}\n{process.log}"))  # pytest shows it on a failure
        self._stack.callback(process.end)
        return process

    def collect(self, topic, namespace=""):
        """A list that fills with the topic's messages."""
        received, qos = [], QoSProfile(depth=1000, reliability=topic.qos.reliability, durability=topic.qos.durability)
        self.probe.create_subscription(topic.type, _within(namespace, topic.name), received.append, qos)
        return received

    def publisher(self, topic, subscribers=1, qos=None, namespace=""):
        """The probe's publisher on a topic, once this many subscribers hear it."""
        name = _within(namespace, topic.name)
        if name not in self._publishers:
            self._publishers[name] = self.probe.create_publisher(topic.type, name, qos or topic.qos)
        publisher = self._publishers[name]
        self.until(lambda: publisher.get_subscription_count() >= subscribers, f"a subscriber to {name}")
        return publisher

    def publish(self, topic, message):
        self.publisher(topic).publish(message)

    def call(self, service):
        """Call a Trigger service and return its response."""
        client = self.probe.create_client(Trigger, service)
        self.until(client.service_is_ready, f"the service {service}")
        future = client.call_async(Trigger.Request())
        self.until(future.done, f"an answer from {service}")
        return future.result()

    def status(self, node_name, condition=lambda status: True):
        """The next DiagnosticStatus of this node that meets the condition."""
        reports = self.collect(DIAGNOSTICS)

        def found():
            statuses = (status for report in reports for status in report.status)
            return next((each for each in statuses if each.name.endswith(f"/{node_name}") and condition(each)), None)

        return self.until(found, f"diagnostics from {node_name}")

    def until(self, condition, what="the condition", timeout_s=PATIENCE_S):
        """Run callbacks until `condition()` is true, and return its value."""
        deadline_s = time.monotonic() + timeout_s
        while not (value := condition()):
            assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
            assert not any(each.poll() == 1 and "Traceback" in each.log for each in self._processes), "a node crashed"
            self.executor.spin_once(0.02)
        return value

    def spin(self, duration_s):
        end_s = time.monotonic() + duration_s
        self.until(lambda: time.monotonic() > end_s, timeout_s=duration_s + PATIENCE_S)


def _within(namespace, name):
    return f"{namespace}/{name}" if namespace else name
