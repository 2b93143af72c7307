"""A segmentation crosses ROS as three mono8 images with one stamp."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.messages import image_message, seconds, to_bytes_image
from offroad_perception.ros.node import ERROR, NEWEST, PerceptionNode
from offroad_perception.segmentation.result import Segmentation

PARTS = ("concern", "confidence", "mask")  # in the order sent: the mask completes the set
MOST_WAITING = 8


class MaskPublisher:
    def __init__(self, node: PerceptionNode) -> None:
        self._publishers = {
            part: node.create_publisher(Image, f"segmentation/{part}", NEWEST) for part in PARTS
        }

    def publish(self, segmentation: Segmentation, header: Any) -> None:
        for part, publisher in self._publishers.items():
            publisher.publish(image_message(getattr(segmentation, part), header))


class MaskFeed:
    """Calls back with each mask and its header, joined by whichever other parts are published.

    A segmenter that gives masks alone is taken at its word. Where there is a confidence, a mask is
    never used without it: only the confidence says that the lens is covered.
    """

    def __init__(self, node: PerceptionNode, callback: Callable[[Segmentation, Any], None]) -> None:
        self._node, self._callback = node, callback
        self._waiting: dict[tuple[float, int, int], dict[str, Image]] = {}  # the oldest first
        self._feeds = {
            part: Feed(
                node,
                Image,
                f"segmentation/{part}",
                partial(self._take, part),
                optional=part != "mask",
            )
            for part in PARTS
        }

    def _take(self, part: str, message: Image) -> None:
        key = seconds(message.header.stamp), message.width, message.height
        parts = self._waiting.setdefault(key, {})
        parts[part] = message
        if "mask" in parts and not self._missing(parts):
            while self._pop_oldest() is not parts:
                pass
            self._deliver(parts)
        elif len(self._waiting) > MOST_WAITING:
            dropped = self._pop_oldest()
            if "mask" in dropped and (missing := self._missing(dropped)):
                topic = self._node.resolve_topic_name(f"segmentation/{missing[0]}")
                if self._node.count_publishers(topic):  # or it is only being waited for
                    self._node.complain(f"masks dropped: {topic} lacks their stamp or size", ERROR)

    def _missing(self, parts: dict[str, Image]) -> list[str]:
        return [part for part, feed in self._feeds.items() if part not in parts and feed.expected]

    def _pop_oldest(self) -> dict[str, Image]:
        return self._waiting.pop(next(iter(self._waiting)))

    def _deliver(self, parts: dict[str, Image]) -> None:
        images = {part: to_bytes_image(message) for part, message in parts.items()}
        confidence = images.get("confidence", np.full_like(images["mask"], 255))
        concern = images.get("concern", ~confidence)
        self._callback(Segmentation(images["mask"], confidence, concern), parts["mask"].header)
