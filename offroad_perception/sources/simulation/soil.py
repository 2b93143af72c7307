"""The ground's textures, from above: its colours and shadows, and the fine grain laid on them."""

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation.sprites import Sprites
from offroad_perception.sources.simulation.texture import mix, noise, ramp, to_bytes
from offroad_perception.sources.simulation.trail import PERIOD_M
from offroad_perception.sources.simulation.world import HALF_BREADTH_M, Kind, World

# Texels are longer along x because a driver sees that direction foreshortened.
COLOUR_TEXELS_PER_M = 8, 16
GRAIN_TEXELS_PER_M = 64, 128
GRAIN_SIZE = 512
GRASS = (76, 116, 104)
SHADOW = np.array([-0.3, 0.55])  # where the shadow of a point 1 m up falls

_SHAPE = (
    round(2 * HALF_BREADTH_M * COLOUR_TEXELS_PER_M[1]),
    round(PERIOD_M * COLOUR_TEXELS_PER_M[0]),
)
_ROWS_AT_ONCE = 64


def colours(rng: np.random.Generator, world: World, sprites: Sprites) -> Array:
    """One period of the world. Rows go up in y, and the fourth channel is 255 on bare earth."""
    trail = world.trail
    x = (np.arange(_SHAPE[1]) + 0.5) / COLOUR_TEXELS_PER_M[0]
    y = (np.arange(_SHAPE[0], dtype=np.float32) + 0.5) / COLOUR_TEXELS_PER_M[1] - HALF_BREADTH_M
    centre, left, right, rough = np.array(
        [trail.centre(x), trail.edge(x, 1), trail.edge(x, -1), trail.roughness(x)], np.float32
    )
    dryness = noise(rng, _SHAPE, (12, 40), 5, 0.7)
    mottle = noise(rng, _SHAPE, (96, 240), 4, 0.95)
    ruts = noise(rng, (128, _SHAPE[1]), (16, 30), 4, 0.85)
    shade = _shadows(world, sprites)
    texture = np.zeros((*_SHAPE, 4), np.uint8)
    # In strips, or the float intermediates would outweigh everything that is kept.
    for top in range(0, _SHAPE[0], _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        here, speckle = y[rows, None], mottle[rows]
        ground = mix((60, 104, 82), (84, 126, 122), ramp(dryness[rows], -1.2, 1.8))
        ground *= (1 + 0.11 * speckle)[..., None]
        inside_m = np.minimum(left - here, here - right) + 0.04 * speckle
        if inside_m.max() > -0.6:
            earth = _earth(here - centre, ruts, speckle, ramp(rough, -0.15, 0.15))
            ground = mix(ground, (84, 122, 128), 0.7 * ramp(inside_m + 0.1 * speckle, -0.5, 0.1))
            bare = ramp(inside_m, -0.09, 0.09)
            ground = mix(ground, earth, bare)
            texture[rows, :, 3] = to_bytes(255 * bare)
        ground *= mix((1, 1, 1), (0.52, 0.45, 0.4), shade[rows] / np.float32(255))
        ground = mix(ground, GRASS, ramp(np.abs(here), HALF_BREADTH_M - 3, HALF_BREADTH_M))
        texture[rows, :, :3] = to_bytes(ground)
    return texture


def _earth(left_m: Array, ruts: Array, speckle: Array, stony: Array) -> Array:
    column = np.tile(np.arange(_SHAPE[1], dtype=np.float32), (len(left_m), 1))
    streaks = cv2.remap(ruts, column, 64 + 28 * left_m, cv2.INTER_LINEAR)
    tracks = np.exp(-(((np.abs(left_m) - 0.68) / 0.32) ** 2))
    earth = mix((116, 128, 138), (148, 157, 167), tracks * (1 - 0.5 * stony))
    wear = 1 + 0.065 * streaks + (0.025 + 0.1 * stony) * speckle - 0.06 * stony
    return np.asarray(earth * wear[..., None])


def _shadows(world: World, sprites: Sprites) -> Array:
    shade = np.zeros(_SHAPE, np.uint8)
    scale, origin = np.array(COLOUR_TEXELS_PER_M), np.array([0, -HALF_BREADTH_M])
    sideways = np.array([SHADOW[1], -SHADOW[0]]) / np.hypot(*SHADOW)
    for thing, number in zip(world.fixtures, sprites.numbers(world.fixtures), strict=True):
        is_tree = thing["kind"] <= Kind.CONIFER
        outline = cv2.extractChannel(sprites.images[number][2 if is_tree else 5], 3)
        foot = (np.array([thing["x"], thing["y"]]) - origin) * scale - 0.5
        across = 2 * thing["spread"] * sideways * scale
        up = (thing["height"] + thing["radius"]) * SHADOW * scale
        corner = foot + up - across / 2
        corners = np.array([corner, corner + across, corner - up, corner + across - up])
        base = thing["radius"] * scale * (0.8 if thing["kind"] == Kind.WEEDS else 1.05)
        low = np.floor(np.minimum(corners.min(axis=0), foot - base)).astype(int) - 1
        high = np.ceil(np.maximum(corners.max(axis=0), foot + base)).astype(int) + 2
        warp = np.column_stack([across / outline.shape[1], -up / outline.shape[0], corner - low])
        cast = cv2.warpAffine(outline, warp, (high - low).tolist())
        centre, axes = (np.rint(16 * each).astype(int).tolist() for each in (foot - low, base))
        cv2.ellipse(cast, centre, axes, 0, 0, 360, (255,), -1, cv2.LINE_AA, 4)
        _darken(shade, cast // 2 if thing["kind"] == Kind.WEEDS else cast, low)
    for shore in world.puddles:
        mud = (shore - shore.mean(axis=0)) * 1.22 + shore.mean(axis=0)
        texels = np.rint(((mud - origin) * scale - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(shade, [texels], (170,), cv2.LINE_AA, 4)
    return cv2.GaussianBlur(shade, (3, 3), 0.6)


def _darken(shade: Array, cast: Array, corner: Array) -> None:
    rows = np.clip(corner[1] + np.arange(cast.shape[0]), 0, _SHAPE[0] - 1)
    where = np.ix_(rows, (corner[0] + np.arange(cast.shape[1])) % _SHAPE[1])
    shade[where] = np.maximum(shade[where], cast)


def grain(rng: np.random.Generator) -> Array:
    """A tile to multiply by, with 128 as one: grass in three channels and gravel in the fourth."""
    shape = GRAIN_SIZE, GRAIN_SIZE
    blades = noise(rng, shape, (80, 128), 3, 0.9)
    tufts = noise(rng, shape, (20, 32), 2, 0.9)
    straw = ramp(noise(rng, shape, (32, 64), 3, 1.1), 0.5, 2.2)
    grass = mix((123, 126, 122), (160, 144, 166), straw)
    grass *= np.exp(0.19 * blades + 0.12 * tufts - 0.03)[..., None]
    gravel = to_bytes(128 + 12 * noise(rng, shape, (32, 32), 5, 1.25))
    for x, y, size, tone in rng.random((2200, 4)).tolist():
        radius = 0.7 + 1.9 * size**8
        axes = round(16 * radius), round(19 * radius)
        column, row = round(16 * GRAIN_SIZE * x), round(16 * GRAIN_SIZE * y)
        for shift, value in ((axes[0] // 2, 76), (0, 120 + 75 * tone)):
            centre = column - shift, row + shift
            cv2.ellipse(gravel, centre, axes, 0, 0, 360, (value,), -1, cv2.LINE_AA, 4)
    return np.dstack([to_bytes(grass), gravel])
