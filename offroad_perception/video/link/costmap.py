"""The costmap, small enough to cross beside the video."""

import math
import struct
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError
from offroad_perception.video.link.label import Label

MAX_CELLS = 2048 * 2048
COARSEST = 8  # cells a side that may be merged into one
COST_STEP = 10
_UNKNOWN_RANK = 98.5
_HEAD = struct.Struct("!IIf4d4d")

# Graded costs are rounded up to a step, which halves the size. Free, lethal and unknown stay.
_ROUNDED = np.arange(256, dtype=np.uint8)
_ROUNDED[:99] = np.minimum(-(-np.arange(99) // COST_STEP) * COST_STEP, 98)


class Place(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    yaw: float


@dataclass(frozen=True)
class Costmap:
    label: Label
    cells: Array  # int8, a row for each y: 0 to 100, or -1 for unknown
    resolution_m: float
    corner: Place
    vehicle: Place

    def __post_init__(self) -> None:
        numbers = self.resolution_m, *self.corner, *self.vehicle
        if not (0 < self.cells.size <= MAX_CELLS and 1e-4 < self.resolution_m < 1e4):
            raise InputError(f"a grid must have 1 to {MAX_CELLS} cells, of a positive size")
        if not all(map(math.isfinite, numbers)):
            raise InputError("a grid's origin and the vehicle's pose must be finite")

    def vehicle_on_grid(self) -> tuple[float, float, float]:
        """Its x, y and yaw, from the grid's corner and along the grid's axes."""
        x, y = self.vehicle.x_m - self.corner.x_m, self.vehicle.y_m - self.corner.y_m
        cos, sin = math.cos(self.corner.yaw), math.sin(self.corner.yaw)
        return x * cos + y * sin, y * cos - x * sin, self.vehicle.yaw - self.corner.yaw

    def pack(self, wanted_bytes: float) -> bytes:
        """At the finest resolution that fits, if any does."""
        costmap = self
        while True:
            cells = zlib.compress(_ROUNDED[costmap.cells.view(np.uint8)].tobytes())
            if len(cells) <= wanted_bytes or costmap.resolution_m >= COARSEST * self.resolution_m:
                numbers = *costmap.cells.shape, costmap.resolution_m, *self.corner, *self.vehicle
                return b"C" + self.label.pack() + _HEAD.pack(*numbers) + cells
            costmap = costmap._halved()

    @classmethod
    def unpack(cls, data: bytes) -> "Costmap":
        label, data = Label.split(data)
        rows, columns, resolution_m, *places = _HEAD.unpack_from(data)
        cells = zlib.decompressobj().decompress(data[_HEAD.size :], MAX_CELLS)
        grid = np.frombuffer(cells, np.int8).reshape(rows, columns)
        return cls(label, grid, resolution_m, Place(*places[:4]), Place(*places[4:]))

    def _halved(self) -> "Costmap":
        """Each cell takes the worst of four: a hazard, else unknown, else the highest cost."""
        rows, columns = self.cells.shape
        worst = np.where(self.cells < 0, np.float32(_UNKNOWN_RANK), self.cells)
        worst = np.pad(worst, ((0, rows % 2), (0, columns % 2)))
        worst = np.maximum(worst[::2], worst[1::2])
        worst = np.maximum(worst[:, ::2], worst[:, 1::2])
        cells = np.where(worst == _UNKNOWN_RANK, -1, worst).astype(np.int8)
        return replace(self, cells=cells, resolution_m=2 * self.resolution_m)
