"""Joins messages that belong to the same camera frame."""

from collections.abc import Callable
from typing import Any

from ambient_gaze.ros.wire.messages import stamp_of


class StampJoin:
    """Calls back with one item from each input, once all have come with the same stamp, in whatever order.

    Items are forgotten by their age in the queue and not by their stamps, so time may jump back.
    """

    def __init__(self, inputs: int, callback: Callable[..., None], depth: int = 10) -> None:
        self._queues: list[dict[int, Any]] = [{} for _ in range(inputs)]
        self._callback, self._depth = callback, depth

    def add(self, index: int, stamp_ns: int, item: Any) -> None:
        queue = self._queues[index]
        queue.pop(stamp_ns, None)
        queue[stamp_ns] = item
        if len(queue) > self._depth:
            del queue[next(iter(queue))]
        if all(stamp_ns in each for each in self._queues):
            self._callback(*[_take(each, stamp_ns) for each in self._queues])

    def input(self, index: int) -> Callable[[Any], None]:
        """The subscription callback for stamped messages of one input."""
        return lambda message: self.add(index, stamp_of(message), message)


def _take(queue: dict[int, Any], stamp_ns: int) -> Any:
    """The item with this stamp. Those that came before it have missed their partners."""
    while (oldest := next(iter(queue))) != stamp_ns:
        del queue[oldest]
    return queue.pop(stamp_ns)
