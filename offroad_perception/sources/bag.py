"""ROS 2 bags, mcap or sqlite, read without ROS."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, loading, naming, unknown
from offroad_perception.sources.bag_files import Topic, open_bag_file, storage_files
from offroad_perception.sources.encodings import to_picture
from offroad_perception.sources.images import is_image
from offroad_perception.sources.settings import info_topic
from offroad_perception.sources.source import Frame, Source, Timeline
from offroad_perception.video.pacing import frame_rate_of

log = logging.getLogger(__name__)

IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
TIMED_FRAMES = 60


def is_bag(path: Path) -> bool:
    """A folder with no metadata may be one that was cut off, or images beside a stray file."""
    if not storage_files(path):
        return False
    finished = path.is_file() or (path / "metadata.yaml").is_file()
    return finished or not any(map(is_image, path.iterdir()))


class Bag(Source):
    """`topic` may be empty if the bag has just one of images."""

    def __init__(self, path: Path, topic: str) -> None:
        self._path, self._skipped = path, 0
        with loading(path):
            self._files = list(map(open_bag_file, storage_files(path)))
            self._counts: Counter[Topic] = sum((each.counts() for each in self._files), Counter())
        with naming(path):
            self._topic = self._image_topic(topic)
        self.length = self._counts[self._topic]
        times_ns = [time_ns for time_ns, _ in islice(self._messages(self._topic), TIMED_FRAMES)]
        self.frame_rate = frame_rate_of([each / 1e9 for each in times_ns]) or 1.0
        self._start_ns = min(times_ns, default=0)  # a float cannot hold a date to the nanosecond

    def frames(self) -> Iterator[Frame]:
        timeline, problem, count = Timeline(self.frame_rate), None, 0
        for time_ns, message in self._messages(self._topic):
            try:
                picture = to_picture(message)
            except InputError as error:
                if not self._skipped:
                    log.error("skipped in %s: %s", self._path, error)
                problem, self._skipped = error, self._skipped + 1
            else:
                count += 1
                yield Frame(picture, timeline((time_ns - self._start_ns) / 1e9))
        if not count:
            raise InputError(f"{self._path}: {problem or 'holds no whole image'}")

    def require_whole(self) -> None:
        for file in self._files:
            if file.finished and file.damage:
                raise InputError(file.damage)
        if self._skipped:
            raise InputError(f"{self._skipped} of {self.length} images could not be read")

    def camera_info(self) -> Any:
        """The first CameraInfo beside the images, or None."""
        topic = Topic(info_topic(self._topic.name), "sensor_msgs/msg/CameraInfo")
        messages = self._messages(topic) if self._counts[topic] else ()
        return next((message for _, message in messages), None)

    def _image_topic(self, name: str) -> Topic:
        topics = {_rooted(each.name): each for each in self._counts if each.kind in IMAGE_TYPES}
        if not topics:
            damaged = any(each.damage for each in self._files)
            raise InputError("holds no images" + " before its damage" * damaged)
        if not name and len(topics) > 1:
            raise InputError(f"set bag_topic to one of {', '.join(sorted(topics))}")
        if chosen := topics.get(_rooted(name) if name else min(topics)):
            return chosen
        raise unknown("image topic", name, topics)

    def _messages(self, topic: Topic) -> Iterator[tuple[int, Any]]:
        from rosbags.typesys import Stores, get_typestore

        types = get_typestore(Stores.ROS2_JAZZY)  # a camera's are the same in every ROS 2
        with loading(self._path):
            for file in self._files:
                for time_ns, data in file.messages(topic):
                    yield time_ns, types.deserialize_cdr(data, topic.kind)


def _rooted(topic: str) -> str:
    return f"/{topic.strip('/')}"
