"""The course of the trail, the hazards on it, and the ways round them."""

from dataclasses import dataclass

import numpy as np

from offroad_perception.arrays import Array

PERIOD_M = 240.0  # the world repeats along x, so an endless drive needs no more memory
HALF_WIDTH_M = 1.5
PUDDLE_HALF_LENGTH_M = 1.4
PUDDLE_HALF_WIDTH_M = 0.75

_HAZARD_COUNT = 14
_SWERVE_M = 7.5  # under half the gap between hazards, so that swerves never add up


def wrapped(along_m: Array) -> Array:
    """A difference in x, taken to the nearest repeat of the world."""
    return np.asarray((along_m + PERIOD_M / 2) % PERIOD_M - PERIOD_M / 2)


@dataclass(frozen=True)
class Hazard:
    """A rock or a puddle that covers one side of the trail."""

    x: float
    y: float
    side: int  # 1 is left
    half_width_m: float
    is_puddle: bool


class Trail:
    """Lines along the trail, each as y for any x."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._bends = _Waves(rng, {2: 2.2, 3: 1.5, 5: 1.5, 8: 0.45})
        self._edges = {
            side: _Waves(rng, {17: 0.04, 43: 0.03, 101: 0.02, 233: 0.015}) for side in (-1, 1)
        }
        self._roughness = _Waves(rng, {3: 1.0, 7: 0.6})
        self.hazards = [self._hazard(rng, number) for number in range(_HAZARD_COUNT)]

    def _hazard(self, rng: np.random.Generator, number: int) -> Hazard:
        x = 10 + number * PERIOD_M / _HAZARD_COUNT + rng.uniform(-1, 1)
        is_puddle = number % 3 == 0
        side = int(rng.choice([-1, 1]))
        half_width = PUDDLE_HALF_WIDTH_M if is_puddle else rng.uniform(0.38, 0.55)
        y = self.centre(np.array(x)) + side * (half_width + rng.uniform(0.25, 0.35))
        return Hazard(x, float(y), side, half_width, is_puddle)

    def centre(self, x: Array) -> Array:
        return np.asarray(self._bends(x) - self._bends(np.zeros(())))

    def heading(self, x: Array) -> Array:
        return np.asarray(np.arctan2(self.centre(x + 0.5) - self.centre(x - 0.5), 1.0))

    def edge(self, x: Array, side: int) -> Array:
        return self._beside(x, side * HALF_WIDTH_M + self._edges[side](x))

    def roughness(self, x: Array) -> Array:
        """Above zero where the trail is stony."""
        return self._roughness(x) - 0.6

    def open_way(self, x: Array) -> Array:
        """The middle of a lane, over 1.2 m wide, that nothing ever blocks."""
        return self._beside(x, -0.65 * self._swerve(x))

    def footpath(self, x: Array) -> Array:
        """The left edge, but out on the grass wherever a hazard or the open way needs the room."""
        return self._beside(x, HALF_WIDTH_M - 0.2 + 1.0 * np.abs(self._swerve(x)))

    def _beside(self, x: Array, left_m: Array) -> Array:
        return np.asarray(self.centre(x) + left_m / np.cos(self.heading(x)))

    def _swerve(self, x: Array) -> Array:
        places, sides = np.array([(each.x, each.side) for each in self.hazards]).T
        away = np.minimum(np.abs(wrapped(np.asarray(x)[..., None] - places)) / _SWERVE_M, 1)
        return np.asarray((0.5 + 0.5 * np.cos(np.pi * away)) @ sides)


class _Waves:
    """A sum of sines with random phases, given as {waves in a period: amplitude}."""

    def __init__(self, rng: np.random.Generator, amplitudes: dict[int, float]) -> None:
        self._rates = 2 * np.pi / PERIOD_M * np.array(list(amplitudes))
        self._amplitudes = np.array(list(amplitudes.values()))
        self._phases = rng.uniform(0, 2 * np.pi, len(amplitudes))

    def __call__(self, x: Array) -> Array:
        angles = np.asarray(x)[..., None] * self._rates + self._phases
        return np.asarray(np.sin(angles) @ self._amplitudes)
