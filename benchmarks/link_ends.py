"""The programs around the link in a trial: a camera, a viewer, and the baseline's two ends."""

import signal
import sys
import time
from pathlib import Path
from typing import Any, TextIO

import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from benchmarks.link_channel import FRAME_RATE, Scenery
from offroad_perception.ros.messages import fill, image_message, seconds
from offroad_perception.ros.tuning import dds_profile
from offroad_perception.sources.encodings import to_picture
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame, Encoder
from offroad_perception.video.link.marking import is_marked
from offroad_perception.video.settings import VideoSettings

BASELINE_KEYFRAME_EVERY = 10


def camera(node: Node, log: TextIO, _: int) -> None:
    publisher, scenery = node.create_publisher(Image, "overlay/image", 1), Scenery()
    numbers = iter(range(sys.maxsize))

    def capture() -> None:
        header = Header(stamp=node.get_clock().now().to_msg(), frame_id="camera_optical_frame")
        publisher.publish(image_message(scenery(next(numbers)), header))
        print(seconds(header.stamp), file=log)

    node.create_timer(1 / FRAME_RATE, capture)


def watcher(node: Node, log: TextIO, _: int) -> None:
    """Logs as `camera` does, for the real camera node."""
    topic = "camera/camera_info"
    node.create_subscription(
        CameraInfo, topic, lambda info: print(seconds(info.header.stamp), file=log), 10
    )


def viewer(node: Node, log: TextIO, _: int) -> None:
    """Logs each picture that is not marked stale. The tests show that those are bit-exact."""

    def see(image: Image) -> None:
        if not is_marked(image):
            print(time.time(), time.time() - seconds(image.header.stamp), file=log)

    node.create_subscription(Image, "operator/image", see, 10)


def baseline_robot(node: Node, _: TextIO, bitrate: int) -> None:
    """One best-effort message a frame."""
    encoder = Encoder(VideoSettings(bitrate=bitrate), keyframe_interval_s=60)
    publisher = node.create_publisher(CompressedImage, "baseline", qos_profile_sensor_data)
    numbers = iter(range(sys.maxsize))

    def send(image: Image) -> None:
        number = next(numbers)
        keyframe = number % BASELINE_KEYFRAME_EVERY == 0
        frame = encoder.encode(to_picture(image), time.monotonic(), keyframe)
        message = CompressedImage(header=image.header, format=f"{number} {frame.keyframe:d}")
        fill(message.data, frame.data)
        publisher.publish(message)

    node.create_subscription(Image, "overlay/image", send, 1)


def baseline_station(node: Node, *_: Any) -> None:
    """Passes on the frames that are intact: those with no gap since their keyframe."""
    publisher, decoder, expected = node.create_publisher(Image, "operator/image", 1), Decoder(), -1

    def show(message: CompressedImage) -> None:
        nonlocal expected
        number, keyframe = map(int, message.format.split())
        if keyframe or number == expected:
            frame = EncodedFrame(bytes(message.data), "h264", bool(keyframe), (8192, 8192))
            publisher.publish(image_message(decoder.decode(frame), message.header))
            expected = number + 1

    node.create_subscription(CompressedImage, "baseline", show, qos_profile_sensor_data)


def main(role: str, log: str, bitrate: str = "0") -> None:
    # rclpy's own handler would end the context under a callback that is publishing.
    stopping = []
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: stopping.append(True))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    # The baseline's ends find each other as ours do, so that only the link differs.
    profile = {"baseline_robot": "transport", "baseline_station": "receiver"}.get(role, "camera")
    with dds_profile(profile):
        node = rclpy.create_node(role)
    with Path(log).open("a", buffering=1) as file:
        globals()[role](node, file, int(bitrate))
        executor = rclpy.get_global_executor()
        executor.add_node(node)
        while not stopping:
            executor.spin_once(0.2)
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
