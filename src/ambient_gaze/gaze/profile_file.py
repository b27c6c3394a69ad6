"""One run's hold on a profile's file, such that it never writes over anyone's work."""

import logging
from itertools import count
from pathlib import Path

from ambient_gaze.errors import ProfileError
from ambient_gaze.gaze.profile import Profile, read_profile, write_profile
from ambient_gaze.safe_files import WriteLock, discard_draft


class ProfileFile:
    """What cannot go into the file without destroying something goes into a new one beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock: WriteLock | None = None
        self._known_version = _version_of(path)
        self._kept_because = ""

    def read(self) -> Profile | None:
        return read_profile(self.path) if self.path.exists() else None

    def claim(self) -> None:
        """Become its only writer, before anything is learned. Readers need not wait."""
        if self._lock:
            return
        target = self.path.resolve()
        try:
            lock = WriteLock(target)
            discard_draft(target)
        except BlockingIOError:
            raise ProfileError(
                f"another program is learning into profile {self.path}; end that one, freeze this one, or name "
                "another file"
            ) from None
        except OSError as error:
            raise ProfileError(
                f"cannot write profile {self.path}: {target.parent} is no writable folder ({error.strerror}); "
                "create it or freeze"
            ) from None
        if self._has_changed():
            lock.release()
            raise ProfileError(f"profile {self.path} has changed since it was read; start again to learn into it")
        self._lock = lock

    def release(self) -> None:
        if self._lock:
            self._lock.release()
        self._lock = None

    def keep(self, because: str) -> None:
        """Say why the file holds something that the run no longer does, and must stay. With no reason it may go."""
        self._kept_because = because

    def write(self, profile: Profile) -> None:
        reason = "another program has changed it" if self._has_changed() else self._kept_because
        if reason and self.path.exists():
            self._move_on(reason)
        self.claim()
        write_profile(self.path, profile)
        self._known_version, self._kept_because = _version_of(self.path), ""

    def _has_changed(self) -> bool:
        return _version_of(self.path) not in (None, self._known_version)

    def _move_on(self, reason: str) -> None:
        kept = self.path
        names = (kept.with_stem(f"{kept.stem}-{number}") for number in count(2))
        self.release()
        self.path = next(name for name in names if not name.exists())
        logging.getLogger(__name__).warning(
            "%s is kept as it is, since %s; writing %s instead", kept, reason, self.path
        )


def _version_of(path: Path) -> tuple[int, int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
