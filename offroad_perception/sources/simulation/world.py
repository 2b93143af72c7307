"""What stands where, in odom: flat ground at z = 0, and a trail from the origin along +x."""

from enum import IntEnum

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.sources.simulation.trail import (
    HALF_WIDTH_M,
    PERIOD_M,
    PUDDLE_HALF_LENGTH_M,
    Hazard,
    Trail,
    wrapped,
)

HALF_BREADTH_M = 24.0  # farther from the x axis there is only grass
CELLS_PER_M = 20
TRUNK_SHARE = 0.05  # a trunk's radius, as a share of its crown's
WALKER_SPEED_MPS = 1.2


class Kind(IntEnum):
    TREE = 0
    CONIFER = 1
    BUSH = 2
    WEEDS = 3
    ROCK = 4
    WALKER = 5


_CLASS_NAMES = ("high_vegetation",) * 2 + ("low_vegetation",) * 2 + ("obstacle", "person")

# `radius` is the footprint's and `spread` the widest part's. `look`, 0 to 1, picks the sprite.
UPRIGHT = np.dtype(
    [("kind", int)] + [(name, float) for name in ("x", "y", "radius", "spread", "height", "look")]
)


class World:
    """A seeded landscape. Its map is what `labels_at` reads and what the renderer draws."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.seed = seed
        self.classes = ClassSet.load("offroad")
        self.class_of_kind = np.array([self.classes.id(name) for name in _CLASS_NAMES], np.uint8)
        self.trail = Trail(rng)
        self.puddles = [self._shore(rng, each) for each in self.trail.hazards if each.is_puddle]
        self.fixtures = self._fixtures(rng)
        self._map = self._draw_map()

    def centre_line(self, x: Array) -> Array:
        """The y of the trail's middle."""
        return self.trail.centre(x)

    def labels_at(self, points: Array, time_s: float) -> Array:
        """Class ids of `points` (n, 2) from above: ground and footprints, but no crowns."""
        x, y = np.asarray(points, float).T
        labels = self.fixed_labels_at(x, y)
        for walker in self.walkers(time_s):
            beneath = np.hypot(wrapped(x - walker["x"]), y - walker["y"]) <= walker["radius"]
            labels[beneath] = self.class_of_kind[Kind.WALKER]
        return labels

    def fixed_labels_at(self, x: Array, y: Array) -> Array:
        """The same map with nobody on it."""
        rows, columns = self._map.shape
        row = np.clip((y + HALF_BREADTH_M) * CELLS_PER_M, 0, rows - 1).astype(np.intp)
        column = np.floor(x * CELLS_PER_M).astype(np.intp)
        return np.asarray(self._map.take(row * columns + column - column // columns * columns))

    def walkers(self, time_s: float) -> Array:
        """The people (as UPRIGHT) in one period. They walk towards -x, so a driver meets them."""
        walkers = np.zeros(3, UPRIGHT)
        walkers[:] = (Kind.WALKER, 0, 0, 0.32, 0.32, 1.8, time_s * 0.9 % 1)
        walkers["x"] = (22 + np.arange(3) * PERIOD_M / 3 - WALKER_SPEED_MPS * time_s) % PERIOD_M
        walkers["y"] = self.trail.footpath(walkers["x"])
        return walkers

    def _shore(self, rng: np.random.Generator, puddle: Hazard) -> Array:
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        lobes = sum(np.sin(n * angles + rng.uniform(0, 2 * np.pi)) / n for n in (2, 3, 5, 8))
        reach = 0.86 + 0.12 * lobes
        x = puddle.x + PUDDLE_HALF_LENGTH_M * reach * np.cos(angles)
        bend = self.trail.centre(x) - self.trail.centre(np.array(puddle.x))
        return np.column_stack([x, puddle.y + bend + puddle.half_width_m * reach * np.sin(angles)])

    def _fixtures(self, rng: np.random.Generator) -> Array:
        on_trail = [
            (Kind.ROCK, each.x, each.y, radius, radius, radius * 1.15, rng.random())
            for each in self.trail.hazards
            if not each.is_puddle and (radius := each.half_width_m)
        ]
        placed = np.array(on_trail, UPRIGHT)
        for group in (
            self._scatter(rng, Kind.TREE, 20, (2.8, 4.0), (3.6, 4.4), 2.3),
            self._scatter(rng, Kind.TREE, 58, (5.5, 16), (3.2, 4.8), 2.3),
            self._scatter(rng, Kind.CONIFER, 30, (6, 17), (2.2, 3.0), 4.6),
            self._scatter(rng, Kind.ROCK, 22, (2.2, 5), (0.25, 0.6), 1.1),
            self._scatter(rng, Kind.BUSH, 100, (3.4, 7), (0.7, 1.3), 1.3),
            self._scatter(rng, Kind.BUSH, 76, (7, 14), (1.6, 2.8), 1.25),
            self._scatter(rng, Kind.WEEDS, 260, (2.1, 4.8), (0.35, 0.65), 1.3),
        ):
            placed = np.concatenate([placed, group[self._has_room(group, placed)]])
        return placed

    def _scatter(
        self,
        rng: np.random.Generator,
        kind: Kind,
        count: int,
        offset_m: tuple[float, float],
        spread_m: tuple[float, float],
        slenderness: float,
    ) -> Array:
        group = np.zeros(count, UPRIGHT)
        # One to each stretch and side in turn keeps the cost of a picture even along the drive.
        group["x"] = (np.arange(count) + rng.uniform(-1, 1, count)) * PERIOD_M / count % PERIOD_M
        sides = np.resize([-1, 1], count)
        group["y"] = self.trail.centre(group["x"]) + sides * rng.uniform(*offset_m, count)
        group["kind"], group["look"] = kind, rng.random(count)
        group["spread"] = rng.uniform(*spread_m, count)
        group["height"] = group["spread"] * slenderness * rng.uniform(0.92, 1.12, count)
        group["radius"] = group["spread"] * (TRUNK_SHARE if kind <= Kind.CONIFER else 1)
        return group

    def _has_room(self, group: Array, placed: Array) -> Array:
        x, y, radius = group["x"], group["y"], group["radius"]
        square_on = np.cos(self.trail.heading(x))
        off_trail = np.abs(y - self.trail.centre(x)) * square_on - radius > HALF_WIDTH_M + 0.15
        off_footpath = np.abs(y - self.trail.footpath(x)) * square_on - radius > 0.45
        on_map = np.abs(y) + radius < HALF_BREADTH_M - 0.5
        # Footprints of two classes never overlap, or the map could not agree with both.
        others = placed[self.class_of_kind[placed["kind"]] != self.class_of_kind[group["kind"][0]]]
        gaps = np.hypot(wrapped(x[:, None] - others["x"]), y[:, None] - others["y"])
        apart = (gaps > radius[:, None] + others["radius"] + 0.1).all(axis=1)
        return np.asarray(off_trail & off_footpath & on_map & apart)

    def _draw_map(self) -> Array:
        class_id = self.classes.id
        x = (np.arange(round(PERIOD_M * CELLS_PER_M)) + 0.5) / CELLS_PER_M
        y = (np.arange(round(2 * HALF_BREADTH_M * CELLS_PER_M)) + 0.5) / CELLS_PER_M
        y = y[:, None] - HALF_BREADTH_M
        surface = np.where(
            self.trail.roughness(x) > 0, class_id("rough_trail"), class_id("smooth_trail")
        )
        on_trail = (y > self.trail.edge(x, -1)) & (y < self.trail.edge(x, 1))
        labels = np.where(on_trail, surface.astype(np.uint8), np.uint8(class_id("grass")))
        for shore in self.puddles:
            cv2.fillPoly(labels, [_sixteenths(shore)], (class_id("water"),), shift=4)
        for kind, centre_x, centre_y, radius, *_ in self.fixtures.tolist():
            colour = (int(self.class_of_kind[kind]),)
            for repeat in (-PERIOD_M, 0, PERIOD_M):
                centre = _sixteenths(np.array([centre_x + repeat, centre_y])).tolist()
                cv2.circle(labels, centre, round(radius * CELLS_PER_M * 16), colour, -1, shift=4)
        return labels


def _sixteenths(points: Array) -> Array:
    """Map cells in OpenCV's fixed point."""
    cells = (points + np.array([0, HALF_BREADTH_M])) * CELLS_PER_M - 0.5
    return np.asarray(np.rint(cells * 16), np.int32)
