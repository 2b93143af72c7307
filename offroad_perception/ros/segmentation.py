"""The segmentation node: class ids, and how sure they are, for the newest frame."""

import os
import time

from sensor_msgs.msg import Image

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.masks import MaskPublisher
from offroad_perception.ros.messages import image_message
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.segmentation.pace import Pace
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import PacedSettings
from offroad_perception.sources.encodings import to_picture

NICENESS = 5  # on a busy processor the video goes first


class SegmentationNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("segmentation")
        self._segmenter, self._pace = Segmenter(self.settings[PacedSettings]), Pace()
        os.nice(NICENESS)
        self.facts |= {
            "network": self._segmenter.model.design.network,
            "device": self._segmenter.device,
        }
        self._masks = MaskPublisher(self)
        self._colours = self.create_publisher(Image, "segmentation/color", NEWEST)
        Feed(self, Image, "camera/image_raw", self._segment)

    def _segment(self, image: Image) -> None:
        started = time.monotonic()
        if not self._pace.due(started, self.settings[PacedSettings].mask_rate):
            return
        segmentation = self._segmenter(to_picture(image))
        self._masks.publish(segmentation, image.header)
        if self._colours.get_subscription_count():
            self._colours.publish(
                image_message(self._segmenter.classes.paint(segmentation.mask), image.header)
            )
        self.counts["masks"] += 1
        self.facts["milliseconds a mask"] = f"{1000 * (time.monotonic() - started):.1f}"
        if self._segmenter.warning:
            self.complain(self._segmenter.warning)
        if not segmentation.confidence.any():
            self.complain("the picture is blank: is the lens covered?")
