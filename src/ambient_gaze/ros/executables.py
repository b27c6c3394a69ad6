"""The nodes' entry points: the attribute `camera` runs the camera node, and so on."""

import os
import signal
from collections.abc import Callable
from functools import partial
from importlib import import_module


def __getattr__(name: str) -> Callable[[], None]:
    if name.startswith("_"):
        raise AttributeError(name)
    return partial(_run, name)


def _run(name: str) -> None:
    """What must come before the slow imports: Ctrl-C with no traceback, and the size of NumPy's thread pool."""
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))
    os.environ.update(import_module("ambient_gaze.bringup.environment").ONE_THREAD)
    import_module(f"ambient_gaze.ros.nodes.{name}").main()
