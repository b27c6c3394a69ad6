"""Runs one node's callbacks on a thread of its own."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

_FOREVER = -1
_DRAINING_TURNS = 5  # as many messages as a stream's subscription holds


class NodeThread(SingleThreadedExecutor):
    """Takes messages and timers straight from a wait set that it keeps, and leaves services to rclpy's executor.

    That executor builds two wait sets and a task for each message, which takes an eighth more CPU time in all.
    rclpy's EventsExecutor is cheap too, but its queue grows without bound when a node is slow.
    """

    def __init__(self, node: Node, on_failure: Callable[[Exception], None]) -> None:
        super().__init__(context=node.context)
        self.add_node(node)
        self._node, self._on_failure, self._stopping = node, on_failure, False
        self._entities: tuple[list, ...] = ()
        self._handles = ExitStack()  # keeps what the wait set refers to from being freed
        self._thread = threading.Thread(target=self._run, name=node.get_name())
        self._thread.start()

    def stop(self) -> None:
        """Handle the messages that have already come, and end."""
        self._stopping = True
        self.wake()
        self._thread.join()
        self.shutdown()

    def _run(self) -> None:
        try:
            with self._handles:
                while not self._stopping:
                    self._turn(_FOREVER)
                for _ in range(_DRAINING_TURNS):
                    self._turn(0)
        except Exception as error:
            self._on_failure(error)

    def _turn(self, timeout_ns: int) -> None:
        wait_set = self._filled_wait_set()
        wait_set.wait(timeout_ns)
        subscriptions, timers, *_ = self._entities
        ready = wait_set.get_ready_entities("subscription")
        for subscription in subscriptions:
            if subscription.handle.pointer in ready and (
                taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)
            ):
                wants_info = subscription._callback_type is Subscription.CallbackType.WithMessageInfo
                subscription.callback(*taken[: 1 + wants_info])
        ready = wait_set.get_ready_entities("timer")
        for timer in timers:
            if timer.handle.pointer in ready and timer.handle.is_timer_ready():
                timer.handle.call_timer()
                timer.callback()
        if any(wait_set.get_ready_entities(kind) for kind in ("service", "client", "guard_condition")):
            for _ in range(2):  # the first may only finish going through an earlier wait
                self.spin_once(0)

    def _filled_wait_set(self) -> Any:
        node = self._node
        entities: tuple[list, ...] = (
            list(node.subscriptions),
            list(node.timers),
            list(node.clients),
            list(node.services),
        )
        subscriptions, timers, clients, services = entities
        if entities != self._entities:
            self._entities = entities
            self._handles.close()
            for entity in (self._guard, *subscriptions, *timers, *clients, *services):
                self._handles.enter_context(entity.handle)
            sizes = len(subscriptions), 1, len(timers), len(clients), len(services), 0
            self._wait_set = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._guard.handle)
        adders = wait_set.add_subscription, wait_set.add_timer, wait_set.add_client, wait_set.add_service
        for add, of_one_kind in zip(adders, entities, strict=True):
            for entity in of_one_kind:
                add(entity.handle)
        return wait_set
