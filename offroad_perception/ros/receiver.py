"""The receiver node: the operator's picture, from what crossed the radio."""

import json
import statistics
import time
from collections import deque
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.messages import image_message, seconds
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.link.settings import ReceiverSettings


class ReceiverNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("receiver")
        self._decoder, self._expected = Decoder(), -1
        self._images = self.create_publisher(Image, "operator/image", NEWEST)
        Feed(self, CompressedImage, "link/video", self._show, depth=10)
        self._status = self.create_publisher(String, "operator/status", NEWEST)
        self._shown: deque[tuple[float, float, int]] = deque(maxlen=240)
        self.every(0.25, lambda: self._status.publish(String(data=json.dumps(self._figures()))))
        if period_s := self.settings[ReceiverSettings].summary_period_s:
            self.every(period_s, self._summarise)

    def _figures(self) -> dict[str, Any]:
        recent = [each for each in self._shown if time.monotonic() - each[0] < 1]
        return {
            "stale": "" if recent else "no video arrives",
            "latency_s": statistics.median([each[1] for each in recent] or [0]),
            "frame_rate": len(recent),
            "bitrate": sum(each[2] for each in recent),
            "loss": 0,
        }

    def _summarise(self) -> None:
        now = self._figures()
        self.get_logger().info(
            f"{now['frame_rate']} frames/s, {now['bitrate'] / 1000:.0f} kbit/s, "
            f"latency {1000 * now['latency_s']:.0f} ms"
        )

    def _show(self, message: CompressedImage) -> None:
        codec, *numbers = message.format.split()
        sequence, keyframe, width, height = map(int, numbers)
        if keyframe or sequence == self._expected:
            frame = EncodedFrame(bytes(message.data), codec, bool(keyframe), (width, height))
            self._images.publish(image_message(self._decoder.decode(frame), message.header))
            self._expected = sequence + 1
            age_s = self.get_clock().now().nanoseconds / 1e9 - seconds(message.header.stamp)
            self._shown.append((time.monotonic(), age_s, 8 * len(frame.data)))
            self.counts.update({"frames": 1, "bits": 8 * len(frame.data)})
