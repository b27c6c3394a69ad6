"""A rosbag2 of any age and storage, read with no ROS."""

import re
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import zstandard

from ambient_gaze.errors import InputError
from ambient_gaze.files.bags.storage import McapFile, SqliteFile, StoredTopic
from ambient_gaze.files.paths import natural_order, storage_files
from ambient_gaze.yaml_files import read_mapping

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no CDR message starts like this


class Bag:
    """`path` is a bag's folder, its metadata.yaml, or one storage file."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path).expanduser()
        if not path.exists():
            raise InputError(f"{path} does not exist")
        self.path = path.parent if path.name == "metadata.yaml" else path
        self._files = [self._open(file) for file in self._storage_files()]
        self.topics: dict[str, StoredTopic] = {}
        for topic in (topic for file in self._files for topic in file.topics):
            known = self.topics.get(topic.name)
            self.topics[topic.name] = replace(known, count=known.count + topic.count) if known else topic

    def messages(self, names: Collection[str] | None = None) -> Iterator[tuple[StoredTopic, int, bytes]]:
        """Each message's topic, log time in nanoseconds and CDR bytes, in the order of recording."""
        names = set(self.topics if names is None else names)
        for file in self._files if names else ():
            for name, log_time_ns, content in file.messages(names):
                yield self.topics[name], log_time_ns, _unpacked(content) if content[:4] == _ZSTD_MAGIC else content

    def _storage_files(self) -> list[Path]:
        files = sorted(storage_files(self.path), key=natural_order, reverse=True)
        present = {file.name.removesuffix(".zstd"): file for file in files}  # an unpacked copy wins over its original
        listed = self._listed()
        if missing := [name for name in listed if name not in present]:
            raise InputError(f"{self.path} lacks {', '.join(missing)}, which its metadata.yaml lists; copy all of it")
        if not present:
            raise InputError(f"{self.path} is not a ROS 2 bag: it has no .mcap or .db3 file")
        if not listed and len({re.sub(r"_\d+$", "", Path(name).stem) for name in present}) > 1:
            raise InputError(f"{self.path} holds the files of several bags; name each file instead of the folder")
        return [present[name] for name in listed or list(present)[::-1]]

    def _listed(self) -> list[str]:
        try:
            paths = read_mapping(self.path / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
            return [Path(path).name.removesuffix(".zstd") for path in paths]
        except (InputError, KeyError, TypeError):
            return []

    def _open(self, file: Path) -> McapFile | SqliteFile:
        if file.suffix == ".zstd":
            packed, file = file, Path(self._scratch.name, file.stem)
            with packed.open("rb") as source, file.open("wb") as target:
                try:
                    zstandard.ZstdDecompressor().copy_stream(source, target)
                except zstandard.ZstdError as error:
                    raise InputError(f"{packed} is damaged: {error}") from None
        return McapFile(file) if file.suffix == ".mcap" else SqliteFile(file)

    @cached_property
    def _scratch(self) -> "tempfile.TemporaryDirectory[str]":
        """Removed with the bag object."""
        return tempfile.TemporaryDirectory(prefix="ambient_gaze_")


def _unpacked(content: bytes) -> bytes:
    try:
        return zstandard.ZstdDecompressor().decompressobj().decompress(content)
    except zstandard.ZstdError:
        return b""  # whoever decodes it counts it as damaged
