"""The backdrop: sky, clouds and wooded hills, too far off to move as the vehicle does."""

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation.texture import mix, noise, ramp, to_bytes
from offroad_perception.sources.simulation.view import View

_HAZE = (208, 200, 186)
HILLS_M = 1000.0

_WIDTH, _HEIGHT = 2048, 320
_ROWS_PER_SLOPE = 300  # the panorama is a cylinder: a row is a ray's rise over its run
_HORIZON_ROW = _HEIGHT - 4


class Sky:
    def __init__(self, rng: np.random.Generator) -> None:
        slope = (_HORIZON_ROW - np.arange(_HEIGHT, dtype=np.float32))[:, None] / _ROWS_PER_SLOPE
        colours = _clouds(rng, np.maximum(slope, 0))
        self._panorama = np.zeros((_HEIGHT, _WIDTH + 1, 4), np.uint8)
        self._skyline = np.zeros(_WIDTH, np.float32)
        low = slice(_HEIGHT - 64, _HEIGHT)
        for rise, swell, haze in ((0.105, 0.02, 0.45), (0.072, 0.01, 0.24), (0.042, 0.007, 0.13)):
            ridge = rise + swell * noise(rng, (1, _WIDTH), (1, 14), 2)[0]
            ridge += 0.005 * (1 - haze) * noise(rng, (1, _WIDTH), (1, 256), 3, 0.8)[0]
            lit = 0.1 + 0.45 * ramp(slope[low] / ridge, 0, 0.8)
            lit = lit + 0.2 * noise(rng, (64, _WIDTH), (12, 256), 3, 1)
            woods = mix(mix((24, 34, 24), (60, 108, 84), lit), _HAZE, np.array(haze))
            colours[low] = mix(colours[low], woods, ramp(ridge - slope[low], -0.002, 0.002))
            self._skyline = np.maximum(self._skyline, ridge)
        self._panorama[:, :-1, :3] = to_bytes(colours)
        self._panorama[:, -1] = self._panorama[:, 0]

    def draw(self, canvas: Array, view: View) -> None:
        rows = view.rows_looking(1)
        if rows.start < rows.stop:
            x, y, z = view.rays(rows)
            run, bearing = cv2.cartToPolar(x, y)
            bearing *= _WIDTH / (2 * np.pi)
            row = np.clip(_HORIZON_ROW - _ROWS_PER_SLOPE * z / (run + 1e-6), 0, _HEIGHT - 2)
            cv2.remap(self._panorama, bearing, row, cv2.INTER_LINEAR, dst=canvas[rows])

    def hill_depth(self, x: Array, y: Array, z: Array) -> Array:
        """How far along these rays the hills stand, or infinity above them."""
        run, bearing = cv2.cartToPolar(x, y)
        column = (bearing * (_WIDTH / (2 * np.pi)) + 0.5).astype(np.intp)
        below = z < run * self._skyline.take(column, mode="wrap")
        return np.where(below, HILLS_M / (run + 1e-6), np.float32(np.inf))


def _clouds(rng: np.random.Generator, slope: Array) -> Array:
    # Drawn at half size, since clouds are soft anyway.
    slope = slope[::2]
    bearing = np.linspace(0, 2 * np.pi, _WIDTH // 2, dtype=np.float32)
    layer = noise(rng, (512, 512), (18, 18), 5, 0.55)

    def density(slope: Array) -> Array:
        reach = 46 / (slope + 0.19)
        x, y = 256 + reach * np.cos(bearing), 256 + reach * np.sin(bearing)
        return cv2.remap(layer, x, y, cv2.INTER_LINEAR)

    thickness = density(slope)
    blue = mix((244, 230, 214), (230, 176, 128), ramp(slope, -0.1, 0.6))
    underside = ramp(density(slope * 1.1 + 0.01), 0.3, 2.2)
    cloud = mix((253, 252, 252), (216, 204, 198), underside)
    # Clear overhead, where the cylinder ends and its top row has to stretch to the zenith.
    cover = ramp(thickness, -0.45, 0.75) * ramp(slope, 0, 0.15) * ramp(slope, 1.03, 0.75)
    return cv2.resize(mix(blue, cloud, cover), (_WIDTH, _HEIGHT))
