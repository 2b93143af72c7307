"""Video files. Each appears under its name only once it is whole."""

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
from offroad_perception.video.colour import padded
from offroad_perception.video.encoder import Encoder
from offroad_perception.video.settings import VideoSettings

CONTAINERS = {
    ".mkv": ("h264", "h265", "av1", "vp9", "ffv1"),
    ".mp4": ("h264", "h265", "av1", "vp9"),
    ".mov": ("h264", "h265"),
    ".webm": ("av1", "vp9"),
}
TICK = Fraction(1, 90_000)
MILLISECOND = 90  # the least that Matroska can put between two frames


@contextlib.contextmanager
def video_file(
    path: Path, settings: VideoSettings, frame_rate: float
) -> Iterator[Callable[[Picture, float], None]]:
    """Gives a function that takes a picture and its time. The first picture sets the size."""
    if settings.codec not in CONTAINERS.get(path.suffix.lower(), ()):
        fitting = [suffix for suffix, codecs in CONTAINERS.items() if settings.codec in codecs]
        raise InputError(f"{path}: a file of {settings.codec} must end in {' or '.join(fitting)}")
    encoder = None if settings.codec == "ffv1" else Encoder(settings, frame_rate)
    with atomically(path) as partial, av.open(str(partial.resolve()), "w") as container:
        track = _Track(container, frame_rate, encoder)
        yield track.write


class _Track:
    """Through the live encoder, or without one in lossless FFV1."""

    def __init__(self, container: Any, frame_rate: float, encoder: Encoder | None) -> None:
        self._container, self._encoder = container, encoder
        self._rate = Fraction(frame_rate).limit_denominator(1001)
        self._stream: Any = None
        self._size, self._tick = (0, 0), -MILLISECOND

    def write(self, picture: Picture, time_s: float) -> None:
        if self._stream is None:
            self._size = picture.shape[1], picture.shape[0]
            self._stream = self._add_stream(*self._size)
        if picture.shape[1::-1] != self._size:
            picture = shrink(picture, self._size)
        self._tick = max(round(time_s / TICK), self._tick + MILLISECOND)
        if self._encoder:
            encoded = self._encoder.encode(picture, time_s)
            packet = av.Packet(encoded.data)
            packet.stream, packet.is_keyframe = self._stream, encoded.keyframe
        else:
            [packet] = self._stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24"))
        packet.time_base, packet.duration = TICK, round(1 / self._rate / TICK)
        packet.pts = packet.dts = self._tick
        self._container.mux(packet)

    def _add_stream(self, width: int, height: int) -> Any:
        if self._encoder:
            name, (width, height) = FFMPEG_NAMES[self._encoder.codec], padded((width, height))
            return self._container.add_mux_stream(
                name, self._rate, time_base=TICK, width=width, height=height
            )
        # In RGB, because converting to YUV would already lose something.
        return self._container.add_stream(
            "ffv1", self._rate, {"level": "3"}, width=width, height=height, pix_fmt="bgr0"
        )
