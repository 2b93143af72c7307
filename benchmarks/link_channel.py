"""Bad radios, and how a run over one is scored. The simulation and the real trial share them."""

import math
import random
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from offroad_perception.arrays import Picture

FRAME_RATE = 30
BUFFER_BYTES = 64_000  # 0.5 s at 1 Mbit/s, and 1.7 s at 300 kbit/s
SETTLING_S = 3.0


@dataclass(frozen=True)
class Radio:
    """Loss and delay apply both ways. Times count from the start of the run."""

    rate: int = 1_000_000
    loss: float = 0.0
    fade_s: float = 0.0  # if set, the loss comes as fades that last this long on average
    delay_s: float = 0.05
    narrow: tuple[float, float, int] = (0, 0, 0)  # from, until, and the rate meanwhile
    outage: tuple[float, float] = (0, 0)
    buffer_bytes: int = BUFFER_BYTES
    seconds: float = 30.0

    def rate_at(self, time_s: float) -> int:
        start_s, end_s, rate = self.narrow
        return rate if start_s <= time_s < end_s else self.rate


RADIOS = {
    "clean": Radio(seconds=15),
    "5%": Radio(loss=0.05),
    "15%": Radio(loss=0.15),
    "bursts": Radio(loss=0.05, fade_s=0.04),
    "fall": Radio(rate=2_000_000, narrow=(5, 15, 300_000), seconds=26),
    "outage-5": Radio(outage=(5, 10), seconds=14),
    "outage-60": Radio(outage=(4, 64), seconds=69),
}


class Losses:
    """One direction's."""

    def __init__(self, radio: Radio, seed: int) -> None:
        self._radio, self._random = radio, random.Random(seed)
        self._fading, self._until_s = True, 0.0

    def drops(self, time_s: float) -> bool:
        radio = self._radio
        if radio.outage[0] <= time_s < radio.outage[1]:
            return True
        if not radio.fade_s:
            return self._random.random() < radio.loss
        while self._until_s <= time_s:
            self._fading = not self._fading
            mean_s = radio.fade_s * (1 if self._fading else 1 / radio.loss - 1)
            self._until_s += self._random.expovariate(1 / mean_s)
        return self._fading


class Scenery:
    """Small pictures that are cheap to make, but that take all the bits an encoder is given."""

    def __init__(self, size: tuple[int, int] = (320, 180)) -> None:
        noise = np.random.default_rng(0).integers(0, 256, (size[1] + 64, size[0] + 64, 3), np.uint8)
        self._ground, self._size = cv2.GaussianBlur(noise, (3, 3), 0), size

    def __call__(self, number: int) -> Picture:
        turn = number / 40
        matrix = cv2.getRotationMatrix2D((100, 100), 9 * math.sin(turn), 1.1 + math.cos(turn) / 10)
        return cv2.warpAffine(self._ground, matrix, self._size, borderMode=cv2.BORDER_REFLECT)


@dataclass(frozen=True)
class Run:
    radio: Radio
    captured: list[float]  # when each frame was
    shown: list[tuple[float, float]]  # when each intact, unmarked one was, and its age
    wire: list[tuple[float, int]]  # when the robot sent each packet, and its bytes

    def _steady(self) -> list[tuple[float, float]]:
        return [each for each in self.shown if self._counts(each[0] - each[1])]

    def _counts(self, captured_s: float) -> bool:
        return SETTLING_S <= captured_s < self.radio.seconds - 1

    @property
    def intact(self) -> float:
        return len(self._steady()) / sum(map(self._counts, self.captured))

    def age_s(self, percentile: float) -> float:
        return float(np.percentile([age for _, age in self._steady()] or [math.nan], percentile))

    @property
    def longest_freeze_s(self) -> float:
        times = [SETTLING_S, *(at for at, _ in self.shown if at > SETTLING_S), self.radio.seconds]
        return max(later - earlier for earlier, later in pairwise(times))

    def bitrate(self, start_s: float = SETTLING_S, end_s: float = math.inf) -> float:
        end_s = min(end_s, self.radio.seconds)
        return 8 * sum(size for at, size in self.wire if start_s <= at < end_s) / (end_s - start_s)

    def current_again_s(self, start_s: float, end_s: float, age_s: float = 0.3) -> float:
        """How long after `start_s` pictures were next this fresh for a second on end."""
        fresh = [at for at, age in self.shown if start_s < at < end_s and age < age_s]
        for index, at in enumerate(fresh):
            second = [each for each in fresh[index:] if each < at + 1] + [at + 1]
            if max(later - earlier for earlier, later in pairwise(second)) < age_s:
                return at - start_s
        return math.inf

    def regained_s(self, share: float = 0.7) -> float:
        """From the link's return to the end of the first second with this share of the rate."""
        start_s = self.radio.narrow[1]
        for after_s in np.arange(1, self.radio.seconds - start_s, 0.1).tolist():
            if self.bitrate(start_s + after_s - 1, start_s + after_s) >= share * self.radio.rate:
                return after_s
        return math.inf

    def live_after_s(self, start_s: float) -> float:
        return min((at - start_s for at, _ in self.shown if at > start_s + 0.05), default=math.inf)
