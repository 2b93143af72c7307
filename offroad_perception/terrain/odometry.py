"""The vehicle's pose at an image's stamp, and the camera's on the vehicle, without tf2."""

import bisect
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from offroad_perception.terrain.pose import OPTICAL, Pose, pose_from_angles, pose_from_quaternion
from offroad_perception.terrain.settings import MountSettings

LONGEST_GAP_S = 0.5  # between two poses, for a pose between them to be believed
SAME_MOMENT_S = 0.005


class PoseHistory:
    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=2000)
        self._poses: deque[Sequence[float]] = deque(maxlen=2000)

    def add(self, time_s: float, pose: Sequence[float]) -> None:
        """`pose` is x, y and z, and then a quaternion's x, y, z and w."""
        if self._times and time_s < self._times[-1] - LONGEST_GAP_S:  # a bag has looped
            self._times.clear()
            self._poses.clear()
        if not self._times or time_s > self._times[-1]:
            self._times.append(time_s)
            self._poses.append(pose)

    def at(self, time_s: float) -> Pose | None:
        """Interpolated, and never extrapolated."""
        later = bisect.bisect_left(self._times, time_s - SAME_MOMENT_S)
        if later == len(self._times):
            return None
        pose = np.array(self._poses[later])
        if self._times[later] > time_s + SAME_MOMENT_S:
            if later == 0 or (gap_s := self._times[later] - self._times[later - 1]) > LONGEST_GAP_S:
                return None
            before = np.array(self._poses[later - 1])
            if before[3:] @ pose[3:] < 0:  # the same turn, written the other way
                before[3:] *= -1
            pose += (before - pose) * (self._times[later] - time_s) / gap_s
        return pose_from_quaternion(pose.tolist())


def mount_pose(settings: MountSettings) -> Pose | None:
    """The optical frame in the base frame, if the settings give it."""
    if settings.mount_height_m is None or settings.mount_pitch_deg is None:
        return None
    above_base_m = settings.mount_height_m - settings.base_height_m
    angles = settings.mount_roll_deg, settings.mount_pitch_deg, settings.mount_yaw_deg
    position = settings.mount_ahead_m, settings.mount_left_m, above_base_m
    return pose_from_angles(position, *map(math.radians, angles)) @ OPTICAL
