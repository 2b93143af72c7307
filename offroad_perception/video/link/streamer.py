"""Pictures into the link. A narrower link gets fewer bits, then fewer pixels, then fewer frames."""

import math
from collections.abc import Callable

from offroad_perception.arrays import Picture, shrink
from offroad_perception.video.encoder import EncodedFrame, Encoder
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.sender import Sender
from offroad_perception.video.settings import VideoSettings

KEYFRAME_INTERVAL_S = 60.0  # the link asks for the ones that it needs
LEAST_BITS_A_FRAME = 6000  # on the wire; below this most of a frame would be headers
LEAST_FRAME_RATE = 8.0
LEAST_BITRATE = 20_000
# Most encoders restart, with a keyframe, for a new rate, and all do for a new size.
RATE_STEP, RISES_APART_S, GROWS_AFTER_S = 1.04, 0.5, 2.0


def size_for(size: tuple[int, int], bitrate: int, frame_rate: float) -> tuple[int, int]:
    return size


class Streamer:
    def __init__(self, settings: VideoSettings, sender: Sender, clock: Callable[[], float]) -> None:
        self.encoder = Encoder(settings, keyframe_interval_s=KEYFRAME_INTERVAL_S)
        self._sender, self._clock = sender, clock
        self._sizes = (0, 0), (0, 0)  # the camera's, and the encoded
        self._due_s = self._retuned_s = self._size_needed_s = -math.inf

    def send(
        self, picture: Picture, label: Label, captured_s: float, keyframe: bool = False
    ) -> EncodedFrame | None:
        """None if the frame was left out."""
        sender, now = self._sender, self._clock()
        if now < self._due_s or not sender.has_room(now):
            return None
        gap_s = min(LEAST_BITS_A_FRAME / sender.rate, 1 / LEAST_FRAME_RATE)
        self._due_s = max(self._due_s + gap_s, now + gap_s / 2)
        self._retune(now)
        size = picture.shape[1], picture.shape[0]
        if (smaller := self._encoded_size(size, now)) != size:
            picture = shrink(picture, smaller)
        encoded = self.encoder.encode(picture, now, keyframe or sender.keyframe_due(now))
        now = self._clock()
        sender.send_frame(encoded, label, size, now - captured_s, now)
        return encoded

    def _retune(self, now: float) -> None:
        wanted = max(LEAST_BITRATE, self._sender.video_bitrate(self.encoder.frame_rate, now))
        change = wanted / self.encoder.bitrate
        if change < 1 / RATE_STEP or (change > RATE_STEP and now - self._retuned_s > RISES_APART_S):
            self.encoder.bitrate, self._retuned_s = round(wanted), now

    def _encoded_size(self, size: tuple[int, int], now: float) -> tuple[int, int]:
        wanted = size_for(size, self.encoder.bitrate, self.encoder.frame_rate)
        if size != self._sizes[0] or wanted <= self._sizes[1]:
            self._sizes, self._size_needed_s = (size, wanted), now
        elif now - self._size_needed_s > GROWS_AFTER_S:
            self._sizes = size, wanted
        return self._sizes[1]
