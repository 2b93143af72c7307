"""A depth image as points above the ground plane."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.fan import Fan
from offroad_perception.terrain.lens import WIDEST

LATTICE = 160, 180  # columns and rows; rows are what thin out with distance


@dataclass(frozen=True)
class Points:
    """Arrays the shape of the lattice, with the rows that look lowest first."""

    valid: Array
    place: Array  # x and y in the grid's frame
    height_m: Array  # above the ground plane
    range_m: Array  # along it
    upside_down: bool  # the camera

    def of_image(self, image: Array) -> Array:
        """An image's value at each point."""
        return self.reorder(_on_lattice(image))

    def reorder(self, values: Array) -> Array:
        """From the image's order of rows to this one, or back."""
        return values if self.upside_down else cv2.flip(values, 0)


def points_of(depth: Array, calibration: Calibration, fan: Fan) -> Points:
    """`depth` is along the optical axis: float metres or integer millimetres, with any holes."""
    metres = _on_lattice(depth).astype(np.float32)
    if depth.dtype.kind != "f":
        metres *= 0.001
    measured = (metres > 0) & (metres < 1e4)
    metres[~measured] = 0
    # The median removes speckles, and pixels that fly between near and far. Holes would bias it.
    around = cv2.blur(metres, (3, 3)) / np.maximum(cv2.blur(measured.astype("f4"), (3, 3)), 0.1)
    metres = cv2.medianBlur(np.where(measured, metres, around), 3) * measured
    rays, upside_down = _rays(calibration, depth.shape), bool(fan.camera[2, 1] > 0)
    if not upside_down:
        metres, rays = cv2.flip(metres, 0), cv2.flip(rays, 0)
    x, y, z = (axis * metres for axis in cv2.split(cv2.transform(rays, fan.camera[:3, :3])))
    return Points(
        valid=(metres > 0) & (rays[..., 2] > 0),
        place=cv2.transform(cv2.merge([x, y]), fan.ground[:2, [0, 1, 3]]),
        height_m=z + np.float32(fan.camera[2, 3]),
        range_m=cv2.magnitude(x, y),
        upside_down=upside_down,
    )


def _on_lattice(image: Array) -> Array:
    rows, columns = _lattice_in(image.shape)
    return image[rows][:, columns]


def _lattice_in(shape: tuple[int, ...]) -> tuple[Array, Array]:
    rows, columns = (
        ((np.arange(count) + 0.5) * side / count).astype(np.intp)
        for count, side in zip(LATTICE[::-1], shape, strict=True)
    )
    return rows, columns


@lru_cache(maxsize=2)
def _rays(calibration: Calibration, shape: tuple[int, ...]) -> Array:
    """Zero where the lens model cannot be trusted."""
    lens = calibration.resized(*shape[::-1])
    pixels = np.dstack(np.meshgrid(*_lattice_in(shape)[::-1])).reshape(-1, 2)
    rays = lens.rays(pixels)
    trusted = (np.abs(lens.pixels(rays) - pixels) < 1) & (np.abs(rays[:, :2]) < WIDEST)
    rays[~trusted.all(axis=1)] = 0
    return rays.astype(np.float32).reshape(*LATTICE[::-1], 3)
