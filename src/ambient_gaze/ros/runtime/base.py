"""What every node shares: parameters from its settings, declared topics, and diagnostics."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from threading import Event
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.logging import LoggingSeverity
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from std_srvs.srv import Trigger

from ambient_gaze.errors import AmbientGazeError, InputError
from ambient_gaze.ros.runtime.parameters import declare_settings
from ambient_gaze.ros.runtime.shared_memory import make_segments_private
from ambient_gaze.ros.wire.topics import DIAGNOSTICS, Topic
from ambient_gaze.settings import Settings

PATIENCE = 3  # reports, a second apart, that find a needed topic silent before that is a problem
REPEAT_S = 15.0  # between two logs of the same warning
DRAWING_PERIOD_S, STOPPING_PERIOD_S = 0.005, 0.1  # between calls of `draw`, and between checks of `stopped`


class StageNode(Node):
    """A subclass states its name, settings and topics, from which its entry on the reference page is made."""

    name: ClassVar[str]
    settings_class: ClassVar[type[Settings]] = Settings
    inputs: ClassVar[tuple[Topic, ...]] = ()
    outputs: ClassVar[tuple[Topic, ...]] = ()
    triggers: ClassVar[Mapping[str, str]] = {}  # the meaning of each service, by its name
    has_window = False

    def __init__(self, stopped: Event | None = None, **options: Any) -> None:
        """A NodeGroup gives `stopped`. With none, the node looks after itself, as it must under `rclpy.spin`."""
        super().__init__(self.name, automatically_declare_parameters_from_overrides=True, **options)
        make_segments_private()
        self.settings: Any = declare_settings(self, self.settings_class)
        self.stopped = stopped or Event()  # setting it ends this node, and the others of its group
        self.problems: dict[str, str] = {}  # what is wrong now, by any key: shown in /diagnostics and logged
        self.counts: Counter[str] = Counter()  # totals for /diagnostics
        self._outlets = {topic: self._advertise(topic) for topic in self.outputs}
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._traffic: Counter[str] = Counter()
        self._needed: dict[str, str] = {}
        self._silences: Counter[str] = Counter()
        self._warned_s: dict[str, float] = {}
        self._reported_s = time.monotonic()
        self._is_in_a_group = stopped is not None
        self._has_finished = self._is_destroyed = self._is_cut_off = False
        self._starter = self.every(0.001, self._start)

    def publish(self, topic: Topic, message: Any) -> None:
        if not self._is_cut_off:
            self._outlets[topic].publish(message)
            self._traffic[topic.name] += 1

    def has_subscribers(self, topic: Topic) -> bool:
        """Whether anyone subscribes to this output, so that it is worth computing."""
        return not self._is_cut_off and self._outlets[topic].get_subscription_count() > 0

    def subscribe(
        self, topic: Topic, callback: Callable[[Any], None], check: str = "", qos: QoSProfile | None = None
    ) -> Subscription:
        """A message that raises InputError is dropped and counted. With `check`, silence is reported."""
        if check:
            self.expect(topic, check)
        return self.listen(topic.type, topic.name, lambda each: self.deliver(topic, callback, each), qos or topic.qos)

    def listen(
        self, message_type: type, name: str, callback: Callable[..., None], qos: QoSProfile, raw: bool = False
    ) -> Subscription:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(message_type, name, callback, qos, event_callbacks=quiet, raw=raw)

    def expect(self, topic: Topic, check: str) -> None:
        """Whenever this topic is silent, say so, and tell the user what to `check`."""
        self._needed[topic.name] = check

    def deliver(self, topic: Topic, callback: Callable[..., None], *arguments: Any) -> None:
        self._traffic[topic.name] += 1
        try:
            callback(*arguments)
        except InputError as error:
            self.counts["messages refused"] += 1
            self.warn(f"dropped a message on {self.resolve_topic_name(topic.name)}: {error}", key=topic.name)

    def every(self, period_s: float, callback: Callable[[], None]) -> Timer:
        """A timer that goes on when simulated time pauses or jumps."""
        return self.create_timer(period_s, callback, clock=self._steady_clock)

    def serve(self, name: str, action: Callable[[], str]) -> None:
        """Offer one of `triggers`. What the action returns, or the error that it raises, is the answer."""

        def answer(*_: object) -> Trigger.Response:
            try:
                return Trigger.Response(success=True, message=action())
            except AmbientGazeError as error:
                return Trigger.Response(success=False, message=str(error))

        self.create_service(Trigger, name, answer)

    def now_ns(self) -> int:
        return self.get_clock().now().nanoseconds

    def warn(self, text: str, key: str = "") -> None:
        """Log a warning, unless one with this key or text was logged a moment ago."""
        if time.monotonic() - self._warned_s.get(key or text, -REPEAT_S) >= REPEAT_S:
            self._warned_s[key or text] = time.monotonic()
            # The logger's own methods search every module for their caller, which stalls a node for a whole frame.
            log = rclpy_implementation.rclpy_logging_rcutils_log
            log(LoggingSeverity.WARN, self.get_logger().name, text, "warn", __file__, 0)

    def set_problem(self, key: str, text: str) -> None:
        """Say what is wrong now; with no text, that it is so no longer."""
        if text:
            self.problems[key] = text
        else:
            self.problems.pop(key, None)

    def review(self) -> None:
        """Called before each report, to bring `problems` up to date."""

    def figures(self) -> Mapping[str, Any]:
        """A node's own values for /diagnostics."""
        return {}

    def draw(self) -> None:
        """With `has_window`: called over and over on the main thread. In a group, callbacks run on another."""

    def finish(self) -> None:
        """Called once at the end, after the last callback: stop threads, close files, save."""

    def finish_once(self) -> None:
        if not self._has_finished:
            self._has_finished = True
            self._is_cut_off = not self.context.ok()  # rclpy shuts it down on Ctrl-C, and there may be things to save
            self.finish()

    def destroy_node(self) -> None:
        if self._is_destroyed:
            return
        self._is_destroyed = True
        try:
            self.finish_once()
        finally:
            super().destroy_node()

    def are_ready(self, names: list[str]) -> bool:
        """Whether these nodes of the same namespace are running."""
        reporting = self.get_publishers_info_by_topic(self.resolve_topic_name(DIAGNOSTICS.name))
        return set(names) <= {each.node_name for each in reporting if each.node_namespace == self.get_namespace()}

    def _start(self) -> None:
        """Once callbacks run. Other nodes take a publisher of /diagnostics as the sign that this one is ready."""
        self.destroy_timer(self._starter)
        self._diagnostics = self._advertise(DIAGNOSTICS)
        self.every(1.0, self._report)
        self._reported_s = time.monotonic()
        if not self._is_in_a_group:
            self.every(DRAWING_PERIOD_S if self.has_window else STOPPING_PERIOD_S, self._look_after_itself)

    def _look_after_itself(self) -> None:
        """What a group's main thread does. The executor may have other nodes, so it is left running."""
        if self.stopped.is_set():
            self.destroy_node()
        elif self.has_window:
            self.draw()

    def _advertise(self, topic: Topic) -> Any:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)  # each event handler slows every wait
        return self.create_publisher(topic.type, topic.name, topic.qos, event_callbacks=quiet)

    def _report(self) -> None:
        now_s = time.monotonic()
        traffic, self._traffic = self._traffic.copy(), Counter()
        for name, check in self._needed.items():
            self._silences[name] = 0 if traffic[name] else self._silences[name] + 1
            is_silent = self._silences[name] >= PATIENCE
            self.set_problem(name, f"waiting for {self.resolve_topic_name(name)}: {check}" if is_silent else "")
        self.review()
        problems = dict(self.problems)
        for key, text in problems.items():
            self.warn(text, key)
        rates = {f"{name} (Hz)": f"{count / (now_s - self._reported_s):.1f}" for name, count in traffic.items()}
        self._reported_s = now_s
        values = {**rates, **self.counts, **self.figures()}
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=f"ambient_gaze: {self.get_fully_qualified_name()}",
            message="; ".join(problems.values()) or "ok",
            hardware_id=self.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
