"""Fast DDS keeps the latest messages, frames among them, in files that anyone may read and that outlive a kill."""

import contextlib
import fcntl
import os
import stat
from pathlib import Path

from ambient_gaze.safe_files import PRIVATE_FILE

_FOLDER = Path("/dev/shm")
_LOCK_SUFFIX = "_el"  # a segment's process holds a lock on the file of this name beside it


def make_segments_private() -> None:
    """Call it once this process has a node, and before it sends anything. Fast DDS does not heed the umask."""
    open_files = {Path(os.path.realpath(descriptor)) for descriptor in Path("/proc/self/fd").iterdir()}
    for segment, lock in _segments():
        if lock in open_files:
            segment.chmod(PRIVATE_FILE)


def remove_abandoned_segments() -> None:
    """Those of our own nodes that were killed. Other programs leave theirs readable, which tells them apart."""
    for segment, lock in _segments():
        with contextlib.suppress(OSError):  # its process lives, or it has just been removed
            status = segment.stat()
            if status.st_uid == os.getuid() and stat.S_IMODE(status.st_mode) == PRIVATE_FILE:
                with lock.open() as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    segment.unlink()
                    lock.unlink()


def _segments() -> list[tuple[Path, Path]]:
    """Each file of messages, with its lock. The ports' files hold no content."""
    locks = [lock for prefix in ("fastrtps", "fastdds") for lock in _FOLDER.glob(f"{prefix}_*{_LOCK_SUFFIX}")]
    return [(lock.with_name(lock.name.removesuffix(_LOCK_SUFFIX)), lock) for lock in locks if "port" not in lock.name]
