"""Pictures into the link. A narrower link gets fewer bits, then fewer pixels, then fewer frames."""

import math
from collections.abc import Callable

from offroad_perception.arrays import Picture
from offroad_perception.video.codecs import HEADROOM
from offroad_perception.video.encoder import EncodedFrame, Encoder
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.sender import Sender
from offroad_perception.video.scaling import size_for
from offroad_perception.video.settings import VideoSettings

KEYFRAME_INTERVAL_S = 60.0  # the link asks for the ones that it needs
LEAST_BITS_A_FRAME = 6000  # on the wire; below this most of a frame would be headers
LEAST_FRAME_RATE = 8.0
LEAST_BITRATE = 20_000
# The least change of rate, and the time between rises. A restart costs a keyframe.
IN_STRIDE, BY_RESTARTING = (1.03, 0.3), (1.1, 2.0)
# So does a new size, so the rate must be well short of one, or have been enough for a while.
SHRINKS_SHORT_BY, GROWS_AFTER_S = 1.4, 2.0


class Streamer:
    def __init__(self, settings: VideoSettings, sender: Sender, clock: Callable[[], float]) -> None:
        self.encoder = Encoder(settings, keyframe_interval_s=KEYFRAME_INTERVAL_S)
        self._sender, self._clock = sender, clock
        self._sizes = (0, 0), (0, 0)  # the camera's, and the encoded
        self._due_s = self._retuned_s = self._size_needed_s = -math.inf
        self._offered_s, self._paused_s = clock(), 0.0

    def send(
        self, picture: Picture, label: Label, captured_s: float, keyframe: bool = False
    ) -> EncodedFrame | None:
        """None if the frame was left out."""
        sender, now = self._sender, self._clock()
        since_s, self._offered_s = now - self._offered_s, now
        if not sender.has_room(now):
            self._paused_s += since_s  # hidden from the encoder, which would make up for it
            return None
        if now < self._due_s:
            return None
        gap_s = min(LEAST_BITS_A_FRAME / sender.rate, 1 / LEAST_FRAME_RATE)
        self._due_s = max(self._due_s + gap_s, now + gap_s / 2)
        self._retune(now)
        size = picture.shape[1], picture.shape[0]
        smaller = self._encoded_size(size, now)
        keyframe |= sender.keyframe_due(now)
        encoded = self.encoder.encode(picture, now - self._paused_s, keyframe, smaller)
        now = self._clock()
        sender.send_frame(encoded, label, size, now - captured_s, now)
        return encoded

    def _retune(self, now: float) -> None:
        wanted = max(LEAST_BITRATE, self._sender.video_bitrate(self.encoder.frame_rate, now))
        change = wanted / self.encoder.bitrate
        step, apart_s = IN_STRIDE if self.encoder.name in HEADROOM else BY_RESTARTING
        if change < 1 / step or (change > step and now - self._retuned_s > apart_s):
            self.encoder.bitrate, self._retuned_s = round(wanted), now

    def _encoded_size(self, size: tuple[int, int], now: float) -> tuple[int, int]:
        bitrate, frame_rate = self.encoder.bitrate, self.encoder.frame_rate
        present = self._sizes[1] if size == self._sizes[0] else size
        best = size_for(size, bitrate, frame_rate)
        if best <= present:
            self._size_needed_s = now
        too_large = size_for(size, round(SHRINKS_SHORT_BY * bitrate), frame_rate) < present
        self._sizes = (
            size,
            best if too_large or now - self._size_needed_s > GROWS_AFTER_S else present,
        )
        return self._sizes[1]
