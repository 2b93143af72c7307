"""ROS 2 bags, mcap or sqlite, read without ROS."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, loading, naming, unknown
from offroad_perception.sources.bag_files import METADATA, Topic, parts_of, storage_files
from offroad_perception.sources.encodings import to_picture
from offroad_perception.sources.images import is_image
from offroad_perception.sources.settings import info_topic
from offroad_perception.sources.source import Frame, Source

log = logging.getLogger(__name__)

IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


def is_bag(path: Path) -> bool:
    """A folder with no metadata may be one that was cut off, or images beside a stray file."""
    if not storage_files(path):
        return False
    return path.is_file() or (path / METADATA).is_file() or not any(map(is_image, path.iterdir()))


class Bag(Source):
    """`topic` may be empty if the bag has just one of images."""

    def __init__(self, path: Path, topic: str) -> None:
        self._path = path
        with loading(path):
            self._parts = parts_of(path)
            contents = [part.contents() for part in self._parts]
        self._counts: Counter[Topic] = sum((counts for counts, _ in contents), Counter())
        with naming(path):
            self._topic = self._image_topic(topic)
        self.length = frames = self._counts[self._topic]
        duration_s = sum(each for _, each in contents)
        self.frame_rate = min(max((frames - 1) / max(duration_s, 1e-3), 1), 240)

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
        topic = Topic(info_topic(self._topic.name), "sensor_msgs/msg/CameraInfo")
        return next(self._messages(topic))[1] if self._counts[topic] else None

    def _image_topic(self, name: str) -> Topic:
        topics = {each.name: each for each in self._counts if each.kind in IMAGE_TYPES}
        if not topics:
            raise InputError("holds no images")
        if not name and len(topics) > 1:
            raise InputError(f"set bag_topic to one of {', '.join(sorted(topics))}")
        if chosen := topics.get(f"/{name.lstrip('/')}" if name else min(topics)):
            return chosen
        raise unknown("image topic", name, topics)

    def _messages(self, topic: Topic) -> Iterator[tuple[int, Any]]:
        from rosbags.typesys import Stores, get_typestore

        types = get_typestore(Stores.ROS2_JAZZY)  # a camera's are the same in every ROS 2
        with loading(self._path):
            for part in self._parts:
                for time_ns, data in part.messages(topic):
                    yield time_ns, types.deserialize_cdr(data, topic.kind)
