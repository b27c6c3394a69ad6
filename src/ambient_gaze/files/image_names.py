"""The order of a folder's images, and their times where a clock named them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median

from ambient_gaze.files.paths import natural_order

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
_NANOSECOND_DIGITS = 9
# Since 1970, for the years from 2001 on: seconds with a fraction, or whole milliseconds, microseconds or nanoseconds.
_CLOCK = re.compile(r"(?<!\d)([1-4]\d{9})(?:\.(\d+)|((?:\d{3}){1,3}))(?!\d)")
_SHORTEST_PERIOD_NS = 2_000_000  # large numbers that follow each other more closely are a count


def in_order(files: Sequence[Path]) -> list[Path]:
    """By the numbers in their names: 2 comes before 10, and 7.25 before 7.5."""
    if _dots_join_counts(files):
        return sorted(files, key=natural_order)
    return sorted(files, key=_decimal_order)


def clock_times_ns(files: Sequence[Path]) -> list[int] | None:
    """Of files that are in order; None unless every name has a time, each later than the one before."""
    counted, times_ns = _dots_join_counts(files), []
    for file in files:
        if not (found := _CLOCK.search(file.stem)):
            return None
        seconds, after_dot, joined = found.groups()
        if after_dot and counted:
            times_ns.append(int(seconds) * 10**9 + int(after_dot))
        else:
            times_ns.append(int(Decimal(f"{seconds}.{after_dot or joined}") * 10**9))
    periods_ns = [later - earlier for earlier, later in pairwise(times_ns)]
    return times_ns if periods_ns and min(periods_ns) > 0 and median(periods_ns) >= _SHORTEST_PERIOD_NS else None


def _dots_join_counts(files: Sequence[Path]) -> bool:
    """As in take 1, frame 10, or a stamp's seconds and nanoseconds, which are written with no leading zeros.

    Fractions of varying length do have those, and have no trailing zeros.
    """
    tails = [tail for file in files for tail in re.findall(r"\d\.(\d+)", file.stem) if tail != "0"]
    lengths = set(map(len, tails))
    if len(lengths) < 2 or any(tail.startswith("0") for tail in tails):
        return False
    return max(lengths) == _NANOSECOND_DIGITS or any(tail.endswith("0") for tail in tails)


def _decimal_order(file: Path) -> list[Decimal | str]:
    return [Decimal(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(file.name.lower()))]
