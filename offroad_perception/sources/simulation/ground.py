"""Draws the ground plane, sharp near the vehicle and free of shimmer towards the horizon."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation import soil
from offroad_perception.sources.simulation.sprites import Sprites
from offroad_perception.sources.simulation.texture import shrunk
from offroad_perception.sources.simulation.trail import PERIOD_M
from offroad_perception.sources.simulation.view import SMOOTH, View, Window, linear
from offroad_perception.sources.simulation.world import HALF_BREADTH_M, World

_COLOUR_LEVELS, _GRAIN_LEVELS = 5, 5
_MARGIN = 240  # texels repeated at each end, so that no warp needs to wrap


class Ground:
    def __init__(self, rng: np.random.Generator, world: World, sprites: Sprites) -> None:
        self._colours = [
            cv2.copyMakeBorder(level, 0, 0, _MARGIN, _MARGIN, cv2.BORDER_WRAP)
            for level in shrunk(soil.colours(rng, world, sprites), _COLOUR_LEVELS, 2)
        ]
        # Tiled out to the distance at which each level is last used, as wrapping warps are slow.
        self._grains = []
        for level, tile in enumerate(shrunk(soil.grain(rng), _GRAIN_LEVELS, 2)):
            below, beside = round(1100 / 1.4**level), round(640 / 1.4**level)
            self._grains.append(cv2.copyMakeBorder(tile, 0, below, 0, beside, cv2.BORDER_WRAP))

    def draw(self, canvas: Array, view: View) -> None:
        if view.eye[2] <= 0:
            return
        rays = view.to_rays
        # From a pixel to the ground it sees, measured from the spot beneath the camera.
        to_ground = np.array([rays[0], rays[1], -rays[2] / view.eye[2]])
        for window, level in _bands(view):
            rows, columns = window
            from_window = to_ground @ [[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]]
            size = columns.stop - columns.start, rows.stop - rows.start
            band = self._band(view.eye, from_window, size, level)
            if level < _GRAIN_LEVELS + 1:
                canvas[window] = band
            else:
                below = linear(rays[2], rows, columns) < 0
                cv2.copyTo(band, below.view(np.uint8), canvas[window])

    def _band(self, eye: Array, to_ground: Array, size: tuple[int, int], level: int) -> Array:
        coarse = min(max(level - 3, 0), _COLOUR_LEVELS - 1)
        spot = np.array([eye[0] % PERIOD_M, eye[1] + HALF_BREADTH_M])
        scale = np.array(soil.COLOUR_TEXELS_PER_M) / 2**coarse
        warp = _to_texels(scale, spot * scale + (_MARGIN, 0)) @ to_ground
        band = cv2.warpPerspective(
            self._colours[coarse], warp, size, flags=SMOOTH, borderValue=(*soil.GRASS, 0)
        )
        if level >= _GRAIN_LEVELS:
            return band
        scale = np.array(soil.GRAIN_TEXELS_PER_M) / 2**level
        tile = soil.GRAIN_SIZE >> level
        extent = np.array(self._grains[level].shape[1::-1])
        middle = (extent - tile) / 2
        warp = _to_texels(scale, (eye[:2] * scale - middle) % tile + middle) @ to_ground
        corners = warp @ [[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]]
        inside = (np.abs((corners[:2] / corners[2]).T - extent / 2) < extent / 2 - 1).all()
        border = cv2.BORDER_CONSTANT if inside else cv2.BORDER_WRAP
        grain = cv2.warpPerspective(
            self._grains[level], warp, size, flags=SMOOTH, borderMode=border
        )
        gravel = cv2.cvtColor(cv2.extractChannel(grain, 3), cv2.COLOR_GRAY2BGRA)
        cv2.copyTo(gravel, (cv2.extractChannel(band, 3) > 127).view(np.uint8), grain)
        return cv2.multiply(band, grain, dst=band, scale=1 / 128)


def _to_texels(scale: Array, origin: Array) -> Array:
    return np.array([[scale[0], 0, origin[0] - 0.5], [0, scale[1], origin[1] - 0.5], [0, 0, 1]])


def _bands(view: View) -> Iterator[tuple[Window, int]]:
    """Windows that cover the ground, each with how often to halve the grain at its distance."""
    rows = view.rows_looking(-1)
    if rows.start == rows.stop:
        return
    across, down, start = -view.to_rays[2]
    # The more the horizon tilts, the narrower a window must be to lie at one distance.
    count = min(1 + int(abs(across) * view.width * view.focal / 16), 16, view.width)
    for left, right in pairwise(np.linspace(0, view.width, count + 1).astype(int).tolist()):
        dip = start + down * np.arange(rows.start, rows.stop)
        dip += min(across * left, across * (right - 1))
        depth = view.eye[2] / np.maximum(dip, 1e-6)
        pixel_m = depth / view.focal * np.maximum(depth / view.eye[2] / 2.5, 1)
        texels = np.maximum(pixel_m * soil.GRAIN_TEXELS_PER_M[1] * 0.8, 1)
        levels = np.where(dip > 1e-6, np.minimum(np.log2(texels), 7), 7).astype(int)
        changes = [0, *(np.flatnonzero(np.diff(levels)) + 1).tolist(), len(levels)]
        for top, bottom in pairwise(changes):
            window = slice(rows.start + top, rows.start + bottom), slice(left, right)
            yield window, int(levels[top])
