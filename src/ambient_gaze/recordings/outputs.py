"""Output files that appear whole or not at all, and never take the place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ambient_gaze.errors import InputError


def refuse_overwriting(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """An input may be a folder, in which case everything in it counts."""
    target = Path(output).expanduser().resolve()
    for source in (Path(path).expanduser().resolve() for path in inputs if path):
        both_exist = target.exists() and source.exists()
        if target == source or (both_exist and target.samefile(source)):
            raise InputError(f"{output} is also an input; choose another name for the output")
        if both_exist and source in target.parents and target.suffix.lower() != ".csv":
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
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
