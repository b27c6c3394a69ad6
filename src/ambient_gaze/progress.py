"""A progress bar, shown only on a terminal."""

import logging
import sys
from collections.abc import Generator, Iterable
from typing import TypeVar

ItemT = TypeVar("ItemT")


def progress(items: Iterable[ItemT], total: int | None, unit: str) -> Generator[ItemT, None, None]:
    if not sys.stderr.isatty():
        yield from items
        return
    from tqdm.contrib.logging import tqdm_logging_redirect

    with tqdm_logging_redirect(
        items, total=total, unit=unit, leave=False, loggers=[logging.getLogger("ambient_gaze")]
    ) as bar:
        yield from bar
