"""The files of a ROS 2 bag, whether its recorder finished them or lost power.

The libraries are imported late: they are slow to load, and few sources are bags.
"""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from offroad_perception.files import natural_order

log = logging.getLogger(__name__)

METADATA = "metadata.yaml"
STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
MCAP_MAGIC = b"\x89MCAP0\r\n"  # at both ends of a finished file


class Topic(NamedTuple):
    name: str
    kind: str


class Finished:
    """A bag's folder, or one of its files."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def contents(self) -> tuple[Counter[Topic], float]:
        """How many messages each topic has, and the seconds that they span."""
        from rosbags.rosbag2 import Reader

        with Reader(self._path) as reader:
            counts: Counter[Topic] = Counter()
            for each in reader.connections:
                counts[Topic(each.topic, each.msgtype)] += each.msgcount
            return counts, reader.duration / 1e9

    def messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        """Each one's time in nanoseconds, and its serialised form."""
        from rosbags.rosbag2 import Reader

        with Reader(self._path) as reader:
            if wanted := [c for c in reader.connections if (c.topic, c.msgtype) == topic]:
                yield from ((time_ns, data) for _, time_ns, data in reader.messages(wanted))


class CutOff:
    """An mcap file that has no index, read from its start for as long as its records are whole."""

    def __init__(self, path: Path) -> None:
        self._path = path
        log.warning("%s is cut off; reading what there is", path)

    def contents(self) -> tuple[Counter[Topic], float]:
        counts: Counter[Topic] = Counter()
        first_ns = time_ns = 0
        for topic, time_ns, _ in self._records():
            counts[topic] += 1
            first_ns = first_ns or time_ns
        return counts, (time_ns - first_ns) / 1e9

    def messages(self, topic: Topic) -> Iterator[tuple[int, bytes]]:
        return ((time_ns, data) for each, time_ns, data in self._records() if each == topic)

    def _records(self) -> Iterator[tuple[Topic, int, bytes]]:
        from mcap.records import Channel, Message, Schema
        from mcap.stream_reader import StreamReader

        kinds, topics, size = {}, {}, self._path.stat().st_size
        with self._path.open("rb") as file:
            try:
                for record in StreamReader(file).records:
                    if file.tell() == size:
                        return  # the cut may lie within this record
                    if isinstance(record, Schema):
                        kinds[record.id] = record.name
                    elif isinstance(record, Channel):
                        topics[record.id] = Topic(record.topic, kinds.get(record.schema_id, ""))
                    elif isinstance(record, Message):
                        yield topics[record.channel_id], record.log_time, record.data
            except Exception:  # each decompressor has its own way to fail at the cut
                if file.tell() < size:
                    raise


def is_storage(path: Path) -> bool:
    return path.name.lower().endswith(STORAGE_SUFFIXES) and not path.name.startswith(".")


def storage_files(path: Path) -> list[Path]:
    """Those directly in a folder, in order, or the file itself."""
    return sorted(
        filter(is_storage, path.iterdir() if path.is_dir() else [path]), key=natural_order
    )


def parts_of(path: Path) -> list[Finished | CutOff]:
    """A recorder that is cut off leaves its last file unfinished, and writes no metadata."""
    files = storage_files(path)
    if (path / METADATA).is_file() and not any(map(_is_cut_off, files)):
        return [Finished(path)]
    return [CutOff(file) if _is_cut_off(file) else Finished(file) for file in files]


def _is_cut_off(path: Path) -> bool:
    if path.suffix != ".mcap":
        return False
    with path.open("rb") as file:
        file.seek(max(len(MCAP_MAGIC), file.seek(0, os.SEEK_END) - len(MCAP_MAGIC)))
        return file.read() != MCAP_MAGIC
