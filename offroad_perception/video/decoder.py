"""Packets in, one picture each out."""

from typing import Any

import av

from offroad_perception.arrays import MAX_SIDE, Picture
from offroad_perception.errors import InputError
from offroad_perception.video.codecs import DECODERS
from offroad_perception.video.colour import unpack
from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.scaling import Scaler


class Decoder:
    """Give it every frame since a keyframe, in order: a codec hides a gap by smearing."""

    def __init__(self) -> None:
        self._context: Any = None
        self._codec, self._scale = "", Scaler()

    def decode(self, encoded: EncodedFrame, size: tuple[int, int] | None = None) -> Picture:
        """`size` is to scale to."""
        if encoded.codec != self._codec:
            self._context = av.CodecContext.create(DECODERS[encoded.codec], "r")
            self._codec = encoded.codec
            self._context.thread_count = 1  # each further thread holds a frame back
            self._context.options = {"err_detect": "explode", "max_pixels": str(MAX_SIDE**2)}
        try:
            frames = self._context.decode(av.Packet(encoded.data)) if encoded.data else []
        except av.FFmpegError:
            frames = []
        if not frames or frames[-1].is_corrupt:
            self._codec = ""
            raise InputError(f"a damaged {encoded.codec} frame was skipped")
        width, height = size or encoded.size
        return unpack(self._scale(frames[-1], (width, height)))[:height, :width]
