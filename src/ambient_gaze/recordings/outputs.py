"""Output files that appear whole or not at all, and never take the place of an input."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ambient_gaze.errors import InputError
from ambient_gaze.recordings.paths import is_recorded


def refuse_overwriting(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """An input may be a folder, whose images or bag files count too."""
    target = Path(output).expanduser().resolve()
    for source in (Path(path).expanduser().resolve() for path in inputs if path):
        both_exist = target.exists() and source.exists()
        if target == source or (both_exist and target.samefile(source)):
            raise InputError(f"{output} is also an input; choose another name for the output")
        if source == target.parent and is_recorded(target):
            raise InputError(f"{output} is part of the input {source}; choose another name for the output")


@contextmanager
def whole_file(path: str | Path) -> Iterator[TextIO]:
    """Write beside `path`, and put the file in its place only if the block ends well."""
    given = Path(path).expanduser()
    if given.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    is_stream = given.exists() and not given.is_file()  # a pipe or a device cannot be replaced
    target = given if is_stream else given.resolve()
    draft = target if is_stream else target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("w", encoding="utf-8", errors="replace", newline="")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        if not is_stream:
            draft.replace(target)
    finally:
        if not is_stream:
            draft.unlink(missing_ok=True)


def text_cell(text: str) -> str:
    """A CSV cell that a spreadsheet takes as text and never as a formula, whichever separator it expects."""
    text = re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+@-])", r"\1'", text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def csv_line(cells: Iterable[Any]) -> str:
    return ",".join(map(_cell, cells)) + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return text_cell(value)
    return "" if value is None or not math.isfinite(value) else f"{round(value, 6) + 0:.12g}"
