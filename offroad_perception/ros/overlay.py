"""The overlay node: each frame, at once, composed with the newest mask."""

import time

from sensor_msgs.msg import Image
from std_msgs.msg import Header

from offroad_perception.overlay.composer import Composer
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.ros.feed import Feed
from offroad_perception.ros.masks import MaskFeed
from offroad_perception.ros.messages import image_message, seconds
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.segmentation.lookup import find_classes
from offroad_perception.segmentation.result import Segmentation
from offroad_perception.segmentation.settings import ModelSettings
from offroad_perception.sources.encodings import to_picture


class OverlayNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("overlay")
        self._composer = Composer(
            find_classes(self.settings[ModelSettings]), self.settings[OverlaySettings]
        )
        self._segmentation: Segmentation | None = None
        self._mask_stamp_s = self._mask_arrived_s = 0.0
        self._images = self.create_publisher(Image, "overlay/image", NEWEST)
        MaskFeed(self, self._keep)
        Feed(self, Image, "camera/image_raw", self._compose)
        self.settings_changed()

    def settings_changed(self) -> None:
        self._composer.settings = self.settings[OverlaySettings]
        self.facts["style"] = self._composer.settings.style

    def _keep(self, segmentation: Segmentation, header: Header) -> None:
        self._segmentation = segmentation
        self._mask_stamp_s, self._mask_arrived_s = seconds(header.stamp), time.monotonic()

    def _compose(self, image: Image) -> None:
        picture, now = to_picture(image), time.monotonic()
        # Stamps may all be zero, so a mask is also as old as its arrival.
        age_s = max(
            abs(seconds(image.header.stamp) - self._mask_stamp_s), now - self._mask_arrived_s
        )
        composed = self._composer.compose(picture, now, self._segmentation, age_s)
        self._images.publish(image_message(composed, image.header))
        self.counts.update({"frames": 1, "frames passed through": composed is picture})
        if composed is picture and self._segmentation and self.facts["style"] != "camera":
            self.complain("no fresh mask: passing the camera's picture through")
