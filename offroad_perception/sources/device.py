"""V4L2 cameras."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from offroad_perception.errors import InputError
from offroad_perception.files import natural_order
from offroad_perception.sources.settings import CameraSettings
from offroad_perception.sources.source import Frame, Source


class Device(Source):
    """The camera at `path`, or with None the first that opens."""

    live = True

    def __init__(self, path: Path | None, settings: CameraSettings) -> None:
        self._path, self._settings, self.frame_rate = path, settings, settings.frame_rate

    def frames(self) -> Iterator[Frame]:
        capture, started = self._open(), time.monotonic()
        try:
            while (picture := capture.read()[1]) is not None:
                now = time.monotonic()
                # V4L2 stamps a buffer by the monotonic clock; a driver that does not is ignored.
                age_s = now - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                yield Frame(picture, now - started, age_s=age_s if 0 <= age_s < 5 else 0.0)
        finally:
            capture.release()
        raise InputError(f"{self._path} has stopped giving frames")

    def _open(self) -> cv2.VideoCapture:
        present = sorted(Path("/dev").glob("video[0-9]*"), key=natural_order)
        candidates = [self._path] if self._path else present
        for path in candidates:
            if not path.exists():
                raise InputError(f"no camera at {path}")
            if not os.access(path, os.R_OK | os.W_OK):
                raise InputError(f"no permission to open {path}: join the group 'video'")
            capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
            if capture.isOpened():
                # Keep to this one: after a fault, the rear camera must not stand in for the front.
                self._path = _stable_name(path)
                self._configure(capture)
                return capture
        if not candidates:
            raise InputError("no camera found at /dev/video*: plug one in, or set source")
        raise InputError(f"{', '.join(map(str, candidates))}: not a camera, or in use")

    def _configure(self, capture: cv2.VideoCapture) -> None:
        capture.set(
            cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")
        )  # USB 2 is too slow for raw
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.image_width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.image_height)
        capture.set(cv2.CAP_PROP_FPS, self._settings.frame_rate)
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)


def _stable_name(path: Path) -> Path:
    """The name of the camera's socket: its number may change when it is plugged in again."""
    links = sorted(Path("/dev/v4l/by-path").glob("*"))
    return next((link for link in links if link.resolve() == path.resolve()), path)
