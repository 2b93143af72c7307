"""The costmap from above, turned so that the vehicle points up the screen."""

import math

import cv2
import numpy as np

from offroad_perception.arrays import Array

# page/index.html draws the vehicle and the range rings to these measures.
SIDE_M, BEHIND_M = 24.0, 4.0
PIXELS = 360
UNKNOWN = 255  # -1, as a byte


def _palette() -> Array:
    """Dark to light as well as green to red, so that it reads without colour vision."""
    costs, colours = (0, 40, 98), np.array([(120, 130, 30), (90, 190, 150), (70, 215, 255)])
    palette = np.column_stack([np.interp(range(256), costs, channel) for channel in colours.T])
    palette[99:101], palette[101:] = (60, 50, 235), (36, 30, 26)
    return palette.astype(np.uint8)


PALETTE = _palette()


def plan_view(cells: Array, resolution_m: float, x_m: float, y_m: float, yaw: float) -> bytes:
    """A PNG. The vehicle's place is measured from the grid's origin, along the grid's axes."""
    ahead = np.array([math.cos(yaw), math.sin(yaw)])
    right = np.array([ahead[1], -ahead[0]])
    top_left = np.array([x_m, y_m]) + ahead * (SIDE_M - BEHIND_M) - right * SIDE_M / 2
    steps = np.column_stack([right, -ahead]) * SIDE_M / PIXELS
    pixel_to_cell = np.column_stack([steps, top_left + steps.sum(axis=1) / 2]) / resolution_m
    pixel_to_cell[:, 2] -= 0.5  # OpenCV counts from the centre of a cell
    view = cv2.warpAffine(
        cells.view(np.uint8),
        pixel_to_cell,
        (PIXELS, PIXELS),
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
        borderValue=UNKNOWN,
    )
    return cv2.imencode(".png", PALETTE[view])[1].tobytes()
