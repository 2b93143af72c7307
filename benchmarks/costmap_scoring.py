"""Grids held against the simulated world, as the vehicle follows the trail."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmarks.costmap_rig import STEP_S, Rig
from offroad_perception.arrays import Array, Mask
from offroad_perception.segmentation.classes import LETHAL
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.sources.simulation.trail import wrapped
from offroad_perception.sources.simulation.world import World
from offroad_perception.terrain.costs import UNKNOWN, CostGrid
from offroad_perception.terrain.pose import Pose, transform

WITHIN_M, IN_TIME_M, EDGE_AT_M = 10.0, 4.0, 6.0
CLOSE_ENOUGH_M = 0.2  # from a hazard's footprint, for a lethal cell to count as marking it
VISIBLE_FRAMES = 3
_TRAIL = ("smooth_trail", "rough_trail")
_AROUND_M = CLOSE_ENOUGH_M * np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)
_ACROSS_EDGE_M = np.arange(-0.99, 1, 0.02)


@dataclass
class Score:
    found: list[tuple[str, bool]] = field(default_factory=list)  # each visible hazard, by class
    trail_cells: int = 0
    lethal_trail_cells: int = 0
    stray_trail_cells: int = 0  # lethal, and not even close to a hazard
    edge_errors_m: list[float] = field(default_factory=list)

    def found_share(self, *names: str) -> float:
        return float(np.mean([found for name, found in self.found if name in names or not names]))

    @property
    def lethal_trail_share(self) -> float:
        return self.lethal_trail_cells / self.trail_cells


def score_drive(rigs: Sequence[Rig], scores: Sequence[Score], length_m: float) -> None:
    """Add to each rig's score. They share one drive, which is rendered once."""
    drive = rigs[0].drive
    count = len(_hazards(drive, 0)[0])
    sightings, passed, found = np.zeros(count), np.zeros(count, bool), np.zeros((len(rigs), count))
    for time_s in np.arange(0, length_m / drive.speed_mps, STEP_S).tolist():
        pose, (truth, depth) = drive.pose(time_s), drive.truth(time_s)
        classes, centres, radii = _hazards(drive, time_s)
        offsets = centres - pose[:2, 3]
        offsets[:, 0] = wrapped(offsets[:, 0])
        centres, away_m = pose[:2, 3] + offsets, np.hypot(*offsets.T) - radii
        passed |= away_m < IN_TIME_M
        due = np.flatnonzero(~passed & (away_m < WITHIN_M))
        visible = _visible(drive, pose, truth, depth, classes[due], centres[due], radii[due])
        sightings[due[visible]] += 1
        # One that never comes within 4 m is judged when last in view.
        due = due[visible | (away_m[due] < IN_TIME_M + 2 * drive.speed_mps * STEP_S)]
        trail = _TrailAhead(drive.world, pose, time_s)
        for rig, score, marked in zip(rigs, scores, found, strict=True):
            grid = rig.look(pose, truth, time_s)
            apart_m = np.linalg.norm(grid.hazards() - rig.in_odom(centres[due])[:, None], axis=2)
            marked[due] = (apart_m < radii[due, None] + CLOSE_ENOUGH_M).any(axis=1)
            trail.score(score, rig, grid)
    judged, names = sightings >= VISIBLE_FRAMES, np.array(drive.world.classes.names)[classes]
    for score, marked in zip(scores, found, strict=True):
        score.found += zip(names[judged].tolist(), (marked[judged] > 0).tolist(), strict=True)


def _hazards(drive: SimulatedDrive, time_s: float) -> tuple[Array, Array, Array]:
    """The class, centre and radius of each. A puddle is the largest circle inside it."""
    world = drive.world
    things = np.concatenate([world.fixtures, world.walkers(time_s)])
    middles = [shore.mean(axis=0) for shore in world.puddles]
    inside = [np.hypot(*(shore - shore.mean(axis=0)).T).min() for shore in world.puddles]
    return (
        np.append(world.class_of_kind[things["kind"]], [world.classes.id("water")] * len(middles)),
        np.vstack([np.column_stack([things["x"], things["y"]]), middles]),
        np.append(things["radius"], inside),
    )


def _visible(
    drive: SimulatedDrive,
    pose: Pose,
    truth: Mask,
    depth: Array,
    classes: Array,
    centres: Array,
    radii: Array,
) -> Array:
    """Whether each shows where it meets the ground, with nothing else in front."""
    if not len(centres):
        return np.zeros(0, bool)
    towards = pose[:2, 3] - centres
    fronts = centres + towards * (0.8 * radii / np.hypot(*towards.T))[:, None]
    points = transform(np.linalg.inv(pose @ drive.mount), np.insert(fronts, 2, 0.03, axis=1))
    pixels = np.nan_to_num(drive.calibration.pixels(points), nan=-1).round().astype(int)
    inside = np.asarray(((pixels >= 0) & (pixels < truth.shape[::-1])).all(axis=1))
    columns, rows = (pixels * inside[:, None]).T
    unhidden = depth[rows, columns] > points[:, 2] - 0.3
    return inside & unhidden & (truth[rows, columns] == classes)


class _TrailAhead:
    """The true trail at one moment: points on it, and a line across each clear edge."""

    def __init__(self, world: World, pose: Pose, time_s: float) -> None:
        self._world, self._time_s, (x, y) = world, time_s, pose[:2, 3]
        trail_ids, costs = [world.classes.id(name) for name in _TRAIL], world.classes.table("cost")
        self._lethal, self._dearest = costs == LETHAL, costs[trail_ids].max()
        along = x + np.arange(0, WITHIN_M, 0.1)[:, None]
        across = world.centre_line(along) + np.arange(-2, 2, 0.1)
        points = np.dstack(np.broadcast_arrays(along, across)).reshape(-1, 2)
        points = points[np.hypot(*(points - (x, y)).T) < WITHIN_M]
        self._points = points[np.isin(world.labels_at(points, time_s), trail_ids)]
        self._lines, ahead = [], np.array(x + EDGE_AT_M * pose[0, 0])
        for side in (-1, 1):
            outwards = world.trail.edge(ahead, side) + side * _ACROSS_EDGE_M
            line = np.column_stack(np.broadcast_arrays(ahead, outwards))
            if np.isin(world.labels_at(line[_ACROSS_EDGE_M < -0.05], time_s), trail_ids).all():
                self._lines.append(line)

    def score(self, score: Score, rig: Rig, grid: CostGrid) -> None:
        costs = grid.at(rig.in_odom(self._points))
        score.trail_cells += int((costs != UNKNOWN).sum())
        score.lethal_trail_cells += int((costs == LETHAL).sum())
        around = (self._points[costs == LETHAL, None] + _AROUND_M).reshape(-1, 2)
        close = self._lethal[self._world.labels_at(around, self._time_s)]
        score.stray_trail_cells += int((~close.reshape(-1, len(_AROUND_M)).any(axis=1)).sum())
        for line in self._lines:
            costs = grid.at(rig.in_odom(line))
            if (costs[np.abs(_ACROSS_EDGE_M) < 0.1] != UNKNOWN).all():
                # The edge is where a cut best parts cheap cells from dear ones.
                votes = np.where(costs <= self._dearest, 1, -1) * (costs != UNKNOWN)
                score.edge_errors_m.append(abs(float(_ACROSS_EDGE_M[np.cumsum(votes).argmax()])))
