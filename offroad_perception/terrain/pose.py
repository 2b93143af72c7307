"""Rigid transforms as 4x4 matrices, in ROS's conventions (REP 103)."""

from collections.abc import Sequence

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError

Pose = Array  # 4x4; takes points from the posed frame into its parent

# A camera's optical frame (x right, y down, z ahead) within its body's (x ahead, y left, z up).
OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def pose_from_angles(
    position: Sequence[float] | Array, roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0
) -> Pose:
    """Angles are radians about the fixed x, y and z axes; positive pitch looks down."""
    cr, cp, cy = np.cos([roll, pitch, yaw])
    sr, sp, sy = np.sin([roll, pitch, yaw])
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, position[0]],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, position[1]],
            [-sp, cp * sr, cp * cr, position[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def pose_from_quaternion(values: Sequence[float]) -> Pose:
    """From x, y and z, and then the rotation's x, y, z and w."""
    turn = np.array(values[3:], float)
    if not np.isfinite(values).all() or (length := np.linalg.norm(turn)) < 0.5:
        raise InputError("the pose is not valid: it needs finite numbers and a unit quaternion")
    x, y, z, w = turn / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose = np.eye(4)
    pose[:3, :3] += 2 * w * cross + 2 * cross @ cross
    pose[:3, 3] = values[:3]
    return pose


def quaternion(pose: Pose) -> tuple[float, float, float, float]:
    """The rotation as x, y, z, w."""
    turn = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    half_angle = np.linalg.norm(turn) / 2
    x, y, z = (turn * np.sinc(half_angle / np.pi) / 2).tolist()
    return x, y, z, float(np.cos(half_angle))


def transform(pose: Pose, points: Array) -> Array:
    """`points` (..., 3) from the posed frame, in its parent."""
    return points @ pose[:3, :3].T + pose[:3, 3]
