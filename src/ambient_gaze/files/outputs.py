"""Output files that appear whole or not at all, and never take the place of an input or of another kind of file."""

import math
import mimetypes
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

from ambient_gaze.errors import InputError
from ambient_gaze.files.paths import is_recorded
from ambient_gaze.safe_files import replacing


def refuse_overwriting(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """An input may be a folder, whose images or bag files count too."""
    target = Path(output).expanduser().resolve()
    for source in (Path(path).expanduser().resolve() for path in inputs if path):
        both_exist = target.exists() and source.exists()
        if target == source or (both_exist and target.samefile(source)):
            raise InputError(f"{output} is also an input; choose another name for the output")
        if source == target.parent and is_recorded(target):
            raise InputError(f"{output} is part of the input {source}; choose another name for the output")


def refuse_replacing_other_than(table: str | Path, header_start: str) -> None:
    """An earlier table of the same kind may be replaced, and no other file."""
    path = Path(table).expanduser()
    if path.is_file() and not _is_stream(path):
        with path.open("rb") as file:
            start = file.read(len(header_start))
        if start not in (b"", header_start.encode()):
            raise InputError(f"{table} exists and is not such a table; choose another name, or remove it first")
    if (mimetypes.guess_type(path.name)[0] or "").startswith(("video/", "image/")):
        raise InputError(f"{table} is no name for a table: end it with .csv")


@contextmanager
def whole_file(path: str | Path, private: bool = False) -> Iterator[TextIO]:
    """Text that takes the place of `path` only if the block ends well. Until then it has no name, even if killed."""
    given = Path(path).expanduser()
    if given.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    as_text: dict[str, Any] = {"encoding": "utf-8", "errors": "replace", "newline": ""}
    with ExitStack() as files:
        try:
            if is_stream := _is_stream(given):
                text = files.enter_context(given.open("a", **as_text))
            else:
                given.resolve().parent.mkdir(parents=True, exist_ok=True)
                text = files.enter_context(tempfile.TemporaryFile("w+", dir=given.resolve().parent, **as_text))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        yield cast(TextIO, text)
        if not is_stream:
            text.seek(0)
            with replacing(given.resolve(), private) as file:
                shutil.copyfileobj(cast(TextIO, text).buffer, file)


def _is_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, and neither should a file that the shell has opened as the output."""
    return (path.exists() and not path.is_file()) or str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/"))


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
