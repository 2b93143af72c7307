"""The link's own code and a real codec, on a seeded channel and a simulated clock.

link_designs.py and the tests use it.
"""

import heapq
import itertools
import zlib
from collections.abc import Callable
from functools import partial

from benchmarks.link_channel import FRAME_RATE, Losses, Radio, Run, Scenery
from offroad_perception.arrays import Picture
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.packets import on_the_wire
from offroad_perception.video.link.receiver import Receiver
from offroad_perception.video.link.screen import CHECK_PERIOD_S, Screen
from offroad_perception.video.link.sender import Sender
from offroad_perception.video.link.settings import Wish
from offroad_perception.video.link.streamer import Streamer
from offroad_perception.video.settings import VideoSettings

PIPELINE_S = 0.03  # from the camera to the encoder's output
STATION_AHEAD_S = 12_345.0


class Simulation:
    def __init__(self, radio: Radio, seed: int = 0, cap: int = 0, codec: str = "h264") -> None:
        self.radio, self.now = radio, 0.0
        self.settings = VideoSettings(bitrate=cap or radio.rate, codec=codec, encoder="software")
        self.camera: Callable[[int], Picture | None] = Scenery()
        self.reports_arrive = True
        self.result = Run(radio, [], [], [])
        self.marked: list[tuple[float, Picture]] = []
        self.wishes: list[Wish] = []
        self.keyframes: list[float] = []
        self._truth: dict[Label, int] = {}
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order, self._busy_until_s = itertools.count(), 0.0
        self._outward, self._return = Losses(radio, 2 * seed), Losses(radio, 2 * seed + 1)
        self.start_robot()
        self.start_station()
        self.every(1 / FRAME_RATE, self._capture)
        self.every(0.1, lambda: self.sender.tick(self.now))
        self.every(CHECK_PERIOD_S, self._look)

    def start_robot(self) -> None:
        self.sender = Sender(self._transmit, self.settings.bitrate)
        self.streamer = Streamer(self.settings, self.sender, lambda: self.now)
        self._witness = Decoder()

    def start_station(self) -> None:
        self.receiver = Receiver(self._report)
        self.screen = Screen(self.receiver, lambda: self.station_now)

    @property
    def station_now(self) -> float:
        return self.now + STATION_AHEAD_S

    def at(self, time_s: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._events, (time_s, next(self._order), action))

    def every(self, period_s: float, action: Callable[[], None]) -> None:
        def again() -> None:
            action()
            self.every(period_s, action)

        self.at(self.now + period_s, again)

    def run(self, until_s: float = 0.0) -> Run:
        while self._events[0][0] < (until_s or self.radio.seconds):
            self.now, _, action = heapq.heappop(self._events)
            action()
        return self.result

    def deliver(self, data: bytes) -> None:
        self.receiver.take_packet(data, self.station_now)
        self._look()

    def _capture(self) -> None:
        label, captured_s = Label(len(self.result.captured), 0, "camera"), self.now - PIPELINE_S
        self.result.captured.append(captured_s)
        picture = self.camera(label.sec)
        if picture is not None and (encoded := self.streamer.send(picture, label, captured_s)):
            decoded = self._witness.decode(encoded, picture.shape[1::-1])
            self._truth[label] = fingerprint(decoded)
            self.keyframes += [self.now] * encoded.keyframe

    def _transmit(self, data: bytes) -> None:
        size, rate = on_the_wire(data), self.radio.rate_at(self.now)
        self.result.wire.append((self.now, size))
        if (self._busy_until_s - self.now) * rate / 8 + size <= self.radio.buffer_bytes:
            self._busy_until_s = max(self._busy_until_s, self.now) + 8 * size / rate
            if not self._outward.drops(self._busy_until_s):
                self.at(self._busy_until_s + self.radio.delay_s, partial(self.deliver, data))

    def _report(self, data: bytes) -> None:
        if self.reports_arrive and not self._return.drops(self.now):
            self.at(self.now + self.radio.delay_s, partial(self._hear, data))

    def _hear(self, data: bytes) -> None:
        if wish := self.sender.take_report(data, self.now):
            self.wishes.append(wish)

    def _look(self) -> None:
        self.receiver.report(self.station_now)
        for picture, label in self.screen.update():
            if fingerprint(picture) == self._truth[label]:
                self.result.shown.append((self.now, self.now - self.result.captured[label.sec]))
            else:
                self.marked.append((self.now, picture))


def fingerprint(picture: Picture) -> int:
    return zlib.crc32(picture.tobytes())
