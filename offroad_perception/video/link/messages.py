"""What the robot has to say: frames, costmaps, its pulse and its health."""

import json
import math
import struct
import zlib
from dataclasses import dataclass, field

from offroad_perception.arrays import check_size
from offroad_perception.errors import InputError
from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.link.costmap import Costmap
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.packets import check_times
from offroad_perception.video.settings import LIVE_CODECS

_FRAME = struct.Struct("!IdfB?4H")
_PULSE = struct.Struct("!dIdBI")
MAX_HEALTH_BYTES = 1 << 16


@dataclass(frozen=True)
class Frame:
    number: int
    sent_s: float  # on the robot's steady clock
    age_s: float  # how long before that it was captured
    label: Label
    size: tuple[int, int]  # the camera's; it may have been encoded smaller
    encoded: EncodedFrame

    def pack(self) -> bytes:
        video = self.encoded
        about = LIVE_CODECS.index(video.codec), video.keyframe, *video.size, *self.size
        head = _FRAME.pack(self.number, self.sent_s, self.age_s, *about)
        return b"F" + self.label.pack() + head + video.data

    @classmethod
    def unpack(cls, data: bytes) -> "Frame":
        label, data = Label.split(data)
        number, sent_s, age_s, codec, keyframe, *sides = _FRAME.unpack_from(data)
        check_times(sent_s, age_s)
        coded, size = (sides[0], sides[1]), (sides[2], sides[3])
        check_size(*coded)
        check_size(*size)
        video = EncodedFrame(data[_FRAME.size :], LIVE_CODECS[codec], keyframe, coded)
        return cls(number, sent_s, age_s, label, size, video)


@dataclass(frozen=True)
class Pulse:
    """Sent even when there is no video, so that a dead camera is not taken for a dead link."""

    sent_s: float = -math.inf
    station: int = 0  # whose reports the next two answer
    return_trip_s: float = 0.0  # their quickest, from the station's clock to the robot's
    wish_number: int = 0
    cap: int = 0
    trouble: str = ""  # why the robot has no live picture to send

    def pack(self) -> bytes:
        numbers = self.sent_s, self.station, self.return_trip_s, self.wish_number, self.cap
        return b"P" + _PULSE.pack(*numbers) + self.trouble.encode()

    @classmethod
    def unpack(cls, data: bytes) -> "Pulse":
        sent_s, station, return_trip_s, wish_number, cap = _PULSE.unpack_from(data)
        check_times(sent_s, return_trip_s)
        return cls(
            sent_s, station, return_trip_s, wish_number, cap, data[_PULSE.size :][:80].decode()
        )


@dataclass(frozen=True)
class Health:
    nodes: list[tuple[str, int, str]] = field(default_factory=list)  # name, level and message
    warning: str = ""
    style: str = ""
    legend: list[tuple[str, *tuple[int, ...]]] = field(
        default_factory=list
    )  # name, red, green, blue

    def pack(self) -> bytes:
        content = [self.nodes, self.warning, self.style, self.legend]
        return b"H" + zlib.compress(json.dumps(content, separators=(",", ":")).encode())

    @classmethod
    def unpack(cls, data: bytes) -> "Health":
        text = zlib.decompressobj().decompress(data, MAX_HEALTH_BYTES)
        nodes, warning, style, legend = json.loads(text)
        return cls(
            [(str(name), int(level), str(message)) for name, level, message in nodes],
            str(warning),
            str(style),
            [(str(name), int(red), int(green), int(blue)) for name, red, green, blue in legend],
        )


Message = Frame | Pulse | Health | Costmap
_KINDS: dict[bytes, type[Message]] = {b"F": Frame, b"P": Pulse, b"H": Health, b"C": Costmap}


def unpack(data: bytes) -> Message:
    try:
        return _KINDS[data[:1]].unpack(data[1:])
    except (
        LookupError,
        ValueError,
        TypeError,
        OverflowError,
        RecursionError,
        struct.error,
        zlib.error,
    ):
        raise InputError("a malformed message was skipped") from None
