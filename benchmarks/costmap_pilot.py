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
BROAD_M, DEAREST_TRAIL = 2.4, 25
FARTHEST_TURN = math.radians(60)  # from +x
BRAKING_MPS2, CORNERING_MPS2 = 4.0, 1.0
IN_VIEW_M = 2.0  # a false hazard that is nearer than this can no longer be seen clear
ONCOMING_M = 3.0  # the grid does not say which hazards walk, so any may come this much closer
WAIT_S, BACKING_S, BACKING_MPS = 2.0, 3.0, 0.8
PATIENCE = 3.0  # times as long as the drive would take at full speed

# Every path is one arc for 2 m and then another for 4 m.
_STEP_M = 0.2
_BENDS = np.array([0, 0.04, 0.1, 0.2, 0.35, 0.6, 1.0])
_BENDS = np.concatenate([_BENDS, -_BENDS[1:]])
_CURVATURES = np.array([[first] * 10 + [then] * 20 for first in _BENDS for then in _BENDS])
_TURNS = np.cumsum(_CURVATURES * _STEP_M, axis=1)
_RIM = RADIUS_M * np.exp(2j * np.pi * np.arange(32) / 32)


class Pilot:
    """Makes way along +x on cheap ground. Where the way is shut it waits, and then backs up."""

    def __init__(self, top_speed_mps: float) -> None:
        self._top_speed_mps = top_speed_mps
        self._stuck_s = 0.0
        self._track: list[tuple[Array, float]] = []  # places, and the curvature taken from each

    def steer(self, grid: CostGrid, pose: Pose) -> tuple[float, float]:
        """A speed and a curvature."""
        self._stuck_s = (self._stuck_s + STEP_S) % (WAIT_S + BACKING_S)
        if self._stuck_s > WAIT_S:
            return self._retrace(pose)
        curvature, free_m = _best_path(grid, pose)
        stopping_mps = math.sqrt(BRAKING_MPS2 * max(free_m - IN_VIEW_M, 0))
        cornering_mps = math.sqrt(CORNERING_MPS2 / max(abs(curvature), 1e-3))
        if stopping_mps:
            self._stuck_s = 0.0
        self._track.append((pose[:2, 3], curvature))
        return min(self._top_speed_mps, stopping_mps, cornering_mps), curvature

    def _retrace(self, pose: Pose) -> tuple[float, float]:
        """The camera looks ahead, so the only way back that is known is the way it came."""
        while self._track and (pose[:2, 3] - self._track[-1][0]) @ pose[:2, 0] < 0.01:
            self._track.pop()
        return (-BACKING_MPS, self._track[-1][1]) if self._track else (0.0, 0.0)


def _best_path(grid: CostGrid, pose: Pose) -> tuple[float, float]:
    """Its first curvature, and how far it is free."""
    headings = math.atan2(pose[1, 0], pose[0, 0]) + _TURNS
    steps = _STEP_M * np.dstack([np.cos(headings), np.sin(headings)])
    points, clearance = pose[:2, 3] + np.cumsum(steps, axis=1), clearance_m(grid)

    def under(values: Array, places: Array) -> Array:
        return values.take(grid.window.cells(places)[0])

    room_m = under(clearance, points)
    # Too near to something already, it may still move away.
    least_m = min(RADIUS_M + MARGIN_M, float(under(clearance, pose[:2, 3])))
    astray = (np.cos(headings) < math.cos(FARTHEST_TURN)) & (np.cos(headings) <= pose[0, 0])
    blocked = np.maximum.accumulate((room_m < least_m) | astray, axis=1)
    oncoming = np.linspace(0, ONCOMING_M, 6)[1:, None, None, None] * pose[:2, 0]
    lane_m = under(clearance, points + oncoming).min(axis=0)
    wariness = 6 * _crowding(room_m) + _crowding(lane_m)
    # Blurred, so that the middle of the trail is cheaper than its edges. The verge costs more than
    # a shut path: it is better to wait on the trail for a false hazard to clear.
    verge = (grid.for_planning() > DEAREST_TRAIL).astype(np.float32)
    verge = cv2.blur(verge, grid.window.square(BROAD_M).shape)
    price = np.where(blocked, 5, wariness) + 25 * np.square(under(verge, points))
    best = np.argmin((price + 1 - np.cos(headings)) @ np.linspace(1, 0.4, price.shape[1]))
    return float(_CURVATURES[best, 0]), float((~blocked[best]).sum() * _STEP_M)


def _crowding(room_m: Array) -> Array:
    return np.square(np.maximum(WARY_WITHIN_M - room_m, 0))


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
    pilot, speed = Pilot(drive.speed_mps), 0.0
    travelled_m = time_s = 0.0
    while place.real < length_m and time_s < PATIENCE * length_m / drive.speed_mps:
        up = drive.pose(travelled_m / drive.speed_mps)[2, :3]  # it rocks as the scripted drive does
        pose = pose_from_angles(
            (place.real, place.imag, 0), math.asin(up[1]), -math.asin(up[0]), yaw
        )
        grid = rig.look(pose, drive.renderer.truth(pose @ drive.mount, time_s)[0], time_s)
        wanted, curvature = pilot.steer(grid, rig.odometer.drift @ pose)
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
