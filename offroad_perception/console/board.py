"""The newest of everything that the page shows. Browsers fetch from it, each at its own pace."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import Condition
from typing import Any

import cv2

from offroad_perception.arrays import Picture

WATCHED_FOR_S = 3.0
JPEG_QUALITY = 88


@dataclass
class Shot:
    """A picture that is compressed only if a browser asks for it, and in that browser's thread."""

    number: int
    picture: Picture
    arrived_s: float

    @cached_property
    def jpeg(self) -> bytes:
        options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
        return cv2.imencode(".jpg", self.picture, options)[1].tobytes()


class Board:
    def __init__(self) -> None:
        self.draw_map: Callable[[], bytes] | None = None
        self._shot: Shot | None = None
        self._changed = Condition()
        self._status: dict[str, Any] = {}
        self._status_at = self._asked_at = -math.inf

    @property
    def watched(self) -> bool:
        return time.monotonic() - self._asked_at < WATCHED_FOR_S

    def post_picture(self, picture: Picture) -> None:
        with self._changed:
            number = self._shot.number + 1 if self._shot else 1
            self._shot = Shot(number, picture, time.monotonic())
            self._changed.notify_all()

    def post_status(self, status: dict[str, Any]) -> None:
        self._status, self._status_at = status, time.monotonic()

    def picture_after(self, number: int, patience_s: float) -> Shot | None:
        """The newest picture, once that is not the one numbered."""
        self._asked_at = time.monotonic()
        with self._changed:
            return self._changed.wait_for(
                lambda: self._shot if self._shot and self._shot.number != number else None,
                patience_s,
            )

    def status(self) -> dict[str, Any]:
        """The receiver's last word, and how long ago it was."""
        self._asked_at = time.monotonic()
        return self._status | {"silent_s": min(self._asked_at - self._status_at, 1e6)}
