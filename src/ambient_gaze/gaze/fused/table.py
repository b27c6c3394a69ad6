"""Named columns of equal length. A table is never changed in place, so a background fit can hold on to one."""

from collections.abc import Iterator, Sequence

import numpy as np

from ambient_gaze.arrays import Array

Row = dict[str, Array]
Table = dict[str, Array]


def stack(each: Sequence[Row]) -> Table:
    return {name: np.array([row[name] for row in each]) for name in each[0]}


def rows(table: Table) -> Iterator[Row]:
    return (dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True))


def join(first: Table, second: Table) -> Table:
    return {name: np.concatenate([first[name], second[name]]) for name in second} if first else second


def select(table: Table, which: Array) -> Table:
    return {name: column[which] for name, column in table.items()}
