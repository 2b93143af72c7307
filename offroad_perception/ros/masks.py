"""A segmentation crosses ROS as three mono8 images with one stamp."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.messages import image_message, to_bytes_image
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.segmentation.result import Segmentation

PARTS = ("concern", "confidence", "mask")  # in the order sent: the mask completes the set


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

    A segmenter that gives masks alone is taken at its word.
    """

    def __init__(self, node: PerceptionNode, callback: Callable[[Segmentation, Any], None]) -> None:
        self._callback = callback
        self._newest: dict[str, Image] = {}
        self._waiting = False
        for part in PARTS[:-1]:
            Feed(node, Image, f"segmentation/{part}", partial(self._take, part), optional=True)
        self.feed = Feed(node, Image, "segmentation/mask", partial(self._take, "mask"))

    def _take(self, part: str, message: Image) -> None:
        if part == "mask" and self._waiting:  # a whole mask late: stop waiting for those that lag
            self._newest = {
                name: each for name, each in self._newest.items() if _belongs(each, message)
            }
        self._newest[part] = message
        self._waiting |= part == "mask"
        if self._waiting and all(
            _belongs(each, self._newest["mask"]) for each in self._newest.values()
        ):
            self._waiting = False
            parts = {name: to_bytes_image(each) for name, each in self._newest.items()}
            confidence = parts.get("confidence", np.full_like(parts["mask"], 255))
            concern = parts.get("concern", ~confidence)
            self._callback(
                Segmentation(parts["mask"], confidence, concern), self._newest["mask"].header
            )


def _belongs(part: Image, mask: Image) -> bool:
    return (part.header.stamp, part.width, part.height) == (
        mask.header.stamp,
        mask.width,
        mask.height,
    )
