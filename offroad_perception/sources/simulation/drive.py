"""A vehicle that drives the simulated trail for ever, with a camera on it."""

import math

import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.sources.settings import SIMULATED_MOUNT_HEIGHT_M, SIMULATED_MOUNT_PITCH_DEG
from offroad_perception.sources.simulation.renderer import Renderer
from offroad_perception.sources.simulation.trail import PERIOD_M
from offroad_perception.sources.simulation.world import World
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.pose import OPTICAL, Pose, pose_from_angles

_HALF_WHEELBASE_M = 0.5


class SimulatedDrive:
    """Everything here depends on the seed and the time alone, so times may come in any order."""

    def __init__(
        self, seed: int = 0, width: int = 1280, height: int = 720, speed_mps: float = 3.0
    ) -> None:
        self.speed_mps = speed_mps
        self.calibration = Calibration.pinhole(width, height, field_of_view_deg=90)
        self.mount: Pose = (
            pose_from_angles(
                (0, 0, SIMULATED_MOUNT_HEIGHT_M), pitch=math.radians(SIMULATED_MOUNT_PITCH_DEG)
            )
            @ OPTICAL
        )
        self.world = World(seed)
        self.renderer = Renderer(self.world, self.calibration)
        self._x = np.linspace(0, PERIOD_M, 2401)
        steps = np.hypot(np.diff(self._x), np.diff(self.world.trail.open_way(self._x)))
        self._travelled_m = np.concatenate([[0], np.cumsum(steps)])

    def pose(self, time_s: float) -> Pose:
        """base_link in odom."""
        travelled_m = self.speed_mps * time_s
        laps, rest_m = divmod(travelled_m, self._travelled_m[-1])
        x = float(laps * PERIOD_M + np.interp(rest_m, self._travelled_m, self._x))
        rear, y, front = self.world.trail.open_way(x + _HALF_WHEELBASE_M * np.array([-1, 0, 1]))
        roll = 0.8 * math.sin(0.67 * travelled_m) + 0.25 * math.sin(1.9 * travelled_m)
        pitch = 0.6 * math.sin(0.93 * travelled_m) + 0.25 * math.sin(2.5 * travelled_m)
        yaw = math.atan2(front - rear, 2 * _HALF_WHEELBASE_M)
        return pose_from_angles((x, y, 0), math.radians(roll), math.radians(pitch), yaw)

    def picture(self, time_s: float) -> Picture:
        return self.renderer.picture(self.pose(time_s) @ self.mount, time_s)

    def truth(self, time_s: float) -> tuple[Mask, Array]:
        """Class ids and depth, as `Renderer.truth` gives them."""
        return self.renderer.truth(self.pose(time_s) @ self.mount, time_s)
