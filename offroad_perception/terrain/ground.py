"""The plane that the vehicle stands on."""

import math

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError
from offroad_perception.terrain.pose import Pose

SETTLING_S = 3.0
STEEPEST_DEG = 60.0
LOWEST_LENS_M = 0.04


class Ground:
    """Tells rocking from slope: a tilt that lasts, or is too large to be rocking, is the ground's.

    A level plane would be wrong on every hill, and the body's own plane at every bump.
    """

    def __init__(self, max_rocking_deg: float) -> None:
        self._max_rocking = math.radians(max_rocking_deg)
        self._up = np.array([0.0, 0, 1])
        self._time_s, self._count = 0.0, 0

    def beneath(self, vehicle: Pose, camera: Pose, time_s: float) -> Pose:
        """A frame on the ground below `camera`, with x the way it looks.

        `vehicle` has its origin on the ground.
        """
        up = self._follow(vehicle[:3, 2], time_s)
        if up[2] < math.cos(math.radians(STEEPEST_DEG)):
            raise InputError(f"the pose tilts the vehicle by over {STEEPEST_DEG:.0f} degrees")
        height_m = (camera[:3, 3] - vehicle[:3, 3]) @ up
        if height_m < LOWEST_LENS_M:
            raise InputError(
                f"the camera is {height_m:.2f} m off the ground: check its frame and base_height_m"
            )
        # The image's top serves for a camera that looks straight down.
        ahead = camera[:3, 2] if abs(camera[:3, 2] @ up) < 0.99 else -camera[:3, 1]
        ahead = _unit(ahead - (ahead @ up) * up)
        frame = np.eye(4)
        frame[:3] = np.column_stack([ahead, np.cross(up, ahead), up, camera[:3, 3] - height_m * up])
        return frame

    def _follow(self, body_up: Array, time_s: float) -> Array:
        self._count += 1
        share = max(1 / self._count, min((time_s - self._time_s) / SETTLING_S, 1))
        rocking = (self._up - body_up) * (1 - share)
        rocking *= min(1, self._max_rocking / max(float(np.linalg.norm(rocking)), 1e-9))
        self._up, self._time_s = _unit(body_up + rocking), time_s
        return self._up


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
