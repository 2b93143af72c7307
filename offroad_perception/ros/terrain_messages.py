"""Between the terrain map and ROS messages."""

from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import Image, PointCloud2, PointField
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
