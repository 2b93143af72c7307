"""Messages cut into pieces that each fit a packet, and put together again."""

import struct
import zlib

from offroad_perception.errors import InputError
from offroad_perception.video.link.packets import MAX_BODY

_HEAD = struct.Struct("!IHHH")
HEADER_BYTES = _HEAD.size
PIECE_BYTES = MAX_BODY - HEADER_BYTES
MOST_PIECES = 4096
MOST_HELD = 2 * MOST_PIECES


def cut(message: bytes) -> list[bytes]:
    """Into equal pieces, since a repair is as long as the longest that it mixes."""
    count = -(-len(message) // PIECE_BYTES)
    if count > MOST_PIECES:
        raise InputError(f"a frame of {len(message)} bytes is too large to send: lower the bitrate")
    size, checksum = -(-len(message) // count), zlib.crc32(message)
    parts = [message[start : start + size] for start in range(0, len(message), size)]
    return [_HEAD.pack(checksum, at, len(parts), len(part)) + part for at, part in enumerate(parts)]


class Assembler:
    """A message is known by its checksum, so one that comes out is exactly what went in."""

    def __init__(self) -> None:
        self._partial: dict[tuple[int, int], dict[int, bytes]] = {}
        self._held = 0

    def take(self, piece: bytes) -> bytes | None:
        checksum, index, count, length = _HEAD.unpack_from(piece.ljust(HEADER_BYTES, b"\0"))
        if not index < count <= MOST_PIECES:
            return None
        parts = self._partial.setdefault((checksum, count), {})
        self._held += index not in parts
        parts[index] = piece[HEADER_BYTES : HEADER_BYTES + length]
        if len(parts) == count:
            self._forget((checksum, count))
            message = b"".join(parts[at] for at in range(count))
            return message if zlib.crc32(message) == checksum else None
        if self._held > MOST_HELD:
            self._forget(next(iter(self._partial)))
        return None

    def _forget(self, key: tuple[int, int]) -> None:
        self._held -= len(self._partial.pop(key))
