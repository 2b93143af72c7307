"""Rigid transforms as 4x4 matrices, in ROS's conventions (REP 103)."""

import cv2
import numpy as np

from offroad_perception.arrays import Array

Pose = Array  # 4x4; takes points from the posed frame into its parent

# A camera's optical frame (x right, y down, z ahead) within its body's (x ahead, y left, z up).
OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def pose_from_angles(
    position: tuple[float, float, float], roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0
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


def quaternion(pose: Pose) -> tuple[float, float, float, float]:
    """The rotation as x, y, z, w."""
    turn = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    half_angle = np.linalg.norm(turn) / 2
    x, y, z = (turn * np.sinc(half_angle / np.pi) / 2).tolist()
    return x, y, z, float(np.cos(half_angle))


def transform(pose: Pose, points: Array) -> Array:
    """`points` (..., 3) from the posed frame, in its parent."""
    return points @ pose[:3, :3].T + pose[:3, 3]
