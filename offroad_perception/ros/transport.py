"""The transport node: encodes the overlay and puts it on the radio."""

import time

from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.ros.encodings import to_picture
from offroad_perception.ros.feed import Feed
from offroad_perception.ros.messages import fill
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.video.encoder import Encoder
from offroad_perception.video.settings import VideoSettings


class TransportNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("transport")
        self._encoder = Encoder(self.settings[VideoSettings])
        self.facts["encoder"] = self._encoder.name
        self._encoded = self.create_publisher(CompressedImage, "video/encoded", 10)
        self._link = self.create_publisher(CompressedImage, "link/video", 10)
        self._sequence = 0
        Feed(self, Image, "overlay/image", self._send)

    def settings_changed(self) -> None:
        self._encoder.bitrate = self.settings[VideoSettings].bitrate

    def _send(self, image: Image) -> None:
        frame = self._encoder.encode(to_picture(image), time.monotonic())
        self._sequence += 1
        about = f"{frame.codec} {self._sequence} {frame.keyframe:d} {frame.size[0]} {frame.size[1]}"
        for publisher, label in ((self._link, about), (self._encoded, frame.codec)):
            message = CompressedImage(header=image.header, format=label)
            fill(message.data, frame.data)
            publisher.publish(message)
        self.counts.update({"frames": 1, "bits": 8 * len(frame.data)})
