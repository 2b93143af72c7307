"""Sprites of plants, built leaf by leaf and lit from the upper right.

Places are (right, up, towards the viewer) in pixels, from the middle of the sprite's foot.
"""

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation.texture import Colour, mix, noise, to_bytes, with_alpha
from offroad_perception.sources.simulation.world import TRUNK_SHARE

_LIGHT = np.array([0.5, 0.8, 0.33])
_SHADE = (22, 29, 21)


def tree(rng: np.random.Generator, leaf: Colour) -> Array:
    width, height = 384, 448
    bearings = _directions(rng, 150)
    bearings = bearings[bearings[:, 2] > -0.55]
    reach = rng.uniform(0.3, 1, (len(bearings), 1)) ** 0.45
    boughs = bearings * reach * (162, 138, 150) + (0, 286, 0)
    sprite = _trunk(rng, width, height, boughs[::6])
    offsets = _directions(rng, len(boughs) * 190).reshape(len(boughs), -1, 3)
    offsets *= rng.uniform(0.1, 1.2, (*offsets.shape[:2], 1)) ** 0.6
    sizes = rng.uniform(15, 29, (len(boughs), 1, 1))
    places = boughs[:, None] + offsets * sizes * (1, 0.62, 1)
    of_bough = 0.3 * (bearings * reach) @ _LIGHT + rng.normal(0, 0.08, len(boughs))
    light = 0.36 + of_bough[:, None] + 0.33 * offsets @ _LIGHT
    return _add_leaves(rng, sprite, places, light, leaf, 2)


def conifer(rng: np.random.Generator, leaf: Colour) -> Array:
    width, height, count = 192, 448, 170
    sprite = _trunk(rng, width, height, np.empty((0, 3)))
    down = np.linspace(0.002, 1, count)[:, None] ** 0.7
    bearing = rng.uniform(0, 2 * np.pi, (count, 1))
    out = rng.random((count, 130)) ** 0.7
    reach = out * (3 + 86 * down) * rng.uniform(0.65, 1, (count, 1))
    up = 440 - 310 * down - 0.5 * reach + 0.2 * reach * out**2
    fuzz = rng.normal(0, 1, (*out.shape, 3)) * (1.2 + 2.2 * down[..., None])
    places = np.dstack([reach * np.cos(bearing), up, reach * np.sin(bearing)]) + fuzz
    light = 0.05 + 0.5 * out**2 + 0.2 * np.cos(bearing) * out + 0.05 * fuzz[..., 1]
    return _add_leaves(rng, sprite, places, light, leaf, 2)


def bush(rng: np.random.Generator, leaf: Colour) -> Array:
    width, height = 240, 168
    sprite = np.zeros((height, width, 4), np.uint8)
    cv2.ellipse(sprite, (120, 132), (98, 84), 0, 180, 360, (*_SHADE, 255), -1)
    cv2.ellipse(sprite, (120, 132), (98, 27), 0, 0, 180, (*_SHADE, 255), -1)
    bearings = _directions(rng, 170)
    bearings[:, 1:] = np.abs(bearings[:, 1:])
    shoots = bearings * rng.uniform(0.72, 1, (len(bearings), 1)) * (108, 134, 100)
    shoots[:, 1] += 30 - 0.26 * shoots[:, 2]
    offsets = rng.normal(0, 0.55, (len(shoots), 75, 3))
    places = shoots[:, None] + offsets * rng.uniform(7, 13, (len(shoots), 1, 1))
    of_shoot = 0.45 * bearings @ _LIGHT + rng.normal(0, 0.09, len(shoots))
    light = 0.16 + of_shoot[:, None] + 0.26 * offsets @ _LIGHT
    return _add_leaves(rng, sprite, places, light, leaf, 2)


def weeds(rng: np.random.Generator, leaf: Colour) -> Array:
    width, height, count = 192, 128, 420
    bearing, out = rng.uniform(0, 2 * np.pi, (count, 1)), np.sqrt(rng.random((count, 1)))
    right, towards = out * np.cos(bearing), out * np.sin(bearing)
    grown = np.linspace(0, 1, 110)[None]
    length = rng.uniform(0.3, 1, (count, 1)) * (112 - 62 * out**2)
    lean = (0.2 * right + rng.normal(0, 0.22, (count, 1))) * length
    up = 20 - 19 * towards + length * grown
    places = np.dstack([80 * right + lean * grown**2, up, towards + 0 * grown])
    light = 0.25 + 0.6 * grown * length / 80 + 0.1 * right + rng.normal(0, 0.16, (count, 1))
    return _add_leaves(rng, np.zeros((height, width, 4), np.uint8), places, light, leaf, 1)


def _directions(rng: np.random.Generator, count: int) -> Array:
    vectors = rng.normal(size=(count, 3))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _trunk(rng: np.random.Generator, width: int, height: int, boughs: Array) -> Array:
    up = np.linspace(1, 0, height, dtype=np.float32)[:, None]
    radius = TRUNK_SHARE * width / 2 * (0.74 - 0.7 * up + 0.22 * np.exp(-30 * up))
    sway = 4 * up * np.sin(9 * up + rng.uniform(0, 2 * np.pi))
    across = (np.arange(width) - (width - 1) / 2 - sway) / radius
    bark = noise(rng, (height, width), (height // 5, width // 2), 2, 1)
    light = (0.42 + 0.3 * np.clip(across, -1, 1) + 0.16 * bark) * np.maximum(1 - 1.6 * up, 0.3)
    wood = np.clip((1 - np.abs(across)) * radius + 0.5, 0, 1) * (up < 0.85)
    sprite = with_alpha(mix((24, 26, 27), (104, 116, 128), light), wood)
    grown = np.linspace(0, 1, 9)
    for right, top, _ in boughs:
        fork = max(rng.uniform(0.45, 0.75) * top, 0.27 * height)
        rise = fork + (top - fork) * grown**0.8 + rng.normal(0, 1.5, 9)
        limb = np.column_stack([width / 2 + right * grown**1.3, height - rise]).astype(np.int32)
        for end, thickness in ((9, 1), (6, 2), (3, 3)):
            cv2.polylines(sprite, [limb[:end]], False, (32, 37, 40, 255), thickness)
    return sprite


def _add_leaves(
    rng: np.random.Generator, sprite: Array, places: Array, light: Array, leaf: Colour, size: int
) -> Array:
    height, width = sprite.shape[:2]
    back_to_front = np.argsort(places[..., 2].ravel(), kind="stable")
    right, up, _ = places.reshape(-1, 3)[back_to_front].T
    light = light.ravel()[back_to_front] * rng.lognormal(0, 0.16 * size, len(up))
    colours = np.full((len(up), 4), 255, np.uint8)
    colours[:, :3] = to_bytes(mix(_SHADE, leaf, np.clip(light, 0, 1.5)))
    rows, columns = (height - up).astype(int), (width / 2 + right).astype(int)
    inside = (rows >= 0) & (rows <= height - size) & (columns >= 0) & (columns <= width - size)
    patch = (np.arange(size)[:, None] * width + np.arange(size)).ravel()
    pixels = (rows * width + columns)[inside, None] + patch
    sprite.view(np.uint32).put(pixels, np.repeat(colours.view(np.uint32)[inside], size**2))
    return sprite
