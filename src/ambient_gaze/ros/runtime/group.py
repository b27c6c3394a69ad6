"""Nodes that share a process, and the `main` of every node's executable."""

import argparse
import ctypes
import gc
import logging
import os
import platform
import signal
import sys
import threading
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

import cv2
import rclpy
from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from threadpoolctl import threadpool_limits

from ambient_gaze.bringup.environment import MISCONFIGURED, Network, NetworkSettings, ros_environment
from ambient_gaze.errors import AmbientGazeError, InputError
from ambient_gaze.ros.runtime.base import DRAWING_PERIOD_S, STOPPING_PERIOD_S, StageNode
from ambient_gaze.ros.runtime.executor import NodeThread
from ambient_gaze.ros.runtime.shared_memory import remove_abandoned_segments
from ambient_gaze.ros.wire.topics import EYES, SALIENCY

NodeT = TypeVar("NodeT", bound=StageNode)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


class NodeGroup:
    """A context manager: `add` nodes, `start` their callbacks on threads, then `wait` on the main one.

    Ctrl-C sets `stopped`. Leaving the context finishes every node, and raises what a callback raised.
    """

    def __init__(
        self,
        network: Network = "localhost",
        namespace: str = "",
        ros_arguments: Sequence[str] = (),
        sends_frames: bool = True,
    ) -> None:
        os.environ.update(ros_environment(network, rclpy.get_rmw_implementation_identifier(), sends_frames))
        remove_abandoned_segments()
        threadpool_limits(1)
        cv2.setNumThreads(1)
        _reuse_frame_memory()
        self.stopped = threading.Event()
        self.signalled = 0
        self.nodes: list[StageNode] = []
        self.context = Context()
        try:
            rclpy.init(args=list(ros_arguments), context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS refuses its arguments or environment: {str(error).partition(', at /')[0]}") from None
        self._namespace = namespace
        self._threads: dict[StageNode, NodeThread] = {}
        self._failure: BaseException | None = None

    def __enter__(self) -> "NodeGroup":
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            numbers.append(signal.SIGHUP)
        self._handlers = {number: signal.signal(number, self._on_signal) for number in numbers}
        return self

    def add(self, node_class: type[NodeT], **parameters: Any) -> NodeT:
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        node = node_class(
            stopped=self.stopped, context=self.context, namespace=self._namespace, parameter_overrides=overrides
        )
        self.nodes.append(node)
        return node

    def node(self, node_class: type[NodeT]) -> NodeT:
        return next(node for node in self.nodes if isinstance(node, node_class))

    def start(self) -> None:
        """Each node gets a thread, so that a slow one drops its own messages and holds up no other."""
        sys.setswitchinterval(0.0005)  # how long a background fit can hold up a frame after each OpenCV call
        gc.freeze()  # or each full collection, and the exit, would go through every library's objects
        for node in self.nodes:
            self._threads[node] = NodeThread(node, self._fail)

    def wait(self) -> None:
        """Serve the nodes' windows until Ctrl-C, or until a node sets `stopped`."""
        windows = [node for node in self.nodes if node.has_window]
        while not self.stopped.wait(DRAWING_PERIOD_S if windows else STOPPING_PERIOD_S):
            for node in windows:
                node.draw()

    def __exit__(self, *_: object) -> None:
        self.stopped.set()
        for node in self.nodes:  # in order, so that the last messages of each reach those after it
            if node in self._threads:
                self._threads[node].stop()
            try:
                node.finish_once()
            except Exception as error:  # the other nodes may still have something to save
                self._fail(error)
        for node in self.nodes:
            node.destroy_node()
        self.context.shutdown()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._failure:
            raise self._failure

    def _on_signal(self, number: int, _: object) -> None:
        self.signalled = number
        # A handler may interrupt the main thread while it holds the event's lock, so it must not take that lock.
        threading.Thread(target=self.stopped.set).start()

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self.stopped.set()


def run_node(node_class: type[StageNode]) -> None:
    """Run one node as a process of its own."""
    parser = argparse.ArgumentParser(
        node_class.name, description=node_class.__doc__, epilog="Parameters follow as: --ros-args -p NAME:=VALUE"
    )
    network = NetworkSettings.model_fields["network"]
    parser.add_argument("--network", choices=get_args(Network), default=network.default, help=network.description)
    ros_from = sys.argv.index("--ros-args") if "--ros-args" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:ros_from])
    sends_frames = any(topic.type is Image and topic not in (EYES, SALIENCY) for topic in node_class.outputs)
    try:
        with NodeGroup(options.network, "", sys.argv[ros_from:], sends_frames) as group:
            _log_through(group.add(node_class))
            group.start()
            group.wait()
    except AmbientGazeError as error:
        parser.exit(MISCONFIGURED, f"{node_class.name}: {error}\n")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # launch passes Ctrl-C on a second time
    sys.exit(0 if group.signalled in (0, signal.SIGINT) else 128 + group.signalled)


def _reuse_frame_memory() -> None:
    """glibc hands each freed frame back to the kernel, and then pays a page fault for every 4 KiB of the next."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # or every thread would keep spare frames of its own


def _log_through(node: StageNode) -> None:
    """The stages' warnings become the node's, so that they reach /rosout."""

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            node.warn(record.getMessage(), key=str(record.msg))

    logging.getLogger("ambient_gaze").addHandler(Forward())
