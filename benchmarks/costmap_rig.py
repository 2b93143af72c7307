"""A simulated vehicle with imperfect senses, feeding a terrain map."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.segmentation.classes import LETHAL, ClassSet
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.terrain.costs import CostGrid
from offroad_perception.terrain.mapper import TerrainMap, View
from offroad_perception.terrain.pose import Pose, pose_from_angles
from offroad_perception.terrain.settings import CostmapSettings

SETTINGS = CostmapSettings()
STEP_S = 1 / SETTINGS.grid_rate
MASK_SIZE = 448, 252

# From the true labels, the camera's true pose and the time, to a mask and its confidence.
Eyes = Callable[[Mask, Pose, float], tuple[Mask, Array]]


def true_labels(truth: Mask, camera: Pose, time_s: float) -> tuple[Mask, Array]:
    return truth, np.full_like(truth, 255)


def lying_flat(classes: ClassSet) -> ClassSet:
    return ClassSet(
        tuple(each if each.shape == "sky" else replace(each, shape="flat") for each in classes)
    )


def clearance_m(grid: CostGrid) -> Array:
    """From each cell to the nearest lethal one."""
    cells = cv2.distanceTransform((grid.costs != LETHAL).view(np.uint8), cv2.DIST_L2, 5)
    return cells * grid.window.resolution_m


class Odometer:
    """Reads 2% long or short, wanders 0.2 degrees in a metre, and is 0.2 off in pitch and roll."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 3])
        self._scale_error = self._rng.choice([-0.02, 0.02])
        self._last: Array | None = None
        self.drift: Pose = np.eye(4)  # from the world into odom

    def read(self, pose: Pose) -> Pose:
        place = pose[:3, 3]
        step, self._last = place - (place if self._last is None else self._last), place
        roll, pitch, yaw = self._rng.normal(0, math.radians(0.2), 3)
        slipped = pose_from_angles(
            place + self._scale_error * step, yaw=yaw * math.sqrt(np.linalg.norm(step))
        )
        self.drift = self.drift @ slipped @ pose_from_angles(-place)
        return self.drift @ pose @ pose_from_angles((0, 0, 0), roll, pitch)


class Rig:
    def __init__(self, drive: SimulatedDrive, eyes: Eyes, plain: bool = False) -> None:
        """`plain` is the baseline: each frame alone, with every class lying flat."""
        self.drive, self._eyes, self._plain = drive, eyes, plain
        self.odometer, classes = Odometer(drive.world.seed), drive.world.classes
        self._map = TerrainMap(lying_flat(classes) if plain else classes, SETTINGS)

    def look(self, pose: Pose, truth: Mask, time_s: float) -> CostGrid:
        drive, believed = self.drive, self.odometer.read(pose)
        mask, confidence = self._eyes(truth, pose @ drive.mount, time_s)
        if self._plain:
            self._map.clear()
        return self._map.update(
            View(time_s, mask, confidence, drive.calibration, believed, believed @ drive.mount)
        )

    def in_odom(self, points: Array) -> Array:
        """Where the vehicle would now say that these points (..., 2) of the world are."""
        return points @ self.odometer.drift[:2, :2].T + self.odometer.drift[:2, 3]
