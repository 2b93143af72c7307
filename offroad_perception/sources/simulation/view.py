"""One pinhole view of the world, and flat pictures ("cards") placed in it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.pose import Pose

Window = tuple[slice, slice]
SMOOTH = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_UNIT_SQUARE = np.array([[0.0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])
_NEAR_M = 0.05
_HAZE_GREY = 0.8
_WORTH_TRIMMING = 8000  # pixels; a near tree is mostly the air around its trunk


@dataclass
class Card:
    """Where an image falls in a view."""

    window: Window
    size: tuple[int, int]
    to_texels: Array  # from the window's pixels
    reaches_behind: bool

    def warp(self, image: Array) -> Array:
        patch = cv2.warpPerspective(image, self.to_texels, self.size, flags=SMOOTH)
        if self.reaches_behind:
            # A homography also shows, mirrored, whatever is behind the lens.
            width, height = self.size
            corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
            if (self.to_texels[2] @ corners).min() <= 0:
                patch[linear(self.to_texels[2], slice(0, height), slice(0, width)) <= 0] = 0
        return patch


class View:
    def __init__(self, calibration: Calibration, camera: Pose) -> None:
        self.width, self.height = calibration.width, calibration.height
        self.focal = max(calibration.fx, calibration.fy)
        self.eye = camera[:3, 3]
        self.ahead = camera[:3, 2]
        self.to_pixels = calibration.matrix @ camera[:3, :3].T
        self.to_rays = np.linalg.inv(self.to_pixels)  # in the world's axes, of unit optical depth
        x, y, w = self.to_pixels
        sides = np.array([x + w, self.width * w - x, y + w, self.height * w - y])
        self._inwards = sides / np.linalg.norm(sides, axis=1, keepdims=True)

    def rays(self, rows: slice) -> list[Array]:
        """The x, y and z of the rays through `rows`."""
        return [linear(axis, rows, slice(0, self.width)) for axis in self.to_rays]

    def rows_looking(self, sign: int) -> slice:
        """The rows in which some pixel looks up (1) or down (-1)."""
        across, down, start = sign * self.to_rays[2]
        highest = start + max(across * (self.width - 1), 0) + down * np.arange(self.height)
        rows = np.flatnonzero(highest >= 0)
        return slice(int(rows[0]), int(rows[-1]) + 1) if len(rows) else slice(0, 0)

    def may_see(self, offsets: Array, reach_m: Array | float) -> Array:
        """False for things, at `offsets` (..., 3) from the eye, that are surely out of sight."""
        return np.asarray((offsets @ self._inwards.T).min(axis=-1) > -reach_m)

    def cards(self, frames: Array, sizes: Array) -> Iterator[tuple[int, Card]]:
        """The cards that show, each with its number.

        The columns of `frames` (n, 3, 3) are a card's top edge, its left edge and the corner where
        those start. `sizes` (n, 2) are the images' widths and heights.
        """
        frames = frames.copy()
        frames[:, :, 2] -= self.eye
        to_pixels = self.to_pixels @ frames
        corners = to_pixels @ _UNIT_SQUARE
        low, high = self._bounds(corners)
        shown = (high > low).all(axis=1) & (np.abs(np.linalg.det(frames)) > 1e-9)
        low, high = low[shown], high[shown]
        # OpenCV is several times slower on the pixels left over from its vectors of 16.
        widths = np.minimum((high[:, 0] - low[:, 0] + 15) // 16 * 16, self.width)
        high[:, 0] = np.minimum(low[:, 0] + widths, self.width)
        low[:, 0] = high[:, 0] - widths
        to_texels = np.linalg.inv(to_pixels[shown])
        to_texels[:, :2] = to_texels[:, :2] * sizes[shown, :, None] - 0.5 * to_texels[:, 2:]
        to_texels[:, :, 2] += (to_texels[:, :, :2] * low[:, None]).sum(axis=2)
        behind = (corners[shown, 2] < _NEAR_M).any(axis=1)
        rows = np.column_stack([np.flatnonzero(shown), low, high, behind]).tolist()
        for (number, left, top, right, bottom, reaches), warp in zip(rows, to_texels, strict=True):
            window = slice(top, bottom), slice(left, right)
            yield number, Card(window, (right - left, bottom - top), warp, bool(reaches))

    def _bounds(self, corners: Array) -> tuple[Array, Array]:
        following = corners[:, :, [1, 2, 3, 0]]
        depth, next_depth = corners[:, 2:], following[:, 2:]
        crosses = (depth > _NEAR_M) != (next_depth > _NEAR_M)
        share = (_NEAR_M - depth) / np.where(crosses, next_depth - depth, 1)
        points = np.concatenate([corners, corners + share * (following - corners)], axis=2)
        real = np.concatenate([depth > _NEAR_M, crosses], axis=2)
        pixels = points[:, :2] / np.where(real, points[:, 2:], 1)
        low = np.where(real, pixels, np.inf).min(axis=2)
        high = np.where(real, pixels, -np.inf).max(axis=2) + 2
        size = self.width, self.height
        return np.clip(low, 0, size).astype(int), np.clip(high, 0, size).astype(int)


def linear(weights: Array, rows: slice, columns: slice) -> Array:
    """`weights` times (column, row, 1) for each pixel of a window, as float32."""
    across = weights[0] * np.arange(columns.start, columns.stop)
    down = weights[1] * np.arange(rows.start, rows.stop) + weights[2]
    return np.asarray(across.astype(np.float32) + down.astype(np.float32)[:, None])


def lay_over(canvas: Array, patch: Array, opacity: float = 1.0, haze: float = 0.0) -> None:
    """Put premultiplied BGRA `patch` on `canvas`, in place. `patch` is spoilt."""
    alpha = cv2.extractChannel(patch, 3)
    if alpha.size > _WORTH_TRIMMING:
        left, top, width, height = cv2.boundingRect(alpha)
        if not width:
            return
        used = slice(top, top + height), slice(left, left + width)
        canvas, patch, alpha = canvas[used], patch[used], alpha[used]
    alpha = cv2.cvtColor(alpha, cv2.COLOR_GRAY2BGRA)
    if haze or opacity < 1:
        cv2.addWeighted(patch, opacity * (1 - haze), alpha, opacity * haze * _HAZE_GREY, 0, patch)
    cv2.subtract(canvas, cv2.multiply(canvas, alpha, alpha, opacity / 255), canvas)
    cv2.add(canvas, patch, canvas)
