"""The stamp and frame name that a picture or a costmap keeps across the link."""

import struct
from typing import NamedTuple

_HEAD = struct.Struct("!iIB")


class Label(NamedTuple):
    sec: int
    nanosec: int
    frame_id: str

    def pack(self) -> bytes:
        name = self.frame_id.encode()[:255]
        return _HEAD.pack(self.sec, self.nanosec, len(name)) + name

    @classmethod
    def split(cls, data: bytes) -> tuple["Label", bytes]:
        """The label that `data` starts with, and the rest."""
        sec, nanosec, length = _HEAD.unpack_from(data)
        end = _HEAD.size + length
        return cls(sec, nanosec, data[_HEAD.size : end].decode(errors="replace")), data[end:]
