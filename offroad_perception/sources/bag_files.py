"""The files of a ROS 2 bag, whether its recorder finished them or lost power.

metadata.yaml is not read: it is written last, and says nothing that the files do not. Libraries are
imported late, because they are slow to load and few sources are bags.
"""

import contextlib
import logging
import os
import sqlite3
import tempfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from offroad_perception.errors import one_line
from offroad_perception.files import natural_order

log = logging.getLogger(__name__)

T = TypeVar("T")

STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
MCAP_MAGIC = b"\x89MCAP0\r\n"  # at both ends of a finished file
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # which no serialised message starts with


class Topic(NamedTuple):
    name: str
    kind: str


class BagFile(ABC):
    """It is read up to any damage, which is then logged and kept in `damage`."""

    finished = False  # known to be, so that damage is not just where the recorder stopped

    def __init__(self, path: Path, name: Path, scratch: object = None) -> None:
        """`path` lasts for as long as `scratch` does."""
        self._path, self._name, self._scratch, self.damage = path, name, scratch, ""

    def counts(self) -> Counter[Topic]:
        counts: Counter[Topic] = Counter()
        for topic, count in self._until_damage(self._counts()):
            counts[topic] += count
        return counts

    def messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        """Each one's time in nanoseconds, and its serialised form."""
        return self._until_damage((ns, _unpacked(data)) for ns, data in self._messages(topic))

    def _until_damage(self, items: Iterator[T]) -> Iterator[T]:
        try:
            yield from items
        except (ImportError, OSError):
            raise
        except Exception as error:  # each reader and decompressor fails in its own way
            if not self.damage:
                reason = one_line(error) or type(error).__name__
                self.damage = f"{self._name} is damaged or cut off ({reason:.100})"
                log.warning("%s; using what comes before", self.damage)

    @abstractmethod
    def _counts(self) -> Iterator[tuple[Topic, int]]: ...

    @abstractmethod
    def _messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]: ...


class _IndexedMcap(BagFile):
    finished = True

    def _counts(self) -> Iterator[tuple[Topic, int]]:
        from rosbags.rosbag2 import Reader

        with Reader(self._path) as reader:
            yield from ((Topic(c.topic, c.msgtype), c.msgcount) for c in reader.connections)

    def _messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        from rosbags.rosbag2 import Reader

        with Reader(self._path) as reader:
            if wanted := [c for c in reader.connections if (c.topic, c.msgtype) == topic]:
                yield from ((time_ns, data) for _, time_ns, data in reader.messages(wanted))


class _CutOffMcap(BagFile):
    """It has no index, so every question reads it from the start."""

    def _counts(self) -> Iterator[tuple[Topic, int]]:
        return ((topic, 1) for topic, _, _ in self._records())

    def _messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        return ((time_ns, data) for each, time_ns, data in self._records() if each == topic)

    def _records(self) -> Iterator[tuple[Topic, int, bytes]]:
        from mcap.records import Channel, Message, Schema
        from mcap.stream_reader import StreamReader

        kinds, topics, size = {}, {}, self._path.stat().st_size
        with self._path.open("rb") as file:
            for record in StreamReader(file, validate_crcs=True).records:
                if file.tell() == size:
                    raise EOFError("its last record may not be whole")
                if isinstance(record, Schema):
                    kinds[record.id] = record.name
                elif isinstance(record, Channel):
                    topics[record.id] = Topic(record.topic, kinds.get(record.schema_id, ""))
                elif isinstance(record, Message):
                    yield topics[record.channel_id], record.log_time, record.data


class _Sqlite(BagFile):
    """Not through rosbags, which leaves out what a killed recorder's write-ahead log holds."""

    _ROWS = "FROM messages NOT INDEXED CROSS JOIN topics ON topics.id = topic_id"

    def _counts(self) -> Iterator[tuple[Topic, int]]:
        return ((Topic(*row), 1) for row in self._select(f"name, type {self._ROWS}"))

    def _messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        return self._select(f"timestamp, data {self._ROWS} WHERE name = ? AND type = ?", *topic)

    def _select(self, query: str, *values: str) -> Iterator[Any]:
        logged = Path(f"{self._path}-wal").exists()
        uri = f"{self._path.resolve().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
        with contextlib.closing(
            sqlite3.connect(uri, uri=True, check_same_thread=False)
        ) as database:
            database.execute("PRAGMA writable_schema = ON")  # or a short file is refused whole
            yield from database.execute(f"SELECT {query}", values)


def _unpacked(message: bytes) -> bytes:
    if message[: len(ZSTD_MAGIC)] != ZSTD_MAGIC:
        return message
    import zstandard

    return zstandard.decompress(message)


def is_storage(path: Path) -> bool:
    return path.name.endswith(STORAGE_SUFFIXES) and not path.name.startswith(".")


def storage_files(path: Path) -> list[Path]:
    """The file itself, or those in a folder in order, but for one that was still being packed."""
    files = set(filter(is_storage, path.iterdir() if path.is_dir() else [path]))
    return sorted((each for each in files if each.with_suffix("") not in files), key=natural_order)


def open_bag_file(path: Path) -> BagFile:
    plain, scratch = path, None
    if path.suffix == ".zstd":
        import zstandard

        scratch = tempfile.TemporaryDirectory()
        plain = Path(scratch.name, path.stem)
        with path.open("rb") as packed, plain.open("wb") as unpacked:
            zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
    if plain.suffix == ".db3":
        return _Sqlite(plain, path, scratch)
    with plain.open("rb") as file:
        file.seek(max(len(MCAP_MAGIC), file.seek(0, os.SEEK_END) - len(MCAP_MAGIC)))
        return (_IndexedMcap if file.read() == MCAP_MAGIC else _CutOffMcap)(plain, path, scratch)
