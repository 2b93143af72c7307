"""The receiver node: the operator's picture, from what crossed the radio."""

from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.messages import image_message
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame


class ReceiverNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("receiver")
        self._decoder, self._expected = Decoder(), -1
        self._images = self.create_publisher(Image, "operator/image", NEWEST)
        Feed(self, CompressedImage, "link/video", self._show, depth=10)

    def _show(self, message: CompressedImage) -> None:
        codec, *numbers = message.format.split()
        sequence, keyframe, width, height = map(int, numbers)
        if keyframe or sequence == self._expected:
            frame = EncodedFrame(bytes(message.data), codec, bool(keyframe), (width, height))
            self._images.publish(image_message(self._decoder.decode(frame), message.header))
            self._expected = sequence + 1
            self.counts.update({"frames": 1, "bits": 8 * len(frame.data)})
