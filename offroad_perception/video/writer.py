"""Encoded frames into a video file."""

import contextlib
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from offroad_perception.arrays import Picture, shrink
from offroad_perception.errors import InputError
from offroad_perception.files import atomically
from offroad_perception.video.codecs import FFMPEG_NAMES
from offroad_perception.video.encoder import Encoder

CONTAINERS = {
    ".mkv": ("h264", "h265", "av1", "vp9", "ffv1"),
    ".mp4": ("h264", "h265", "av1", "vp9"),
    ".mov": ("h264", "h265"),
    ".webm": ("av1", "vp9"),
}
TICK = Fraction(1, 90_000)
MILLISECOND = 90  # the least that Matroska can put between two frames


@contextlib.contextmanager
def video_file(path: Path, encoder: Encoder) -> Iterator[Callable[[Picture, float], None]]:
    """Gives a function that takes a picture and its time. The file appears when it is whole."""
    if encoder.codec not in CONTAINERS.get(path.suffix.lower(), ()):
        fitting = [suffix for suffix, codecs in CONTAINERS.items() if encoder.codec in codecs]
        raise InputError(f"{path}: a file of {encoder.codec} must end in {' or '.join(fitting)}")
    with atomically(path) as partial, av.open(str(partial.resolve()), "w") as container:
        stream: Any = None
        last_tick, size = -MILLISECOND, None

        def write(picture: Picture, time_s: float) -> None:
            nonlocal stream, last_tick, size
            size = size or (picture.shape[1], picture.shape[0])
            if picture.shape[1::-1] != size:  # a file has one size: that of its first frame
                picture = shrink(picture, size)
            encoded = encoder.encode(picture, time_s)
            if stream is None:
                assert encoder.context
                stream = container.add_mux_stream(
                    FFMPEG_NAMES[encoder.codec],
                    encoder.context.framerate,
                    width=encoder.context.width,
                    height=encoder.context.height,
                    time_base=TICK,
                )
            packet = av.Packet(encoded.data)
            last_tick = max(round(time_s / TICK), last_tick + MILLISECOND)
            packet.stream, packet.time_base, packet.is_keyframe = stream, TICK, encoded.keyframe
            packet.pts = packet.dts = last_tick
            packet.duration = round(1 / encoder.frame_rate / TICK)
            container.mux(packet)

        yield write
