"""Replacing a file in one step, and keeping other programs from doing so meanwhile."""

import contextlib
import fcntl
import os
import stat
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
_USUAL_FILE = 0o666  # less the umask


def create(path: Path, mode: int) -> BinaryIO:
    """A new file that has this mode from its first moment."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")


def discard_draft(path: Path) -> None:
    """A draft always has the same name, so the next writer removes one that a killed program left."""
    _draft_of(path).unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """A draft that takes the place of `path` if the block ends well, with its owner and, unless private, its mode."""
    earlier = path.stat() if path.exists() else None
    discard_draft(path)
    try:
        with create(_draft_of(path), PRIVATE_FILE if private or earlier else _USUAL_FILE) as file:
            if earlier:
                with contextlib.suppress(OSError):  # only root may give a file away, and not every disk has owners
                    os.fchown(file.fileno(), -1, earlier.st_gid)
                    os.fchown(file.fileno(), earlier.st_uid, -1)
            if earlier and not private:
                os.fchmod(file.fileno(), stat.S_IMODE(earlier.st_mode))
            yield file
        _draft_of(path).replace(path)
    finally:
        discard_draft(path)


class WriteLock:
    """The sole right to write a file, until `release` or the end of the process. Raises BlockingIOError if it is taken.

    The lock is on an empty file beside it, since the file itself is replaced at each write.
    """

    def __init__(self, path: Path) -> None:
        lock_path = path.with_name(f".{path.name}.lock")
        while True:
            with contextlib.ExitStack() as closing:
                file = closing.enter_context(lock_path.open("ab"))
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(file.fileno()).st_nlink:  # or else its last holder removed it just after it was opened
                    closing.callback(lock_path.unlink, missing_ok=True)
                    self.release = weakref.finalize(self, closing.pop_all().close)
                    return


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")
