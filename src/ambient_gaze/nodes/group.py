"""Nodes that share a process, and the `main` of every node's executable."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import Any, TypeVar

import cv2
import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

from ambient_gaze.errors import AmbientGazeError
from ambient_gaze.nodes.base import StageNode
from ambient_gaze.nodes.environment import Network, NetworkSettings, ros_environment

NodeT = TypeVar("NodeT", bound=StageNode)
MISCONFIGURED = 2  # the exit status of a node that restarting would not help
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class NodeGroup:
    """A context manager: `add` nodes, `start` their callbacks on a thread, then `wait` on the main one.

    Ctrl-C sets `stopped`. Leaving the context finishes every node, and raises what a callback raised.
    """

    def __init__(self, network: Network = "localhost", namespace: str = "", ros_arguments: Sequence[str] = ()) -> None:
        os.environ.update(ros_environment(network))
        threadpool_limits(1)
        cv2.setNumThreads(1)
        self.stopped = threading.Event()
        self.nodes: list[StageNode] = []
        self.context = Context()
        rclpy.init(args=list(ros_arguments), context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self._namespace = namespace
        self.executor = SingleThreadedExecutor(context=self.context)
        self._thread = threading.Thread(target=self._spin, name="callbacks")
        self._failure: BaseException | None = None

    def __enter__(self) -> "NodeGroup":
        self._handlers = {number: signal.signal(number, self._on_signal) for number in _STOP_SIGNALS}
        return self

    def add(self, node_class: type[NodeT], **parameters: Any) -> NodeT:
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        node = node_class(
            stopped=self.stopped, context=self.context, namespace=self._namespace, parameter_overrides=overrides
        )
        self.nodes.append(node)
        node.announce()
        self.executor.add_node(node)
        return node

    def node(self, node_class: type[NodeT]) -> NodeT:
        return next(node for node in self.nodes if isinstance(node, node_class))

    def start(self) -> None:
        self._thread.start()

    def wait(self) -> None:
        """Serve the nodes' windows until Ctrl-C, or until a node sets `stopped`."""
        windows = [node for node in self.nodes if node.has_window]
        while not self.stopped.wait(0.005 if windows else 0.5):
            for node in windows:
                node.draw()

    def __exit__(self, *_: object) -> None:
        self.stopped.set()
        self.executor.wake()
        if self._thread.is_alive():
            self._thread.join()
        for node in self.nodes:
            try:
                node.finish()
            except Exception as error:  # the other nodes may still have something to save
                self._failure = self._failure or error
        self.executor.shutdown()
        for node in self.nodes:
            node.destroy_node()
        self.context.shutdown()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._failure:
            raise self._failure

    def _on_signal(self, *_: object) -> None:
        # A handler may interrupt the main thread while it holds the event's lock, so it must not take that lock.
        threading.Thread(target=self.stopped.set).start()

    def _spin(self) -> None:
        try:
            while not self.stopped.is_set():
                self.executor.spin_once()
        except Exception as error:
            self._failure = error
            self.stopped.set()


def run_node(node_class: type[StageNode]) -> None:
    """Run one node as a process of its own."""
    parser = argparse.ArgumentParser(
        node_class.name, description=node_class.__doc__, epilog="Parameters follow as: --ros-args -p NAME:=VALUE"
    )
    network = NetworkSettings.model_fields["network"]
    parser.add_argument("--network", choices=("localhost", "subnet"), default=network.default, help=network.description)
    ros_from = sys.argv.index("--ros-args") if "--ros-args" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:ros_from])
    try:
        with NodeGroup(options.network, ros_arguments=sys.argv[ros_from:]) as group:
            group.add(node_class)
            group.start()
            group.wait()
    except AmbientGazeError as error:
        parser.exit(MISCONFIGURED, f"{node_class.name}: {error}\n")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # launch passes Ctrl-C on a second time
