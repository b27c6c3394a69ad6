"""Telling what a path holds, without opening it."""

import re
from pathlib import Path

from ambient_gaze.errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def natural_order(file: Path) -> list[int | str]:
    """A sort key that puts 2 before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", file.name.lower()))]


def storage_files(path: Path) -> list[Path]:
    files = path.iterdir() if path.is_dir() else [path]
    return [file for file in files if file.name.endswith(_STORAGE_SUFFIXES) and not file.name.startswith("._")]


def is_recorded(file: Path) -> bool:
    """Whether this file would count as part of a bag or image folder that it lies in."""
    return file.name.lower().endswith((*IMAGE_SUFFIXES, *_STORAGE_SUFFIXES, ".db3-wal", "metadata.yaml"))


def is_bag(path: str | Path) -> bool:
    path = Path(path).expanduser()
    if path.suffix == ".bag" and path.is_file():
        raise InputError(f"{path} is a ROS 1 bag; convert it with `rosbags-convert --src {path.name} --dst FOLDER`")
    return bool(storage_files(path)) or path.name == "metadata.yaml" or (path / "metadata.yaml").exists()
