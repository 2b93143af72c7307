"""Whether a view may be believed, and whether it follows on from the one before."""

import math
from typing import NamedTuple

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError
from offroad_perception.terrain.mapper import View
from offroad_perception.terrain.pose import Pose

# Generous, because a needless reset forgets the rock under the bonnet.
TIME_JUMP_S = 5.0
POSE_JUMP_M, FASTEST_MPS, HARDEST_BRAKING_MPS2 = 1.0, 20.0, 10.0
TURN_JUMP, FASTEST_TURN_PER_S = math.radians(15), math.radians(180)
OUTAGE_S = 1.0  # a longer one excuses no greater jump, or restarted odometry would pass
MOVED_M, TURNED = 0.2, math.radians(3)


class _Moment(NamedTuple):
    time_s: float
    vehicle: Pose
    steady_time_s: float


class JumpWatch:
    def __init__(self) -> None:
        self._last: _Moment | None = None
        self._velocity: Array | None = None

    def is_behind(self, time_s: float) -> bool:
        return self._last is not None and self._last.time_s < time_s

    def jump(self, time_s: float, vehicle: Pose, steady_time_s: float) -> str:
        """What jumped since the last pose, in words, or nothing. A mere pause is no jump."""
        last, self._last = self._last, _Moment(time_s, vehicle, steady_time_s)
        velocity, self._velocity = self._velocity, None
        if last is None:
            return ""
        passed_s = time_s - last.time_s
        if passed_s <= 0 or passed_s > steady_time_s - last.steady_time_s + TIME_JUMP_S:
            return f"time jumped by {passed_s:+.1f} s"
        step = vehicle[:3, 3] - last.vehicle[:3, 3]
        if velocity is None:
            surprise_m = np.linalg.norm(step) - FASTEST_MPS * passed_s
        else:
            # In an outage it may have stopped anywhere on its way.
            moving_s = step @ velocity / max(float(velocity @ velocity), 1e-9)
            moving_s = np.clip(moving_s, min(passed_s, OUTAGE_S), passed_s)
            surprise_m = np.linalg.norm(step - velocity * moving_s)
        if surprise_m > POSE_JUMP_M + HARDEST_BRAKING_MPS2 * min(passed_s, OUTAGE_S) ** 2 / 2:
            return f"the pose jumped by {np.linalg.norm(step):.1f} m"
        if (turn := _turn(last.vehicle, vehicle)) > TURN_JUMP + FASTEST_TURN_PER_S * passed_s:
            return f"the pose jumped by {math.degrees(turn):.0f} degrees"
        self._velocity = step / passed_s
        return ""


class CameraWatch:
    def __init__(self) -> None:
        self._first: View | None = None  # of a run of identical pictures
        self._last_time_s = math.nan

    def check_stamp(self, view: View, now_s: float, oldest_s: float) -> None:
        """Raises InputError for a view that is not new."""
        if abs(age_s := now_s - view.time_s) > oldest_s:
            when = f"{age_s:.1f} s old" if age_s > 0 else f"stamped {-age_s:.1f} s ahead"
            raise InputError(f"the mask is {when}, beyond max_mask_age_s; a bag needs use_sim_time")
        if view.time_s == self._last_time_s:
            raise InputError("the camera is frozen: its stamp does not advance")
        self._last_time_s = view.time_s

    def check_picture(self, view: View, frozen_after_s: float) -> None:
        """Raises InputError for a camera that is covered or frozen."""
        if not view.confidence.any():
            raise InputError("the picture is blank: is the lens covered?")
        first = self._first
        if not (
            first
            and np.array_equal(view.confidence, first.confidence)
            and np.array_equal(view.mask, first.mask)
        ):
            self._first = view
            return
        # A sensor's noise always shows in the confidence, but need not in a mask that has none.
        telling = np.ptp(view.confidence) > 0
        moved = (
            np.linalg.norm(view.camera[:3, 3] - first.camera[:3, 3]) > MOVED_M
            or _turn(first.camera, view.camera) > TURNED
        )
        if moved and (telling or np.ptp(view.mask) > 0):
            raise InputError("the camera is frozen: the vehicle moves, but the picture does not")
        if telling and 0 < frozen_after_s < abs(view.time_s - first.time_s):
            raise InputError("the camera is frozen: its picture has not changed in frozen_after_s")


def _turn(one: Pose, other: Pose) -> float:
    return math.acos(np.clip((np.sum(one[:3, :3] * other[:3, :3]) - 1) / 2, -1, 1))
