"""Video files and network streams."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np

from offroad_perception.arrays import Picture, check_size
from offroad_perception.errors import InputError, naming, without_secrets
from offroad_perception.sources.source import Frame, Source, Timeline
from offroad_perception.video.colour import Unpacker

log = logging.getLogger(__name__)

STREAM_TIMEOUTS_S = (5.0, 2.0)  # to open, and for each read
STALL_S = 0.5
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".h264"}
INDEXED_LAST = ".mp4", ".m4v", ".mov"
LOW_DELAY = {"analyzeduration": "100000", "fpsprobesize": "0", "rtsp_transport": "tcp"}


def _reason(error: av.FFmpegError) -> str:
    """Not its full message, which would show a stream's password."""
    return "no answer" if isinstance(error, av.ExitError) else str(error.strerror)


def _turn_of(frame: av.VideoFrame) -> Callable[[Picture], Picture]:
    """Into how it is meant to be shown, by its display matrix, which may also mirror it."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), "i4", 5).tolist() if matrix else (1, 0, 0, 0, 1)
    sideways = abs(b) > abs(a)
    down, across = (-1 if each < 0 else 1 for each in ((b, c) if sideways else (d, a)))
    return lambda picture: np.ascontiguousarray(
        (cv2.transpose(picture) if sideways else picture)[::down, ::across]
    )


class VideoFile(Source):
    def __init__(self, path: Path) -> None:
        self._name, self._path, self._unpack = str(path), path, Unpacker()
        with self._open() as container:
            stream = container.streams.video[0]
            self.frame_rate = float(stream.average_rate or stream.guessed_rate or 30)
            self.length = stream.frames or None

    def frames(self) -> Iterator[Frame]:
        timeline, turn, count = Timeline(self.frame_rate), None, 0
        with self._open() as container, naming(self._name):
            try:
                for frame in self._decode(container):
                    check_size(frame.width, frame.height)
                    time_s = count / self.frame_rate if frame.time is None else frame.time
                    turn, count = turn or _turn_of(frame), count + 1
                    yield Frame(turn(self._unpack(frame)), timeline(time_s))
            except av.FFmpegError as error:
                raise InputError(f"stopped after {count} frames: {_reason(error)}") from None
            if not count:
                raise InputError("holds no frame that can be decoded")

    def _decode(self, container: av.container.InputContainer) -> Iterator[av.VideoFrame]:
        """Carries on past damage, so that a recording with a cut-off ending gives what it has."""
        stream, warned = container.streams.video[0], self.live
        if self.live:
            stream.codec_context.thread_count = 1  # each further thread holds a frame back
        for packet in container.demux(stream):
            try:
                yield from stream.decode(packet)
            except av.InvalidDataError:
                if not warned:
                    log.warning(
                        "%s is damaged or cut off; skipping what cannot be decoded", self._name
                    )
                warned = True

    def _connect(self) -> av.container.InputContainer:
        return av.open(str(self._path.resolve()), metadata_errors="replace")

    def _open(self) -> av.container.InputContainer:
        try:
            container = self._connect()
        except av.FFmpegError as error:
            reason = _reason(error)
            if isinstance(error, av.InvalidDataError) and self._name.lower().endswith(INDEXED_LAST):
                reason += "; if it was cut off, it lacks the index that is written last"
            raise InputError(f"cannot open {self._name} as video: {reason}") from None
        if not container.streams.video:
            container.close()
            raise InputError(f"{self._name} holds no video")
        return container


class Stream(VideoFile):
    live = True

    def __init__(self, url: str, frame_rate: float) -> None:
        self._name, self._url, self.frame_rate = without_secrets(url), url, frame_rate
        self._unpack = Unpacker()

    def frames(self) -> Iterator[Frame]:
        """FFmpeg holds a frame until the next begins, so the first after a stall is from before."""
        asked_s = math.inf
        for frame in super().frames():
            waited_s = time.monotonic() - asked_s
            yield replace(frame, age_s=waited_s) if waited_s > STALL_S else frame
            asked_s = time.monotonic()

    def _connect(self) -> av.container.InputContainer:
        return av.open(
            self._url, options=LOW_DELAY, timeout=STREAM_TIMEOUTS_S, metadata_errors="replace"
        )
