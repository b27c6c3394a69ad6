"""What the nodes that play a file or a bag share: a thread, the wait for the other nodes, and keeping time."""

import threading
import time
from collections.abc import Callable

from builtin_interfaces.msg import Time

from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.wire.topics import GAZE_STATE, NO_FACE

PROGRESS_TOPICS = (GAZE_STATE, NO_FACE)  # each frame ends on one of these
_MOST_UNDER_WAY = 4  # fewer than a subscription holds
_LOST_S = 3.0  # a frame that takes longer will not come through
_SETTLING_S = 0.15  # for publishers and subscribers that have just found each other
_DRAINING_S = 0.5  # for the last frame to pass through the other nodes
_MOST_BEHIND_S = 0.1  # catching up on more would be a burst that the others drop


class Pacer:
    """Runs `play` on a thread, from when the node's callbacks start. The node has PlaybackSettings."""

    def __init__(self, node: StageNode, play: Callable[[], None], paced: bool = True) -> None:
        self.paused = False
        self._node, self._play = node, play
        self._ending = threading.Event()
        self._origin_s: float | None = None
        self._failure: Exception | None = None
        self._under_way: list[Time] = []
        self._progress = threading.Condition()
        if paced and node.settings.every_frame:
            node.subscribe(GAZE_STATE, lambda message: self._arrived(message.header.stamp))
            node.subscribe(NO_FACE, lambda header: self._arrived(header.stamp))
        self._thread = threading.Thread(target=self._run, daemon=True)  # a camera's driver may block for seconds
        self._starter = node.every(0.01, self._start)

    def sleep(self, duration_s: float) -> bool:
        """Whether to go on."""
        return not self._ending.wait(duration_s)

    def await_nodes(self) -> None:
        names, since_s = self._node.settings.wait_for_nodes.split(), time.monotonic()
        while names and not self._node.are_ready(names) and self.sleep(0.02):
            if time.monotonic() - since_s > 10:
                missing = ", ".join(name for name in names if not self._node.are_ready([name]))
                self._node.problems["nodes"] = f"not playing until these nodes are up: {missing}"
        self._node.problems.pop("nodes", None)
        self.sleep(_SETTLING_S)

    def rewind(self, gap_s: float = 0.0) -> None:
        """The next moment awaited is the first."""
        self._await_last_frames()
        self.sleep(gap_s / self._node.settings.rate)
        self._origin_s = None

    def await_moment(self, time_s: float) -> float | None:
        """Sleep until this time in the recording is due. Returns how late it is, or None when it is time to end."""
        while self.paused and self.sleep(0.02):
            self._origin_s = None
        offset_s = time_s / self._node.settings.rate
        if self._origin_s is None or time.monotonic() - self._origin_s - offset_s > _MOST_BEHIND_S:
            self._origin_s = time.monotonic() - offset_s
        due_s = self._origin_s + offset_s
        return time.monotonic() - due_s if self.sleep(due_s - time.monotonic()) else None

    def sending(self, stamp: Time) -> None:
        """Call before each frame goes out. With `every_frame`, it waits while too many are under way."""
        if self._node.settings.every_frame and self._node.count_publishers(
            self._node.resolve_topic_name(GAZE_STATE.name)
        ):
            with self._progress:
                if not self._progress.wait_for(lambda: len(self._under_way) < _MOST_UNDER_WAY, _LOST_S):
                    self._under_way.clear()
                self._under_way.append(stamp)

    def finish(self) -> None:
        """Raises what the thread raised."""
        self._ending.set()
        with self._progress:
            self._under_way.clear()
            self._progress.notify()
        if self._thread.is_alive():
            self._thread.join(1.0)
        if self._failure:
            raise self._failure

    def _arrived(self, stamp: Time) -> None:
        with self._progress:
            if stamp in self._under_way:
                del self._under_way[: self._under_way.index(stamp) + 1]
                self._progress.notify()

    def _await_last_frames(self) -> None:
        with self._progress:
            self._progress.wait_for(lambda: not self._under_way, _LOST_S)

    def _start(self) -> None:
        self._node.destroy_timer(self._starter)
        self._thread.start()

    def _run(self) -> None:
        try:
            self._play()
            self._await_last_frames()
            self.sleep(_DRAINING_S)
        except Exception as error:
            if self._node.context.ok():  # or else ROS was shut down under the thread, as on Ctrl-C in `rclpy.spin`
                self._failure = error
        self._node.stopped.set()
