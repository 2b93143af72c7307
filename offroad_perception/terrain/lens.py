"""A calibration as a table, so that every lens costs the same few microseconds a ray."""

import math
from functools import lru_cache

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError
from offroad_perception.terrain.calibration import Calibration

WIDEST = math.tan(math.radians(75))  # a fisheye's rim beyond this is too coarse to map from
_COARSE, _FINE = 61, 161
_NOWHERE = -1e7  # so far off the image that any blend with it is too


class Lens:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        rays, pixels = self._sample(np.full(2, -WIDEST), np.full(2, WIDEST), _COARSE)
        seen = ((pixels >= 0) & (pixels < (calibration.width, calibration.height))).all(axis=1)
        if not seen.any():
            raise InputError("the calibration cannot be right: no direction falls in the image")
        margin = 2 * WIDEST / (_COARSE - 1)
        low, high = rays[seen, :2].min(axis=0) - margin, rays[seen, :2].max(axis=0) + margin
        rays, pixels = self._sample(low, high, _FINE)
        shares = (pixels + 0.5) / (calibration.width, calibration.height)
        self._table = np.nan_to_num(shares, nan=_NOWHERE).astype("f4").reshape(_FINE, _FINE, 2)
        self._to_table = np.eye(3)
        self._to_table[:2] = np.column_stack([np.eye(2), -low]) * (
            (_FINE - 1) / (high - low)[:, None]
        )
        seen = ((shares >= 0) & (shares <= 1)).all(axis=1).reshape(_FINE, _FINE).astype(np.uint8)
        rim = seen > cv2.erode(seen, None, borderValue=0)
        self.rim = rays[rim.ravel()]  # the directions round the edge of the view

    def _sample(self, low: Array, high: Array, count: int) -> tuple[Array, Array]:
        x, y = np.meshgrid(*np.linspace(low, high, count).T)
        rays = np.column_stack([x.ravel(), y.ravel(), np.ones(x.size)])
        return rays, self._calibration.pixels(rays)

    def locate(self, to_optical: Array, points: Array, shape: tuple[int, ...]) -> Array:
        """The pixels, in an image of `shape`, that show `points` (rows, columns, 2) of a plane.

        `to_optical` takes (x, y, 1) into the optical frame. What is out of view is off the image.
        """
        places = cv2.perspectiveTransform(points, self._to_table @ to_optical)
        behind = cv2.transform(points, to_optical[2:]) < 1e-3
        places[behind] = -9
        shares = cv2.remap(self._table, places, None, cv2.INTER_LINEAR, borderValue=(_NOWHERE,) * 2)
        return cv2.transform(shares, np.array([[shape[1], 0, -0.5], [0, shape[0], -0.5]]))


@lru_cache(maxsize=2)
def lens_of(calibration: Calibration) -> Lens:
    return Lens(calibration)
