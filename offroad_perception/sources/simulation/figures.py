"""Sprites of rocks and of the walker, lit from the upper right."""

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation.texture import Colour, mix, noise, ramp, with_alpha

_SKIN, _HAIR, _BOOTS = (122, 148, 196), (30, 38, 52), (30, 34, 40)
_JACKET, _SLEEVES, _TROUSERS, _PACK = (44, 62, 186), (38, 52, 160), (84, 62, 48), (44, 44, 42)


def rock(rng: np.random.Generator) -> Array:
    shape = 128, 176
    down, right = np.mgrid[0 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    up = np.where(down < 0.76, (0.76 - down) / 0.76, (0.76 - down) / 0.24)
    # A dome with flat faces struck off it, as weathered stone breaks.
    relief = np.sqrt(np.maximum(1.1 - right**2 - np.maximum(up, 0) ** 2, 0))
    edge = np.hypot(right, up)
    for angle in np.linspace(0.3, np.pi - 0.3, 6) + rng.normal(0, 0.15, 6):
        outwards = right * np.cos(angle) + np.maximum(up, 0) * np.sin(angle)
        edge = np.maximum(edge, outwards / rng.uniform(0.8, 0.97))
        slope = rng.uniform(0.4, 1.3)
        relief = np.minimum(relief, 0.88 * np.hypot(1, slope) - slope * outwards)
    fall, rise = np.gradient(60 * relief + 1.5 * noise(rng, shape, (5, 6), 5, 0.5))
    facing = (-0.55 * rise + 0.8 * fall + 0.3) / np.sqrt(1 + rise**2 + fall**2)
    light = (0.3 + 0.95 * np.maximum(facing, 0)) * (1 + 0.09 * noise(rng, shape, (16, 22), 4, 1))
    light *= 0.45 + 0.55 * ramp(
        np.where(up < 0, edge, 0) * np.abs(np.minimum(up, 0)) ** 0.3, 1, 0.4
    )
    stone = mix((160, 163, 164), (104, 132, 128), ramp(noise(rng, shape, (4, 5), 5, 0.8), 0.2, 1.6))
    outline = ramp(edge + 0.015 * noise(rng, shape, (8, 10), 3), 0.99, 0.96)
    return with_alpha(stone * light[..., None], outline)


def walker(phase: float) -> Array:
    """A hiker, seen from the front, `phase` (0 to 1) of the way through two steps."""
    sprite = np.zeros((360, 128, 4), np.uint8)  # 5 mm a pixel
    swing = float(np.sin(2 * np.pi * phase))
    x, y = 64 + 3 * swing, 3 + 4 * swing**2

    def stroke(colour: Colour, thickness: int, *points: tuple[float, float]) -> None:
        line = np.rint(np.array(points) * 16).astype(np.int32)
        # Narrower and brighter towards the light, which rounds the limb.
        for share in (1, 0.8, 0.6, 0.4):
            lit = [min(part * (1.3 - 0.65 * share), 255) for part in colour]
            shifted = line + np.array([round(4 * thickness * (1 - share)), 0], np.int32)
            width = max(round(thickness * share), 1)
            cv2.polylines(sprite, [shifted], False, (*lit, 255), width, shift=4)

    stroke(_PACK, 52, (x, y + 66), (x, y + 130))
    for side in (-1, 1):
        lift = max(side * swing, 0)
        knee, ankle = (64 + side * 18, 258 - 10 * lift), (64 + side * 15, 336 - 28 * lift)
        stroke(_BOOTS, 21, ankle, (ankle[0] + side * 2, ankle[1] + 13))
        stroke(_TROUSERS, 23, knee, (ankle[0], ankle[1] - 6))
        stroke(_TROUSERS, 31, (x + side * 16, y + 180), knee)
    stroke(_SKIN, 17, (x, y + 40), (x, y + 58))
    for side in (-1, 1):
        elbow = x + side * 46, y + 122
        wrist = x + side * 45 + 5 * swing, y + 166 + 10 * side * swing
        stroke(_SKIN, 14, wrist, (wrist[0], wrist[1] + 14))
        stroke(_SLEEVES, 20, (x + side * 35, y + 72), elbow, wrist)
        stroke(
            _JACKET, 38, (x + side * 17, y + 76), (x + side * 13, y + 130), (x + side * 15, y + 166)
        )
    for side in (-1, 1):
        stroke(
            _PACK, 7, (x + side * 20, y + 58), (x + side * 22, y + 100), (x + side * 30, y + 128)
        )
    stroke(_HAIR, 33, (x, y + 16), (x, y + 22))
    stroke(_SKIN, 27, (x, y + 26), (x, y + 34))
    stroke(_HAIR, 11, (x - 9, y + 12), (x + 9, y + 11))
    for side in (-1, 1):
        stroke(_HAIR, 3, (x + side * 4, y + 26), (x + side * 8, y + 26))
    return cv2.resize(sprite, (64, 180), interpolation=cv2.INTER_AREA)
