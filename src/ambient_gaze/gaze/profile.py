"""The profile file: what is learned of one person, as plain arrays in an `.npz`."""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import ProfileError
from ambient_gaze.safe_files import replacing

FORMAT_VERSION = 2
MOST_BYTES = 512 * 2**20
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False)
class Profile:
    method: str
    labels_learned: int
    setup: dict[str, Array]  # the camera and the screen that it was learned with
    face: dict[str, Array]  # the head tracker's state
    gaze: dict[str, Array]  # the estimator's state


def read_profile(path: Path) -> Profile:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise ProfileError(f"profile {path} unpacks to over {MOST_BYTES >> 20} MiB; name another file")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["version"] > FORMAT_VERSION:
                raise ProfileError(
                    f"profile {path} has format {header['version']} and this release reads up to {FORMAT_VERSION}; "
                    "upgrade ambient_gaze or name another file"
                )
            setup, face, gaze = (
                {name.removeprefix(section): arrays[name] for name in arrays if name.startswith(section)}
                for section in ("setup/", "face/", "gaze/")
            )
            return Profile(str(header["method"]), int(header["labels_learned"]), setup, face, gaze)
    except _UNREADABLE as error:
        raise damaged(path, error) from None


def damaged(path: Path | str, cause: Exception) -> ProfileError:
    return ProfileError(f"{path} is damaged or is no profile ({cause}); restore it or name another file")


def write_profile(path: Path, profile: Profile) -> None:
    """Replace the file in one step, with one that only its owner can read."""
    header = {"version": FORMAT_VERSION, "method": profile.method, "labels_learned": profile.labels_learned}
    sections = {"setup": profile.setup, "face": profile.face, "gaze": profile.gaze}
    arrays = {f"{section}/{name}": array for section, named in sections.items() for name, array in named.items()}
    try:
        with replacing(path.resolve(), private=True) as file:
            np.savez(file, header=json.dumps(header), **arrays)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise ProfileError(f"cannot write profile {path}: {error.strerror}; the last one is kept") from None
