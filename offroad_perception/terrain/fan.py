"""The ground in view, sampled by bearing and range from the point below the camera.

Each bearing is a vertical plane through the lens. So whatever the lens and its roll, a thing
that stands up is one run along a bearing: from its foot, over all that it hides.
"""

import math

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.terrain.grid import Window
from offroad_perception.terrain.lens import Lens
from offroad_perception.terrain.pose import Pose

BEARING_STEP = math.radians(0.3)  # about a pixel of a mask, so a post is not stepped over
STEPS_A_CELL = 2
_TRACED_EVERY = 4  # bearings; interpolating between them is right to a tenth of a pixel


class Fan:
    """Its arrays have a row for each bearing and a column for each range."""

    def __init__(
        self,
        lens: Lens,
        mask_shape: tuple[int, ...],
        camera: Pose,
        ground: Pose,
        reach_m: float,
        grid: Window,
    ) -> None:
        self.ground = ground
        self.camera = np.linalg.inv(ground) @ camera  # in the ground's frame
        self.step_m = grid.resolution_m / STEPS_A_CELL
        self.ranges_m = np.arange(0, reach_m, self.step_m, dtype=np.float32)
        rim = lens.rim @ self.camera[:3, :3].T
        bearings = np.arctan2(rim[:, 1], rim[:, 0])
        self._first = float(bearings.min())
        count = math.ceil((bearings.max() - self._first) / BEARING_STEP / _TRACED_EVERY)
        self._directions = self._directions_at(np.arange(count * _TRACED_EVERY))
        self._pixels = self._trace(lens, count, mask_shape)
        outline = np.vstack([self._directions * reach_m, [0, 0]])
        self.window = grid.around(self.in_grid_frame(outline))
        self.distance_m, self._places = self._cells_in_fan()

    def in_grid_frame(self, points: Array) -> Array:
        return points @ self.ground[:2, :2].T + self.ground[:2, 3]

    def points(self, bearings: Array, ranges: Array) -> Array:
        """Where the samples with these indices lie in the grid's frame."""
        return self.in_grid_frame(self._directions[bearings] * self.ranges_m[ranges][..., None])

    def look_up(self, image: Array) -> Array:
        """An image the mask's size at each sample; 0 where that is out of view."""
        return cv2.remap(image, self._pixels, None, cv2.INTER_NEAREST)

    def to_cells(self, values: Array, outside: int) -> Array:
        """`values` at each cell of the window."""
        return cv2.remap(values, *self._places, cv2.INTER_NEAREST, borderValue=outside)

    def _directions_at(self, steps: Array) -> Array:
        bearings = self._first + steps * BEARING_STEP
        return np.column_stack([np.cos(bearings), np.sin(bearings)]).astype(np.float32)

    def _trace(self, lens: Lens, count: int, mask_shape: tuple[int, ...]) -> Array:
        """The pixel that shows each sample."""
        directions = self._directions_at((np.arange(count + 2) - 0.5) * _TRACED_EVERY - 0.5)
        samples = cv2.merge([np.outer(axis, self.ranges_m) for axis in directions.T])
        pixels = lens.locate(np.linalg.inv(self.camera)[:3, [0, 1, 3]], samples, mask_shape)
        pixels = cv2.resize(pixels, None, fx=1, fy=_TRACED_EVERY)[_TRACED_EVERY:-_TRACED_EVERY]
        return cv2.convertMaps(pixels, None, cv2.CV_16SC2, nninterpolation=True)[0]

    def _cells_in_fan(self) -> tuple[Array, tuple[Array, Array]]:
        window = self.window
        x, y = (
            ((np.arange(count) + 0.5) * window.resolution_m + start).astype(np.float32)
            for count, start in zip(
                window.shape[::-1], window.origin - self.ground[:2, 3], strict=True
            )
        )
        # Measured from straight behind, so that the angle does not wrap in view.
        behind, right = (
            a * x + b * y[:, None] for a, b in (-np.linalg.inv(self.ground[:2, :2])).tolist()
        )
        distance_m, angle = cv2.cartToPolar(behind, right)
        bearing = (angle - (math.pi + self._first)) / BEARING_STEP
        return distance_m, (distance_m / self.step_m, bearing)
