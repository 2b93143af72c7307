"""What depth adds: where things truly are, and steps, slopes and drops of any class."""

import math

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.segmentation.classes import LETHAL
from offroad_perception.terrain.costs import Costs
from offroad_perception.terrain.fan import Fan
from offroad_perception.terrain.grid import NOTHING, Layer, Sighting, among
from offroad_perception.terrain.points import Points
from offroad_perception.terrain.settings import CostmapSettings

ON_PLANE_M = 0.1  # nearer than this, the flat projection is right, and has no gaps
RAISED_M = 0.08  # lower than this, an upright class is the mask spilling on to the ground
STEP_SPAN_M, SLOPE_SPAN_M, FLOOR_SPAN_M, GAP_SPAN_M = 0.4, 1.0, 2.0, 0.4
HOLE_POINTS = 15
NOISE = 0.008  # in height, as a share of the distance
WIDEST_DROP_M = 1.0  # more of the ground hidden beyond an edge than this stays unknown
OUT_OF_SIGHT = 0.6  # ground that falls this steeply, as a share of the line of sight, is an edge
COST_BY_QUARTER = np.array([0, 0, 50, 80, LETHAL], np.uint8)  # of the vehicle's limit
_EMPTY = np.float32(1e6)


class Relief:
    """One depth image, sorted into the cells of a fan's window."""

    def __init__(
        self,
        points: Points,
        fan: Fan,
        mask: Mask,
        confidence: Array,
        costs: Costs,
        settings: CostmapSettings,
    ) -> None:
        self._points, self._fan, self._costs, self._settings = points, fan, costs, settings
        self._labels, self._sureness = points.of_image(mask), points.of_image(confidence)
        self._cells, inside = fan.window.cells(points.place)
        self._valid = (
            points.valid & (self._sureness > 0) & ~among(costs.shows_nothing, self._labels)
        )
        near = self._valid & inside & (points.range_m < settings.depth_range_m)
        self._stands = among(costs.stands, self._labels)

        floor = self._lowest(self._per_cell(near & ~self._stands, np.minimum), FLOOR_SPAN_M)
        floor[floor == _EMPTY] = 0
        self._kept = near & (points.height_m - floor.take(self._cells) < settings.vehicle_height_m)
        self._low = self._per_cell(self._kept, np.minimum)
        self._base = self._lowest(self._low, STEP_SPAN_M)

    def off_plane(self, shape: tuple[int, ...]) -> Array:
        """The pixels, in an image of `shape`, that a flat projection would misplace."""
        height_m = self._points.height_m
        # Water gives no depth, or that of what it mirrors; neither is a reason to move it.
        movable = self._stands | ~among(self._costs.lethal, self._labels)
        off = self._valid & ((height_m > ON_PLANE_M) | ((height_m < -ON_PLANE_M) & movable))
        # A small hole is like what surrounds it.
        votes = off.astype(np.float32) - (self._valid & ~off)
        off |= ~self._valid & movable & (cv2.blur(votes, (HOLE_POINTS, HOLE_POINTS)) > 1e-3)
        off = self._points.reorder(off.view(np.uint8))
        return cv2.resize(off, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)

    def place_classes(self, surface: Sighting) -> None:
        """Add to a flat projection what it had to leave out."""
        height_m, window = self._points.height_m, surface.window
        off = self._kept & (np.abs(height_m) > ON_PLANE_M)
        ground = off & ~self._stands
        # Each point's confidence and class as one number, so that the surest fills the gaps.
        scattered = np.zeros(window.shape, np.uint16)
        scattered.put(
            self._cells[ground], self._sureness[ground].astype("u2") << 8 | self._labels[ground]
        )
        filled = cv2.morphologyEx(scattered, cv2.MORPH_CLOSE, window.square(GAP_SPAN_M))
        filled = np.where(scattered > 0, scattered, filled)
        new = (filled > 0) & (surface.labels == NOTHING)
        surface.confidence[new], surface.labels[new] = np.divmod(filled[new], 256)
        surface.urgent[new] = self._costs.is_urgent(surface.confidence[new], tall=False)

        raised = off & self._stands & (height_m - self._base.take(self._cells) > RAISED_M)
        surface.labels.put(self._cells[raised], self._labels[raised])
        surface.confidence.put(self._cells[raised], self._sureness[raised])
        surface.urgent.put(self._cells[raised], True)

    def sighting(self, known: Layer) -> Sighting:
        """Its labels are costs, as are `known`'s."""
        settings, seen = self._settings, self._low < _EMPTY
        top = self._per_cell(self._kept, np.maximum) - NOISE * self._fan.distance_m
        step = (top - self._base) / settings.max_step_m
        slope = self._slope(seen & (step < 1)) / math.tan(math.radians(settings.max_slope_deg))
        quarters = np.clip(4 * np.maximum(step, slope), 0, 4).astype(np.uint8)
        labels = np.where(seen, COST_BY_QUARTER.take(quarters), np.uint8(NOTHING))
        # Far off, the lattice steps over cells, in which a walker's tracks would never clear.
        window = self._fan.window
        missed = (known.labels[window.within(known.window)].view(np.int8) > 0) & ~seen
        nearby = cv2.dilate(missed.view(np.uint8), window.square(2 * GAP_SPAN_M)).view(bool)
        between = self._level_onwards(nearby & (labels == 0))
        labels.put(between[missed.take(between)], 0)
        labels.put(self._beyond_edges(), LETHAL)
        sure = np.full_like(labels, 255)
        return Sighting(window, labels, sure, labels == LETHAL, self._fan.distance_m)

    def _per_cell(self, chosen: Array, pick: np.ufunc) -> Array:
        heights = np.full(self._fan.window.shape, _EMPTY if pick is np.minimum else -_EMPTY)
        pick.at(heights.ravel(), self._cells[chosen], self._points.height_m[chosen])
        return heights

    def _lowest(self, heights: Array, span_m: float) -> Array:
        return cv2.erode(heights, self._fan.window.square(span_m))

    def _slope(self, used: Array) -> Array:
        """Against gravity, of a plane fitted round each cell; 0 where too little shows."""
        window = self._fan.window
        side = window.square(SLOPE_SPAN_M).shape
        x = np.arange(window.width, dtype=np.float32) * window.resolution_m
        y = np.arange(window.height, dtype=np.float32)[:, None] * window.resolution_m
        weight = used.astype(np.float32)
        z = self._low * weight
        share = np.maximum(cv2.blur(weight, side), 1e-6)

        def mean(values: Array) -> Array:
            return cv2.blur(values, side) / share

        wx, wy = weight * x, weight * y
        mx, my, mz = mean(wx), mean(wy), mean(z)
        xx, xy, yy = mean(wx * x) - mx * mx, mean(wx * y) - mx * my, mean(wy * y) - my * my
        xz, yz = mean(z * x) - mx * mz, mean(z * y) - my * mz
        spread = xx * yy - xy * xy
        fitted = (spread > (SLOPE_SPAN_M / 5) ** 4) & (share > 0.1)
        spread = np.maximum(spread, 1e-9)
        plane_x, plane_y = (-self._fan.ground[:2, 2] / self._fan.ground[2, 2]).tolist()
        along_x, along_y = (xz * yy - yz * xy) / spread, (yz * xx - xz * xy) / spread
        return cv2.magnitude(along_x + plane_x, along_y + plane_y) * fitted

    def _level_onwards(self, level: Array) -> Array:
        """The cells from each point in a `level` cell to the next ones, if those are as high."""
        points, columns = self._points, self._valid.shape[1]
        apart = np.diff(points.range_m, axis=0) > self._fan.window.resolution_m / 2
        near = np.flatnonzero(self._kept[:-1] & apart & level.take(self._cells[:-1]))
        # To the three points above each, which also covers the gaps between columns.
        sideways = np.clip(near % columns + [[-1], [0], [1]], 0, columns - 1) - near % columns
        near, far = np.tile(near, 3), (near + sideways + columns).ravel()
        rise_m = points.height_m.take(far) - points.height_m.take(near)
        even = self._valid.take(far) & (np.abs(rise_m) < NOISE * points.range_m.take(near))
        return self._cells_from(near[even], far[even], np.linspace(0, 1, 10)[1:-1, None])

    def _beyond_edges(self) -> Array:
        """The cells where the ground falls out of sight: a ditch's floor is never in view."""
        points, columns = self._points, self._valid.shape[1]
        index = np.arange(self._valid.size, dtype=np.int32).reshape(self._valid.shape)
        # Each point and the last one below it in the image, stepping over holes.
        near = np.maximum.accumulate(index * self._valid, axis=0)[:-1]
        drop_m = points.height_m.take(near) - points.height_m[1:]
        least_m = self._settings.max_step_m / 2  # only the top of a ditch's far wall shows
        far = np.flatnonzero(self._valid[1:] & (drop_m - NOISE * points.range_m[1:] > least_m))
        near, drop_m, far = near.take(far), drop_m.take(far), far + columns

        range_m, far_height_m = points.range_m.take(near), points.height_m.take(far)
        gap_m = np.maximum(points.range_m.take(far) - range_m, 1e-3)
        sight_slope = (self._fan.camera[2, 3] - far_height_m) / (range_m + gap_m)
        edges = (
            self._kept.take(near)
            & (near % columns == far % columns)
            & (drop_m > OUT_OF_SIGHT * sight_slope * gap_m)
            # Or it is only the top of something, with level ground behind it.
            & (self._base.take(self._cells.take(near)) - far_height_m > least_m)
        )
        count = round(2 * WIDEST_DROP_M / self._fan.window.resolution_m)
        shares = np.minimum(WIDEST_DROP_M / gap_m[edges], 1) * np.linspace(0, 1, count)[:, None]
        return self._cells_from(near[edges], far[edges], shares)

    def _cells_from(self, near: Array, far: Array, shares: Array) -> Array:
        """Those at these shares of the way between pairs of points, given by their flat indices."""
        x, y = (
            axis.take(near) + shares.astype(np.float32) * (axis.take(far) - axis.take(near))
            for axis in cv2.split(self._points.place)
        )
        cells, inside = self._fan.window.cells(np.dstack([x, y]))
        return cells[inside]
