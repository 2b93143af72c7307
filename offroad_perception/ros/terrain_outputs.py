"""What the costmap node publishes."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from offroad_perception.ros.locating import Location
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.ros.terrain_messages import cloud_message, grid_message, pose_message
from offroad_perception.terrain.costs import CostGrid

KEPT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HAZARD_HEIGHT_M = 0.25  # within the band that Nav2's collision monitor heeds by default


class TerrainOutputs:
    def __init__(self, node: PerceptionNode) -> None:
        self._poses = node.create_publisher(PoseStamped, "terrain/pose", KEPT)
        self._grids = node.create_publisher(OccupancyGrid, "terrain/costmap", KEPT)
        self._plannable = node.create_publisher(OccupancyGrid, "terrain/nav2_costmap", KEPT)
        self._hazards = node.create_publisher(PointCloud2, "terrain/hazards", NEWEST)

    def publish(self, grid: CostGrid, location: Location, ground_z: float, stamp: Any) -> None:
        header = Header(stamp=stamp, frame_id=location.frame)
        self._poses.publish(pose_message(location.base, header))
        self._grids.publish(grid_message(grid.window, grid.costs, ground_z, header))
        if not location.has_odometry:  # for viewing only, so the watchdog must not run
            return
        self._plannable.publish(grid_message(grid.window, grid.for_planning(), ground_z, header))
        # In the vehicle's own plane, so that they stay in that band on a slope.
        base = location.base
        offsets = grid.hazards() - base[:2, 3] - HAZARD_HEIGHT_M * base[:2, 2]
        points = np.full((len(offsets), 3), HAZARD_HEIGHT_M)
        points[:, :2] = offsets @ np.linalg.pinv(base[:2, :2]).T
        self._hazards.publish(
            cloud_message(points, Header(stamp=stamp, frame_id=location.base_frame))
        )
