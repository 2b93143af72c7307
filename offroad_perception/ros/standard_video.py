"""The encoded video for other people's viewers and recorders, in each form that is installed."""

import contextlib
import importlib
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from offroad_perception.ros.messages import fill
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.video.codecs import FFMPEG_NAMES
from offroad_perception.video.colour import padded
from offroad_perception.video.encoder import EncodedFrame

KEYFRAMES_APART_S = 0.8
_AV_PKT_FLAG_KEY = 1


def _compressed_image(frame: EncodedFrame, header: Header, number: int) -> dict[str, Any]:
    return {"header": header, "format": frame.codec}


def _compressed_video(frame: EncodedFrame, header: Header, number: int) -> dict[str, Any]:
    return {"timestamp": header.stamp, "frame_id": header.frame_id, "format": frame.codec}


def _ffmpeg_packet(frame: EncodedFrame, header: Header, number: int) -> dict[str, Any]:
    width, height = padded(frame.size)
    return {
        "header": header,
        "width": width,
        "height": height,
        "encoding": FFMPEG_NAMES[frame.codec],
        "pts": number,
        "flags": _AV_PKT_FLAG_KEY * frame.keyframe,
    }


Fields = Callable[[EncodedFrame, Header, int], dict[str, Any]]
OPTIONAL: dict[str, tuple[str, str, Fields]] = {
    "video/foxglove": ("foxglove_msgs.msg", "CompressedVideo", _compressed_video),
    "video/ffmpeg": ("ffmpeg_image_transport_msgs.msg", "FFMPEGPacket", _ffmpeg_packet),
}


class StandardVideo:
    def __init__(self, node: PerceptionNode) -> None:
        kinds: dict[str, tuple[Any, Fields]] = {
            "video/encoded": (CompressedImage, _compressed_image)
        }
        for topic, (module, name, fields) in OPTIONAL.items():
            with contextlib.suppress(ImportError, AttributeError):
                kinds[topic] = getattr(importlib.import_module(module), name), fields
        self._outputs = [
            (node.create_publisher(kind, topic, 10), fields)
            for topic, (kind, fields) in kinds.items()
        ]
        self._watched: list[tuple[Any, Fields]] = []
        self._viewers, self._number, self._keyframe_s = 0, 0, 0.0
        self._owed = False

    def keyframe_due(self, now: float) -> bool:
        """For a new subscriber, and then regularly: behind a bridge, viewers join unseen."""
        counts = [publisher.get_subscription_count() for publisher, _ in self._outputs]
        self._watched = [each for each, count in zip(self._outputs, counts, strict=True) if count]
        self._owed |= sum(counts) > self._viewers
        self._viewers = sum(counts)
        return self._viewers > 0 and (self._owed or now - self._keyframe_s > KEYFRAMES_APART_S)

    def publish(self, frame: EncodedFrame, header: Header, now: float) -> None:
        self._number += 1
        if frame.keyframe:
            self._keyframe_s, self._owed = now, False
        for publisher, fields in self._watched:
            message = publisher.msg_type(**fields(frame, header, self._number))
            fill(message.data, frame.data)
            publisher.publish(message)
