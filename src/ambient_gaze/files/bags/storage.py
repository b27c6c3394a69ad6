"""One storage file of a rosbag2. Topics come from the file itself, because metadata.yaml is often stale or missing."""

import logging
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.summary import Summary
from zstandard import ZstdError

from ambient_gaze.errors import InputError

logger = logging.getLogger(__name__)
# What the mcap library raises on a file that is cut short or corrupt; RuntimeError is lz4's.
_MCAP_FAULTS = (McapError, ZstdError, struct.error, ValueError, OverflowError, RuntimeError, KeyError, MemoryError)
RawMessage = tuple[str, int, bytes]  # topic, log time in nanoseconds, content


@dataclass(frozen=True)
class StoredTopic:
    name: str
    type: str  # such as sensor_msgs/msg/Image
    latched: bool
    count: int = 0

    @classmethod
    def stored(cls, name: str, type_name: str, offered_qos: str | None, count: int) -> "StoredTopic":
        package, _, rest = type_name.partition("/")
        latched = any(f"durability: {kind}" in (offered_qos or "") for kind in ("1", "transient_local"))
        return cls(name, type_name if "/" in rest else f"{package}/msg/{rest}", latched, count)  # Dashing has no /msg


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._connect() as database:
            counts = dict(database.execute("SELECT topic_id, COUNT(*) FROM messages GROUP BY topic_id"))
            database.row_factory = sqlite3.Row
            self._by_id = {
                row["id"]: StoredTopic.stored(
                    row["name"], row["type"], row.get("offered_qos_profiles"), counts.get(row["id"], 0)
                )
                for row in map(dict, database.execute("SELECT * FROM topics"))
            }
        self.topics = list(self._by_id.values())

    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        ids = [number for number, topic in self._by_id.items() if topic.name in names]
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({','.join('?' * len(ids))})"
        with self._connect() as database:
            for number, log_time_ns, content in database.execute(f"{query} ORDER BY timestamp, id", ids):
                yield self._by_id[number].name, log_time_ns, content

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        journal = self._path.with_name(f"{self._path.name}-wal")  # a killed recorder leaves its last messages there
        mode = "mode=ro" if journal.exists() and journal.stat().st_size else "immutable=1"
        try:
            with closing(
                sqlite3.connect(f"{self._path.absolute().as_uri()}?{mode}", uri=True, check_same_thread=False)
            ) as database:
                yield database
        except (sqlite3.Error, KeyError) as error:
            raise InputError(f"{self._path} is damaged, or is not a rosbag2 database: {error}") from None


class McapFile:
    """A file whose recorder was killed has no index, and is read from the start as far as it goes."""

    def __init__(self, path: Path) -> None:
        self._path, self._cut_short = path, False
        summary = self._summary()
        self._indexed = bool(summary and summary.chunk_indexes)
        if summary and summary.statistics:
            schemas, channels, counts = summary.schemas, summary.channels, summary.statistics.channel_message_counts
        else:
            schemas, channels, counts = self._count()
        self._names = {number: channel.topic for number, channel in channels.items()}
        self.topics = [
            StoredTopic.stored(
                channel.topic,
                schemas[channel.schema_id].name if channel.schema_id in schemas else "unknown/Unknown",
                channel.metadata.get("offered_qos_profiles"),
                counts.get(number, 0),
            )
            for number, channel in channels.items()
        ]

    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        if not self._indexed:
            for record in self._records():
                if isinstance(record, Message) and self._names.get(record.channel_id) in names:
                    yield self._names[record.channel_id], record.log_time, record.data
            return
        with self._path.open("rb") as file:
            try:
                for _, channel, message in SeekingReader(file, validate_crcs=True).iter_messages(list(names)):
                    yield channel.topic, message.log_time, message.data
            except _MCAP_FAULTS as error:
                raise InputError(f"{self._path} is damaged ({error}); `mcap recover` may save most of it") from None

    def _summary(self) -> Summary | None:
        with self._path.open("rb") as file:
            if file.read(5) != b"\x89MCAP":
                raise InputError(f"{self._path} is empty or is not an MCAP file")
            file.seek(0)
            try:
                summary = SeekingReader(file).get_summary()
            except (OSError, *_MCAP_FAULTS):
                return None
        return summary if summary and summary.channels and summary.schemas else None

    def _count(self) -> tuple[dict[int, Schema], dict[int, Channel], dict[int, int]]:
        schemas, channels, counts = {}, {}, Counter[int]()
        for record in self._records():
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif isinstance(record, Message):
                counts[record.channel_id] += 1
        if self._cut_short and not counts:
            raise InputError(f"{self._path} is cut short or damaged before its first whole message")
        return schemas, channels, counts

    def _records(self) -> Iterator[object]:
        with self._path.open("rb") as file:
            try:
                yield from StreamReader(file, record_size_limit=self._path.stat().st_size).records
            except _MCAP_FAULTS:
                if not self._cut_short:
                    logger.warning("%s is cut short, as when a recorder is killed; reading what it holds", self._path)
                self._cut_short = True
