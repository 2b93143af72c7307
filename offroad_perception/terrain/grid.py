"""A square of cells that rolls along with the vehicle, and how sightings add up in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.segmentation.classes import UNLABELLED

NOTHING = UNLABELLED
SHARP_WITHIN_M = 4.0  # beyond this, an error in pitch moves the ground by more than a cell
# In sightings. More would steady the map, but keep a walker's footprints and delay a faint hazard.
CLASS_MEMORY = 4.0
HAZARD_MEMORY = 6.0
CLEAR_MEMORY = 4.0
JOLT_M = 0.2


@dataclass(frozen=True)
class Window:
    """A block of cells. Cell (0, 0) of the lattice has its corner at the frame's origin."""

    column: int
    row: int
    width: int
    height: int
    resolution_m: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def origin(self) -> Array:
        return np.array([self.column, self.row]) * self.resolution_m

    def around(self, points: Array) -> "Window":
        """The part of this window that `points` (n, 2) span; at least one cell."""
        cells = np.floor(points / self.resolution_m) - (self.column, self.row)
        last = self.width - 1, self.height - 1
        left, top = np.clip(cells.min(axis=0), 0, last).astype(int).tolist()
        right, bottom = np.clip(cells.max(axis=0), 0, last).astype(int).tolist()
        size = right - left + 1, bottom - top + 1
        return Window(self.column + left, self.row + top, *size, self.resolution_m)

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """Where this window's cells, those that are in it, lie in `outer`'s arrays."""
        top, left = self.row - outer.row, self.column - outer.column
        return (
            slice(max(top, 0), max(top + self.height, 0)),
            slice(max(left, 0), max(left + self.width, 0)),
        )

    def cells(self, points: Array) -> tuple[Array, Array]:
        """The flat index of the cell under each of `points` (..., 2), and whether there is one."""
        left, top = self.origin.tolist()
        column = np.floor((points[..., 0] - left) / self.resolution_m).astype(np.intp)
        row = np.floor((points[..., 1] - top) / self.resolution_m).astype(np.intp)
        inside = (column >= 0) & (column < self.width) & (row >= 0) & (row < self.height)
        return (row * self.width + column) * inside, inside

    def square(self, side_m: float) -> Array:
        """A kernel about that wide, with a middle cell."""
        side = 2 * max(round(side_m / 2 / self.resolution_m), 1) + 1
        return np.ones((side, side), np.uint8)

    def centres(self, cells: Array) -> Array:
        """The middles (n, 2) of the cells with these flat indices."""
        row, column = np.divmod(cells, self.width)
        return (np.column_stack([column, row]) + 0.5) * self.resolution_m + self.origin


@dataclass(frozen=True)
class Sighting:
    """What one frame shows of each cell in a window."""

    window: Window
    labels: Array  # uint8; NOTHING where it shows nothing
    confidence: Array  # uint8
    urgent: Array  # a hazard here is too plain to wait for a second look
    distance_m: Array  # from the camera


class Layer:
    """Each cell holds two running votes: whether it is a hazard, and if not, what ground it is.

    They are apart so that doubt between two kinds of trail is no doubt that the way is clear.
    """

    def __init__(self, window: Window) -> None:
        self.window = window
        self.labels = np.full(window.shape, NOTHING, np.uint8)
        self._danger = np.zeros(window.shape, np.float32)  # above zero for a hazard
        self._lead = np.zeros(window.shape, np.float32)  # of the label, over other ground

    def moved_to(self, window: Window) -> "Layer":
        if window == self.window:
            return self
        moved = Layer(window)
        kept, into = window.within(self.window), self.window.within(window)
        moved.labels[into] = self.labels[kept]
        moved._danger[into], moved._lead[into] = self._danger[kept], self._lead[kept]
        return moved

    def add(self, sighting: Sighting, lethal: Array) -> None:
        """`lethal` says which labels are hazards. Cells that were not seen do not change."""
        place, seen = sighting.window.within(self.window), sighting.labels != NOTHING
        old, new = self.labels[place][seen], sighting.labels[seen]
        danger, lead = self._danger[place][seen], self._lead[place][seen]
        nearness = np.square(SHARP_WITHIN_M / np.maximum(sighting.distance_m[seen], SHARP_WITHIN_M))
        vote = np.square(sighting.confidence[seen] * np.float32(1 / 255)) * nearness

        def raised(level: Array, most: float) -> Array:
            # Distant sightings cannot pile up more than a few close ones would overturn.
            return np.maximum(level, np.minimum(level + vote, most * nearness))

        is_hazard = lethal.take(new)
        # Beside a known hazard it is no news, and is more likely the same one, jolted.
        known = among(lethal, self.labels[place]).view(np.uint8)
        news = sighting.urgent & (cv2.dilate(known, sighting.window.square(2 * JOLT_M)) == 0)
        danger = np.where(is_hazard & news[seen], np.maximum(danger, 0), danger)
        danger = np.where(is_hazard, raised(danger, HAZARD_MEMORY), -raised(-danger, CLEAR_MEMORY))
        clear = ~is_hazard & (danger <= 0)
        lead = np.where(new == old, raised(lead, CLASS_MEMORY), lead - vote * clear)
        takes_over = np.where(is_hazard, danger > 0, clear & ((lead < 0) | lethal.take(old)))
        self.labels[place][seen] = np.where(takes_over, new, old)
        self._danger[place][seen] = danger
        self._lead[place][seen] = np.where(takes_over, vote * clear, lead)


def among(table: Array, labels: Array) -> Array:
    """`table[labels]` for a table of 256 booleans, several times as fast."""
    return cv2.LUT(labels, table.view(np.uint8)).view(bool)


def window_about(position: Array, cells_a_side: int, resolution_m: float) -> Window:
    """It moves in coarse steps, because Nav2 reallocates and logs at each one."""
    step = cells_a_side // 10
    column, row = (round(each / resolution_m / step) * step for each in position[:2].tolist())
    half = cells_a_side // 2
    return Window(column - half, row - half, cells_a_side, cells_a_side, resolution_m)
