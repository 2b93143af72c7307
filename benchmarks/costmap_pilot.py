"""A simple planner that sees only the grid, and a vehicle that goes where it says."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from benchmarks.costmap_rig import STEP_S, Rig, clearance_m
from offroad_perception.arrays import Array
from offroad_perception.segmentation.classes import LETHAL
from offroad_perception.terrain.costs import CostGrid
from offroad_perception.terrain.pose import Pose, pose_from_angles

RADIUS_M, MARGIN_M, WARY_WITHIN_M = 0.4, 0.15, 1.3
BROAD_M = 2.4
BRAKING_MPS2 = 4.0
PATIENCE = 2.0  # times as long as the drive would take at full speed

# Every path is one arc for 2 m and then another for 4 m.
_STEP_M = 0.2
_BENDS = np.array([0, 0.04, 0.1, 0.2, 0.35, 0.6, 1.0])
_BENDS = np.concatenate([_BENDS, -_BENDS[1:]])
_CURVATURES = np.array([[first] * 10 + [then] * 20 for first in _BENDS for then in _BENDS])
_TURNS = np.cumsum(_CURVATURES * _STEP_M, axis=1)
_RIM = RADIUS_M * np.exp(2j * np.pi * np.arange(32) / 32)


def steer(grid: CostGrid, pose: Pose, top_speed_mps: float) -> tuple[float, float]:
    """A speed and a curvature that make way along +x on cheap ground."""
    # Blurred, so that the middle of the trail is cheaper than its edges.
    costs = cv2.blur(grid.for_planning().view(np.uint8), grid.window.square(BROAD_M).shape)
    headings = math.atan2(pose[1, 0], pose[0, 0]) + _TURNS
    steps = _STEP_M * np.dstack([np.cos(headings), np.sin(headings)])
    cells, _ = grid.window.cells(pose[:2, 3] + np.cumsum(steps, axis=1))
    room_m = clearance_m(grid).take(cells)
    # Too near to something already, it may still move away.
    blocked = (room_m < RADIUS_M + MARGIN_M) & (np.diff(room_m, prepend=room_m[:, :1]) < 0)
    blocked = np.maximum.accumulate(blocked | (room_m < RADIUS_M), axis=1)
    wariness = 600 * np.square(np.maximum(WARY_WITHIN_M - room_m, 0))
    price = np.where(blocked, 500, costs.take(cells) + wariness + 60 * (1 - np.cos(headings)))
    best = np.argmin(price @ np.linspace(1, 0.4, price.shape[1]))
    free_m = max((~blocked[best]).sum() - 2, 0) * _STEP_M
    return min(top_speed_mps, math.sqrt(BRAKING_MPS2 * free_m)), float(_CURVATURES[best, 0])


@dataclass(frozen=True)
class Outcome:
    distance_m: float
    time_s: float
    touched: str  # a class, or nothing


def drive_by_grid(rig: Rig, length_m: float) -> Outcome:
    """Until it has come `length_m` along the trail, touched a hazard, or run out of patience."""
    drive, world = rig.drive, rig.drive.world
    lethal = world.classes.table("cost") == LETHAL
    start = drive.pose(0)
    place, yaw = complex(*start[:2, 3]), math.atan2(start[1, 0], start[0, 0])
    speed = travelled_m = time_s = 0.0
    while place.real < length_m and time_s < PATIENCE * length_m / drive.speed_mps:
        up = drive.pose(travelled_m / drive.speed_mps)[2, :3]  # it rocks as the scripted drive does
        pose = pose_from_angles(
            (place.real, place.imag, 0), math.asin(up[1]), -math.asin(up[0]), yaw
        )
        grid = rig.look(pose, drive.renderer.truth(pose @ drive.mount, time_s)[0], time_s)
        wanted, curvature = steer(grid, rig.odometer.drift @ pose, drive.speed_mps)
        speed += float(np.clip(wanted - speed, -BRAKING_MPS2 * STEP_S, BRAKING_MPS2 * STEP_S))
        for _ in range(4):
            step_m = speed * STEP_S / 4
            yaw += curvature * step_m
            place += step_m * complex(math.cos(yaw), math.sin(yaw))
            travelled_m, time_s = travelled_m + step_m, time_s + STEP_S / 4
            under = world.labels_at(_as_points(place + _RIM), time_s)
            if lethal[under].any():
                return Outcome(place.real, time_s, world.classes.names[under[lethal[under]][0]])
    return Outcome(place.real, time_s, "")


def _as_points(places: Array) -> Array:
    return np.column_stack([places.real, places.imag])
