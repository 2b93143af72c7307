"""Pictures in, one packet each out, at a bitrate that holds whatever the frame rate does."""

from collections import deque
from dataclasses import dataclass

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType

from offroad_perception.arrays import Picture
from offroad_perception.video.codecs import HEADROOM, choose_encoder, open_encoder
from offroad_perception.video.colour import pack
from offroad_perception.video.pacing import frame_rate_of
from offroad_perception.video.scaling import Scaler
from offroad_perception.video.settings import VideoSettings

# An encoder that must restart for a new rate, at the cost of a keyframe, ignores small changes.
TOLERATED = 1.08
# With a small buffer x264 settles under its rate, so it is offered what it left unspent.
MOST_CREDIT_S, CREDIT_SPENT_IN_S = 0.06, 0.15


@dataclass(frozen=True)
class EncodedFrame:
    data: bytes  # one access unit; a keyframe carries its parameter sets
    codec: str
    keyframe: bool
    size: tuple[int, int]  # as encoded, before any padding


class Encoder:
    """`bitrate` may be set at any time. Keyframes also come on request and with a new size."""

    def __init__(
        self, settings: VideoSettings, frame_rate: float = 30.0, keyframe_interval_s: float = 10.0
    ) -> None:
        self.codec, self.bitrate = settings.codec, settings.bitrate
        self.name = choose_encoder(settings.codec, settings.encoder)
        self.frame_rate = frame_rate
        self._keyframe_interval_s = keyframe_interval_s
        self._credit_s, self._scale = 0.0, Scaler()
        self._times: deque[float] = deque(maxlen=31)
        self.context: VideoCodecContext | None = None
        self._opened_rate, self._opened_bitrate, self._count = frame_rate, self.bitrate, 0

    def encode(
        self,
        picture: Picture,
        time_s: float,
        keyframe: bool = False,
        size: tuple[int, int] | None = None,
    ) -> EncodedFrame:
        """`time_s` is on any steady clock; it only tells the frame rate. `size` is to scale to."""
        self._follow_frame_rate(time_s)
        size = size or (picture.shape[1], picture.shape[0])
        frame = self._scale(pack(picture), size)
        context = self._context_for(frame)
        frame.pts, self._count = self._count, self._count + 1
        if keyframe:
            frame.pict_type = PictureType.I
        [packet] = context.encode(frame)
        unspent_s = 1 / self.frame_rate - 8 * packet.size / self.bitrate
        self._credit_s = min(max(self._credit_s + unspent_s, -MOST_CREDIT_S), MOST_CREDIT_S)
        return EncodedFrame(bytes(packet), self.codec, packet.is_keyframe, size)

    def _follow_frame_rate(self, time_s: float) -> None:
        self._times.append(time_s)
        if len(self._times) > 4:
            self.frame_rate = frame_rate_of(self._times) or self.frame_rate

    def _context_for(self, frame: av.VideoFrame) -> VideoCodecContext:
        size, context = (frame.width, frame.height), self.context
        if context and (context.width, context.height) == size and self._retune(context):
            return context
        self.context = context = None  # so that the new one takes over its memory
        interval = max(1, round(self._keyframe_interval_s * self.frame_rate))
        self.context = open_encoder(self.name, size, self.frame_rate, self.bitrate, interval)
        self._opened_rate, self._opened_bitrate, self._count = self.frame_rate, self.bitrate, 0
        return self.context

    def _retune(self, context: VideoCodecContext) -> bool:
        """Bring the open encoder to the present rates, if it can be without a restart."""
        # It believes in the frame rate that it was opened with.
        speed = self.frame_rate / self._opened_rate
        wanted = round(self.bitrate / speed)
        reach = HEADROOM.get(self.name, TOLERATED)
        if not all(1 / reach <= ratio <= reach for ratio in (speed, wanted / self._opened_bitrate)):
            return False
        if self.name in HEADROOM:
            context.bit_rate = round(wanted * (1 + self._credit_s / CREDIT_SPENT_IN_S))
        return True
