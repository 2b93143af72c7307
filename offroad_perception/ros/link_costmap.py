"""The costmap and the vehicle's place on it, which cross ROS as two messages."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile

from offroad_perception.errors import InputError
from offroad_perception.ros.labels import header_of, label_of
from offroad_perception.ros.messages import fill
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.video.link.costmap import Costmap, Place

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class CostmapPublisher:
    def __init__(self, node: PerceptionNode, folder: str) -> None:
        self._poses = node.create_publisher(PoseStamped, f"{folder}/pose", LATCHED)
        self._grids = node.create_publisher(OccupancyGrid, f"{folder}/costmap", LATCHED)

    def publish(self, costmap: Costmap) -> None:
        header = header_of(costmap.label)
        grid = OccupancyGrid(header=header)
        grid.info.height, grid.info.width = costmap.cells.shape
        grid.info.resolution, grid.info.origin = costmap.resolution_m, _pose(costmap.corner)
        fill(grid.data, costmap.cells)
        self._poses.publish(PoseStamped(header=header, pose=_pose(costmap.vehicle)))
        self._grids.publish(grid)


class CostmapFeed:
    """Calls back with each grid that has a pose to go with it, whichever of them comes first."""

    def __init__(
        self,
        node: PerceptionNode,
        folder: str,
        callback: Callable[[Costmap], None],
        pose_qos: QoSProfile = LATCHED,
    ) -> None:
        self._callback = callback
        self._grid: OccupancyGrid | None = None
        self._pose: PoseStamped | None = None
        self._node = node
        self._subscriptions = [
            node.create_subscription(kind, topic, node.guarded(take, topic), qos)
            for kind, topic, take, qos in (
                (PoseStamped, f"{folder}/pose", self._take_pose, pose_qos),
                (OccupancyGrid, f"{folder}/costmap", self._take_grid, LATCHED),
            )
        ]

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _take_pose(self, pose: PoseStamped) -> None:
        self._pose = pose
        if self._grid:
            self._take_grid(self._grid)

    def _take_grid(self, grid: OccupancyGrid) -> None:
        self._grid = grid
        if self._pose and self._pose.header.stamp == grid.header.stamp:
            self._grid, info = None, grid.info
            if len(grid.data) != info.width * info.height:
                raise InputError(f"a {info.width}x{info.height} grid has {len(grid.data)} cells")
            cells = np.frombuffer(grid.data, np.int8).reshape(info.height, info.width)
            places = _place(info.origin), _place(self._pose.pose)
            self._callback(Costmap(label_of(grid.header), cells, info.resolution, *places))


def _place(pose: Any) -> Place:
    at, turn = pose.position, pose.orientation
    yaw = math.atan2(2 * (turn.w * turn.z + turn.x * turn.y), 1 - 2 * (turn.y**2 + turn.z**2))
    return Place(at.x, at.y, at.z, yaw)


def _pose(place: Place) -> Pose:
    pose = Pose()
    pose.position.x, pose.position.y, pose.position.z = place.x_m, place.y_m, place.z_m
    pose.orientation.z, pose.orientation.w = math.sin(place.yaw / 2), math.cos(place.yaw / 2)
    return pose
