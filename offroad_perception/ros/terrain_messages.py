"""Between the terrain map and ROS messages."""

from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError
from offroad_perception.ros.messages import fill
from offroad_perception.sources.encodings import samples
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.grid import Window
from offroad_perception.terrain.pose import Pose, quaternion

_DEPTH_KINDS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_XYZ = [
    PointField(name=name, offset=4 * number, datatype=PointField.FLOAT32, count=1)
    for number, name in enumerate("xyz")
]


def to_calibration(info: CameraInfo, rectified: bool) -> Calibration:
    """Of the part of the sensor that is read out. Binning only changes the number of pixels."""
    matrix = np.reshape(info.p if rectified else info.k, (3, -1)).tolist()
    (fx, _, cx, *_), (_, fy, cy, *_), _ = matrix
    calibration = Calibration(info.width, info.height, fx, fy, cx, cy)
    model = {"fisheye": "equidistant"}.get(info.distortion_model, info.distortion_model)
    distortion = tuple(map(float, info.d))
    # A fisheye with no coefficients is still no pinhole.
    if not rectified and (any(distortion) or model not in ("", "plumb_bob", "rational_polynomial")):
        if model == "equidistant" and not any(distortion[4:]):  # some drivers pad it to five
            distortion = distortion[:4]
        calibration = replace(calibration, model=model, distortion=distortion)
    roi = info.roi
    if not (roi.width and roi.height):
        return calibration
    return replace(
        calibration, width=roi.width, height=roi.height, cx=cx - roi.x_offset, cy=cy - roi.y_offset
    )


def to_depth(image: Image, camera_frame: str, calibration: Calibration) -> Array:
    """Integer millimetres or float metres, as REP 118 has them."""
    if (encoding := getattr(image, "encoding", "compressed")) not in _DEPTH_KINDS:
        raise InputError(f"depth must be 16UC1 or 32FC1, not {encoding}")
    if image.header.frame_id != camera_frame:
        raise InputError(
            f"depth is in '{image.header.frame_id}', so it is not registered to '{camera_frame}'"
        )
    depth = samples(image, _DEPTH_KINDS[encoding])[..., 0]
    calibration.for_frames(image.width, image.height)
    return depth


def grid_message(window: Window, costs: Array, ground_z: float, header: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=header)
    info, corner = message.info, message.info.origin.position
    info.map_load_time, info.resolution = header.stamp, window.resolution_m
    info.height, info.width = window.shape
    (corner.x, corner.y), corner.z = window.origin.tolist(), ground_z
    fill(message.data, costs)
    return message


def cloud_message(points: Array, header: Header) -> PointCloud2:
    """Even an empty one has its fields: Nav2 crashes without them."""
    message = PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=_XYZ,
        point_step=12,
        row_step=12 * len(points),
        is_dense=True,
    )
    fill(message.data, points.astype("<f4").tobytes())
    return message


def pose_message(pose: Pose, header: Header) -> PoseStamped:
    message = PoseStamped(header=header)
    set_pose(message.pose, pose)
    return message


def set_pose(message: Any, pose: Pose) -> None:
    """Fill a geometry_msgs/Pose."""
    at, turn = message.position, message.orientation
    at.x, at.y, at.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = quaternion(pose)
