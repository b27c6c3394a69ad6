"""Writing a rosbag2 in MCAP, with no ROS."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import CompressionType, Writer

from ambient_gaze.errors import InputError
from ambient_gaze.files.bags.messages import typestore
from ambient_gaze.files.outputs import whole_file
from ambient_gaze.safe_files import PRIVATE_FILE, PRIVATE_FOLDER, create

_METADATA_VERSION = 8  # the last whose QoS profiles Humble can read too
_RELIABLE_QOS = """\
- history: 1
  depth: {depth}
  reliability: 1
  durability: {durability}
  deadline: {{sec: 9223372036, nsec: 854775807}}
  lifespan: {{sec: 9223372036, nsec: 854775807}}
  liveliness: 1
  liveliness_lease_duration: {{sec: 9223372036, nsec: 854775807}}
  avoid_ros_namespace_conventions: false"""


class BagWriter:
    """What was written before the latest `flush` can be read even if the process is killed.

    A bag shows a face, so only its owner can read it.
    """

    def __init__(self, path: str | Path, compress: bool = False) -> None:
        self.path = Path(path).expanduser()
        self.counts: Counter[str] = Counter()
        try:
            self.path.mkdir(PRIVATE_FOLDER, parents=True)
        except FileExistsError:
            raise InputError(
                f"{path} exists already, and a recording is never overwritten; choose a new name"
            ) from None
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        self._storage = self.path / f"{self.path.name}_0.mcap"
        self._file = create(self._storage, PRIVATE_FILE)
        self._writer = Writer(self._file, compression=CompressionType.ZSTD if compress else CompressionType.NONE)
        self._writer.start(profile="ros2")
        self._channels: dict[str, tuple[int, dict[str, str]]] = {}
        self._first_ns = self._last_ns = self._flushed = 0

    def write(self, topic: str, message: Any, log_time_ns: int, latched: bool = False) -> None:
        """Write one of rosbags' messages."""
        content = bytes(typestore().serialize_cdr(message, message.__msgtype__))
        self.write_bytes(topic, message.__msgtype__, content, log_time_ns, latched)

    def write_bytes(self, topic: str, type_name: str, content: bytes, log_time_ns: int, latched: bool = False) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._add_channel(topic, type_name, latched)
        self._last_ns = max(log_time_ns, self._last_ns + 1)  # players go by log time: this keeps the order of writing
        self._first_ns = self._first_ns or self._last_ns
        self._writer.add_message(self._channels[topic][0], self._last_ns, content, self._last_ns)
        self.counts[topic] += 1

    def flush(self) -> None:
        if self._flushed != self._last_ns:
            self._writer.flush()
            self._write_metadata()
            self._flushed = self._last_ns

    def close(self) -> None:
        """A bag that got no message is taken away again."""
        if self._file.closed:
            return
        with self._file:
            self._writer.finish()
        if self.counts:
            self._write_metadata()
        else:
            self._storage.unlink()
            self.path.rmdir()

    def _add_channel(self, topic: str, type_name: str, latched: bool) -> tuple[int, dict[str, str]]:
        qos = _RELIABLE_QOS.format(depth=1 if latched else 10, durability=1 if latched else 2)
        digest = typestore().hash_rihs01(type_name)
        definition, _ = typestore().generate_msgdef(type_name, ros_version=2)
        schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
        channel = self._writer.register_channel(
            topic, "cdr", schema, {"offered_qos_profiles": qos, "topic_type_hash": digest}
        )
        described = {"name": topic, "type": type_name, "serialization_format": "cdr", "offered_qos_profiles": qos}
        return channel, {**described, "type_description_hash": digest}

    def _write_metadata(self) -> None:
        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first_ns},
                "duration": {"nanoseconds": self._last_ns - self._first_ns},
                "message_count": self.counts.total(),
            }

        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": [
                {"topic_metadata": described, "message_count": self.counts[topic]}
                for topic, (_, described) in self._channels.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._storage.name],
            "files": [{"path": self._storage.name, **extent()}],
            "custom_data": {},
            "ros_distro": "jazzy",
        }
        with whole_file(self.path / "metadata.yaml", private=True) as file:
            yaml.safe_dump({"rosbag2_bagfile_information": information}, file, sort_keys=False)
