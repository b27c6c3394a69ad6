"""CSV tables as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.limits import MAX_TABLE_BYTES, MAX_TABLE_LINE_LENGTH, MAX_TABLE_ROWS, LimitError, read_text

_HEADER_WITHIN_LINES = 50
_EMPTY = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "none", "-"))
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 is a little over one, or over a thousand
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{group} '’\xa0\u202f]\d{{3}})+([{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
TIME_COLUMNS = {
    "frame": "frame",
    "frame_index": "frame",
    "t": "t",
    "t_s": "t",
    "time": "t",
    "time_s": "t",
    "timestamp": "t",
}


class Table:
    """The columns that `names` maps to their standard names, below a header that has `frame` or `t`."""

    def __init__(self, path: str | Path, names: Mapping[str, str], text_columns: Collection[str] = ()) -> None:
        self.path = path
        lines = _read_lines(path)
        first, delimiter, header = self._find_header(lines, {**TIME_COLUMNS, **names})
        self.lines: list[int] = []
        self.cells: dict[str, list[str]] = {name: [] for name in header if name}
        if sum(map(bool, header)) > len(self.cells):
            raise InputError(f"{path}, line {first + 1}: a column is named twice")
        reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
        try:
            for row in reader:
                self._add(first + 1 + reader.line_num, [cell.strip() for cell in row], header)
        except csv.Error as error:
            raise InputError(f"{path}, line {first + 1 + reader.line_num}: {error}; check its quotes") from None
        self._decimal_mark = self._find_decimal_mark(delimiter, text_columns)

    def numbers(self, name: str) -> Array:
        """NaN for an empty cell, and for a column that is not there."""
        values = np.full(len(self.lines), np.nan)
        for row, cell in enumerate(self.cells.get(name, ())):
            if cell.lower() not in _EMPTY:
                try:
                    values[row] = self._number(cell)
                except ValueError:
                    raise self.fault(row, f"{name} is {cell[:40]!r}, which is not a number") from None
        return values

    def moments(self) -> tuple[Array, bool]:
        """Each row's frame number, or else its time in seconds, and whether they are frame numbers."""
        by_frame = any(self.cells.get("frame", ())) or "t" not in self.cells
        values = self.numbers("frame" if by_frame else "t")
        bad = ~np.isfinite(values) | (values < 0) | (by_frame & (values != np.round(values)))
        if bad.any():
            wanted = "frame must be a whole number from 0" if by_frame else "the time must be in seconds from 0"
            raise self.fault(int(bad.argmax()), wanted)
        return values, by_frame

    def fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _find_header(self, lines: list[str], names: Mapping[str, str]) -> tuple[int, str, list[str]]:
        """Title lines may come first, so the header is the line that names the most columns."""
        found = []
        for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
            for delimiter in ",;\t|":
                spelt = (re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in line.split(delimiter))
                header = [names.get(name, "") for name in spelt]
                if {"frame", "t"} & set(header):
                    found.append((index, delimiter, header))
        if not found:
            expected = ",".join(dict.fromkeys(name for name in names.values() if name not in TIME_COLUMNS))
            raise InputError(f"{self.path} has no header line with `frame` or `t`, as in frame,{expected}")
        return max(found, key=lambda candidate: sum(map(bool, candidate[2])))

    def _add(self, line: int, row: list[str], header: list[str]) -> None:
        if not any(row) or re.match("#(?![A-Z])", row[0]):  # a comment, but not a spreadsheet's #REF!
            return
        self.lines.append(line)
        if any(row[len(header) :]):
            raise self.fault(-1, "more cells than the header has; with decimal commas, separate cells by semicolons")
        for column, name in enumerate(header):
            if name:
                self.cells[name].append(row[column] if column < len(row) else "")

    def _find_decimal_mark(self, delimiter: str, text_columns: Collection[str]) -> str:
        doubtful = None
        for name in (name for name in self.cells if name not in text_columns):
            for row, cell in enumerate(self.cells[name]):
                if marks := re.findall("[.,]", cell):
                    if not _EITHER_WAY.fullmatch(cell):
                        return marks[-1]
                    if name != "frame" and (delimiter, marks[0]) in ((",", ","), (";", "."), ("\t", ",")):
                        doubtful = doubtful or (row, cell)
        if doubtful:
            raise self.fault(doubtful[0], f"{doubtful[1]} may be a fraction or thousands; write it without a separator")
        return "," if delimiter == ";" else "."

    def _number(self, cell: str) -> float:
        cell, mark = cell.replace("\N{MINUS SIGN}", "-"), self._decimal_mark
        if _GROUPED[mark].fullmatch(cell):
            cell = re.sub(rf"[^\d{mark}+-]", "", cell)
        return float(cell.replace(",", "."))


def _read_lines(path: str | Path) -> list[str]:
    """They are counted first, since each costs many times its length in memory."""
    text = read_text(path, MAX_TABLE_BYTES)
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_TABLE_ROWS + _HEADER_WITHIN_LINES:
        raise LimitError(f"{path} is over the limit of {MAX_TABLE_ROWS:,} rows; split the session")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if max(map(len, lines)) > MAX_TABLE_LINE_LENGTH:
        raise LimitError(f"{path} has a line over the limit of {MAX_TABLE_LINE_LENGTH:,} characters; is it a table?")
    return lines
