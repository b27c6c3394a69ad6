"""Named columns of equal length. A table is never changed in place, so a background fit can hold on to one."""

from collections.abc import Sequence

import numpy as np

from ambient_gaze.arrays import Array

Row = dict[str, Array]
Table = dict[str, Array]


def stack(rows: Sequence[Row]) -> Table:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def join(first: Table, second: Table) -> Table:
    return {name: np.concatenate([first[name], second[name]]) for name in second} if first else second


def select(table: Table, which: Array) -> Table:
    return {name: column[which] for name, column in table.items()}
