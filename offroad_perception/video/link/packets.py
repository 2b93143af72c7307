"""The two things that cross the radio: packets from the robot, and reports from the station."""

import struct
import zlib
from typing import Any, NamedTuple

from offroad_perception.errors import InputError

VERSION = 1
# What Ethernet, IP, UDP, RTPS and the ROS message add to each, measured under Fast DDS.
WIRE_OVERHEAD = 190
MAX_BODY = 1280  # with all its headers, a packet fits the 1,500 bytes that a radio carries whole
MAX_WINDOW = 256

_PACKET = struct.Struct("!IIIH?")
_REPORT = struct.Struct("!IIddIIIIB?B")
_SEAL = struct.Struct("!BI")
HEADER_BYTES = _SEAL.size + _PACKET.size


class Packet(NamedTuple):
    """Either piece number `first + span - 1`, or a repair that mixes all `span` of them."""

    session: int  # new each time that the sender starts
    number: int
    first: int  # the oldest piece that the sender can still repair
    span: int
    repair: bool
    body: bytes

    def pack(self) -> bytes:
        return _seal(_PACKET.pack(*self[:-1]) + self.body)

    @classmethod
    def unpack(cls, data: bytes) -> "Packet":
        packet = cls._make(_open(data, _PACKET))
        if not (0 < packet.span <= MAX_WINDOW and 0 < len(packet.body) <= MAX_BODY):
            raise InputError("a malformed packet was skipped")
        return packet


class Report(NamedTuple):
    """Everything in it is a total or a state, so a lost report needs no repeating."""

    session: int
    station: int  # new each time that the receiver starts
    sent_s: float  # on the station's clock, as is arrived_s
    arrived_s: float
    newest: int  # the packet that arrived then
    packets: int  # how many have arrived, and their size on the wire, modulo 2**32
    wire_bytes: int
    needs_from: int  # the oldest piece that is missing
    lacking: int  # how many more repairs would make up all that are
    wants_keyframe: bool
    wish_number: int
    wish: str  # empty once the robot has heard it

    def pack(self) -> bytes:
        return _seal(_REPORT.pack(*self[:-1]) + self.wish.encode())

    @classmethod
    def unpack(cls, data: bytes) -> "Report":
        *fields, wish = _open(data, _REPORT)
        report = cls._make([*fields, wish[:200].decode(errors="replace")])
        check_times(report.sent_s, report.arrived_s)
        return report


def check_times(*times_s: float) -> None:
    if not all(abs(each) < 1e10 for each in times_s):
        raise InputError("a message with an impossible time was skipped")


def on_the_wire(data: bytes) -> int:
    return len(data) + WIRE_OVERHEAD


def _seal(content: bytes) -> bytes:
    return _SEAL.pack(VERSION, zlib.crc32(content)) + content


def _open(data: bytes, head: struct.Struct) -> tuple[Any, ...]:
    """The head's fields, and then the bytes that follow it."""
    if data and data[0] != VERSION:
        raise InputError(
            f"link format {data[0]}, but this release speaks {VERSION}: update both ends"
        )
    content = data[_SEAL.size :]
    if len(content) < head.size or _SEAL.unpack_from(data)[1] != zlib.crc32(content):
        raise InputError("a damaged packet was skipped")
    return *head.unpack_from(content), content[head.size :]
