"""ROS 2 bags, mcap or sqlite, read without ROS."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, loading, naming, unknown
from offroad_perception.sources.encodings import to_picture
from offroad_perception.sources.settings import info_topic
from offroad_perception.sources.source import Frame, Source

log = logging.getLogger(__name__)

BAG_SUFFIXES = {".mcap", ".db3"}
IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in BAG_SUFFIXES or (path / "metadata.yaml").is_file()


class Bag(Source):
    """`topic` may be empty if the bag has just one of images."""

    def __init__(self, path: Path, topic: str) -> None:
        self._path = path
        with loading(path), self._reader() as reader, naming(path):
            counts = {
                name: each.msgcount
                for name, each in reader.topics.items()
                if each.msgtype in IMAGE_TYPES and each.msgcount
            }
            duration_s = reader.duration / 1e9
            if not counts:
                raise InputError("holds no images")
            if not topic and len(counts) > 1:
                raise InputError(f"set bag_topic to one of {', '.join(counts)}")
            self._topic = f"/{topic.lstrip('/')}" if topic else next(iter(counts))
            if self._topic not in counts:
                raise unknown("image topic", topic, counts)
        self.length = counts[self._topic]
        self.frame_rate = min(max((counts[self._topic] - 1) / max(duration_s, 1e-3), 1), 240)

    def frames(self) -> Iterator[Frame]:
        first_ns, problem = None, None
        for time_ns, message in self._messages(self._topic):
            try:
                picture = to_picture(message)
            except InputError as error:
                if not problem:
                    log.error("skipped in %s: %s", self._path, error)
                problem = error
                continue
            first_ns = time_ns if first_ns is None else first_ns
            yield Frame(picture, (time_ns - first_ns) / 1e9)
        if first_ns is None:
            raise InputError(f"{self._path}: {problem}")

    def camera_info(self) -> Any:
        """The first CameraInfo beside the images, or None."""
        return next((message for _, message in self._messages(info_topic(self._topic))), None)

    def _messages(self, topic: str) -> Iterator[tuple[int, Any]]:
        with loading(self._path), self._reader() as reader:
            if connections := [each for each in reader.connections if each.topic == topic]:
                for connection, time_ns, data in reader.messages(connections):
                    yield time_ns, reader.deserialize(data, connection.msgtype)

    def _reader(self) -> Any:
        from rosbags.highlevel import AnyReader  # slow to import, and few sources are bags
        from rosbags.typesys import Stores, get_typestore

        return AnyReader([self._path], default_typestore=get_typestore(Stores.ROS2_JAZZY))
