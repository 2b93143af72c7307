"""The plain way to build this: our nodes, around stock SegFormer-B0, NumPy and stock x264.

`python -m benchmarks.plain NODE --ros-args …` starts one of them.
"""

import sys

import cv2
import numpy as np
from sensor_msgs.msg import Image

from benchmarks.stock import StockSegformer
from offroad_perception.ros import main, overlay, segmentation
from offroad_perception.ros.feed import Feed
from offroad_perception.ros.messages import image_message, seconds, to_bytes_image
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.segmentation.lookup import find_model
from offroad_perception.segmentation.result import concerning
from offroad_perception.segmentation.settings import ModelSettings
from offroad_perception.sources.encodings import to_picture
from offroad_perception.video import codecs, scaling

FRAMES_KEPT = 120


class PlainSegmentation(PerceptionNode):
    """At the shipped model's input size, which is a third of SegFormer's usual pixels."""

    def __init__(self) -> None:
        super().__init__("segmentation")
        self._model = StockSegformer("b0", find_model(ModelSettings()).design.size)
        self._masks = self.create_publisher(Image, "segmentation/mask", NEWEST)
        Feed(self, Image, "camera/image_raw", self._segment)

    def _segment(self, image: Image) -> None:
        mask = self._model(to_picture(image)).astype(np.uint8)
        self._masks.publish(image_message(mask, image.header))


class PlainOverlay(PerceptionNode):
    """Each mask over its own frame, as in the spatial-overlay paper."""

    def __init__(self) -> None:
        super().__init__("overlay")
        self._palette, self._kept = shipped_classes().palette, concerning(shipped_classes()) > 0
        self._frames: dict[float, Image] = {}
        self._images = self.create_publisher(Image, "overlay/image", NEWEST)
        Feed(self, Image, "camera/image_raw", self._keep, depth=5)
        Feed(self, Image, "segmentation/mask", self._compose)

    def _keep(self, image: Image) -> None:
        self._frames[seconds(image.header.stamp)] = image
        if len(self._frames) > FRAMES_KEPT:
            del self._frames[next(iter(self._frames))]

    def _compose(self, message: Image) -> None:
        if image := self._frames.get(seconds(message.header.stamp)):
            picture = to_picture(image)
            mask = cv2.resize(
                to_bytes_image(message), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST
            )
            composed = np.where(self._kept[mask][..., None], picture, self._palette[mask])
            self._images.publish(image_message(composed, image.header))
            self.counts.update({"frames": 1, "frames passed through": 0})


if __name__ == "__main__":
    segmentation.SegmentationNode, overlay.OverlayNode = PlainSegmentation, PlainOverlay
    codecs.OPTIONS["libx264"] = {"preset": "veryfast", "tune": "zerolatency", "forced-idr": "1"}
    scaling.SCALES = ()
    sys.exit(main.main(sys.argv[1]))
