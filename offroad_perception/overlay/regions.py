"""What must stay sharp, worked out on a small grid of cells that covers the frame."""

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.result import Segmentation

CELLS = (192, 112)
# The rest are shares of the frame's width and height.
STRAIGHT_AHEAD = ((0.44, 0.45), (0.56, 0.45), (0.78, 1.0), (0.22, 1.0))
FAR_END_REACH = (0.09, 0.16)  # a lorry beyond the trail's last pixel stands well above it
SMALLEST_TRAIL = 0.002
DRIFT_PER_S = 0.08  # how fast things move across the picture while a mask ages


class SharpRegion:
    def __init__(self, classes: ClassSet) -> None:
        roles = classes.table("role")
        self._tables = {
            role: np.uint8(255) * (roles == role) for role in ("route", "hazard", "verge")
        }
        self._ahead = np.zeros(CELLS[::-1], np.uint8)
        cv2.fillConvexPoly(self._ahead, np.multiply(STRAIGHT_AHEAD, CELLS).astype(np.int32), (255,))

    def __call__(self, segmentation: Segmentation, settings: OverlaySettings) -> Array:
        """255 in the cells to keep."""
        route, hazards, verge = (
            _cells(cv2.LUT(segmentation.mask, table)) for table in self._tables.values()
        )
        far_ends = _far_ends(route)
        if not far_ends.any():  # with no trail to follow, the driver may go anywhere
            return np.full_like(route, 255)
        unsure = _cells(cv2.compare(segmentation.concern, 255 * settings.unsure_above, cv2.CMP_GE))
        # The model is often wrong, so the last four do not take its word.
        return (
            route
            | _touching(verge, route)
            | grow(hazards, settings.hazard_margin)
            | self._ahead
            | far_ends
            | unsure
        )


def allow_for_age(region: Array, age_s: float, timeout_s: float) -> Array:
    """An older mask gets a wider margin, which fills the frame as the timeout nears."""
    return grow(region, min(1, DRIFT_PER_S * age_s / max(1 - age_s / timeout_s, 1e-3)))


def grow(region: Array, share_of_width: float) -> Array:
    reach = round(share_of_width * CELLS[0])
    return cv2.dilate(region, np.ones((2 * reach + 1,) * 2, np.uint8)) if reach else region


def _cells(pixels: Array) -> Array:
    """The cells with any of `pixels` in them, so that the smallest hazard survives."""
    if max(pixels.shape[1] / CELLS[0], pixels.shape[0] / CELLS[1]) > 16:  # one in 510 rounds to 0
        pixels = cv2.dilate(pixels, np.ones((3, 3), np.uint8))
    return cv2.compare(cv2.resize(pixels, CELLS, interpolation=cv2.INTER_AREA), 0, cv2.CMP_GT)


def _touching(region: Array, route: Array) -> Array:
    """The connected parts of `region` that border on the route."""
    count, parts = cv2.connectedComponents(region)
    kept = np.zeros(count, np.uint8)
    kept[parts[grow(route, 1 / CELLS[0]) > 0]] = 255
    kept[0] = 0
    return kept.take(parts)


def _far_ends(route: Array) -> Array:
    """Around the highest point of each stretch of trail, where whatever comes is first seen."""
    ends = np.zeros_like(route)
    reach = np.multiply(FAR_END_REACH, CELLS).astype(int).tolist()
    for outline in cv2.findContours(route, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline) >= SMALLEST_TRAIL * route.size:
            columns, rows = outline[:, 0].T
            tip = columns[rows <= rows.min() + 2]
            for column in (tip.min(), np.median(tip), tip.max()):
                centre = int(column), int(rows.min()) - reach[1] // 4
                cv2.ellipse(ends, centre, reach, 0, 0, 360, (255,), cv2.FILLED)
    return ends
