"""A vehicle among boxes, which publishes what a camera, a segmenter and its odometry would."""

import math
import time

import numpy as np
from geometry_msgs.msg import TransformStamped
from harness import wait_for
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.time import Time
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from terrain.stage import MOUNT, posed, render

from offroad_perception.ros.messages import camera_info_message, image_message
from offroad_perception.ros.terrain_messages import set_pose
from offroad_perception.ros.terrain_outputs import KEPT
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.costs import CostGrid
from offroad_perception.terrain.grid import Window
from offroad_perception.terrain.pose import quaternion

LENS = Calibration.pinhole(192, 108, 90)
MEASURED = {"mount_height_m": 1.2, "mount_pitch_deg": 8}
PATIENT = {"max_mask_age_s": 5}  # so that a busy machine fails no test


def to_grid(message):
    info, corner = message.info, message.info.origin.position
    resolution = round(info.resolution, 6)
    place = corner.x / resolution, corner.y / resolution
    window = Window(*place, info.width, info.height, resolution)
    return CostGrid(window, np.array(message.data, np.int8).reshape(window.shape), 0)


def to_points(cloud):
    return np.frombuffer(cloud.data, "<f4").reshape(-1, 3)


class Robot:
    """Tests change its attributes while it runs. `sends` holds the topics that are alive."""

    def __init__(self, ros, scene, *sends, without=()):
        self.ros, self.scene, self.pose, self.lens = ros, scene, posed(), LENS
        self.sends = {"camera/camera_info", "segmentation/confidence", "segmentation/mask", *sends}
        self.sends -= set(without)
        self.speed = self.turn_rate = self.late_s = 0.0
        self.info = camera_info_message(LENS, (LENS.width, LENS.height), Header())
        self._rng, self._publishers = np.random.default_rng(0), {}
        self._moved_at, self.stamp = time.monotonic(), Time().to_msg()
        self.grids = ros.collect(OccupancyGrid, "terrain/costmap", KEPT, most=20)
        self.clouds = ros.collect(PointCloud2, "terrain/hazards", most=20)
        if self.sends & {"tf", "tf_static"}:
            import tf2_ros

            self._tf = tf2_ros.TransformBroadcaster(ros.node)
        ros.node.create_timer(1 / 16, self._tick)

    def confidence(self, shape):
        return self._rng.integers(240, 256, shape, np.uint8)

    def now_ns(self):
        return self.ros.node.get_clock().now().nanoseconds

    def fix(self, *links):
        """Publish (parent, child, pose) as static transforms."""
        import tf2_ros

        broadcaster = tf2_ros.StaticTransformBroadcaster(self.ros.node)
        broadcaster.sendTransform([_transform(Time().to_msg(), *each) for each in links])

    def send(self, topic, message):
        if topic in self.sends:
            if topic not in self._publishers:
                self._publishers[topic] = self.ros.node.create_publisher(type(message), topic, 10)
            self._publishers[topic].publish(message)

    def _tick(self):
        passed_s, self._moved_at = min(time.monotonic() - self._moved_at, 0.2), time.monotonic()
        if self.speed or self.turn_rate:
            step = posed(self.speed * passed_s, yaw=math.degrees(self.turn_rate * passed_s))
            self.pose = self.pose @ step
        pose, stamp = self.pose, Time(nanoseconds=self.now_ns() - int(self.late_s * 1e9)).to_msg()
        self.stamp = stamp
        odometry = Odometry(header=Header(stamp=stamp, frame_id="odom"), child_frame_id="base_link")
        set_pose(odometry.pose.pose, pose)
        odometry.twist.twist.linear.x, odometry.twist.twist.angular.z = self.speed, self.turn_rate
        self.send("odom", odometry)
        if "tf" in self.sends:
            self._tf.sendTransform(_transform(stamp, "odom", "base_link", pose))
        self.send("camera/camera_info", self.info)
        self.look(pose @ MOUNT, Header(stamp=stamp, frame_id="camera_optical_frame"))

    def look(self, camera, header):
        mask, depth = render(self.scene, camera, self.lens)
        self.send("segmentation/confidence", image_message(self.confidence(mask.shape), header))
        self.send("segmentation/mask", image_message(mask, header))
        millimetres = np.where(depth < 60, depth * 1000, 0).astype("<u2")
        for encoding, values in ("32FC1", depth), ("16UC1", millimetres):
            height, width = values.shape
            size = {"height": height, "width": width, "step": values.strides[0]}
            if f"depth/{encoding[2:]}" in self.sends:
                image = Image(header=header, encoding=encoding, data=values.tobytes(), **size)
                self.send(f"depth/{encoding[2:]}", image)

    def wait_for_grid(self, condition=lambda grid: True):
        """The next grid that meets `condition`."""
        self.grids.clear()
        return wait_for(
            lambda: self.grids and condition(grid := to_grid(self.grids[-1])) and grid, "a grid"
        )

    def wait_for_clouds(self):
        self.clouds.clear()
        wait_for(lambda: len(self.clouds) > 1, "the watchdog")

    def assert_silent(self, saying):
        """The node gives this reason, and from one report to the next it publishes nothing."""
        self.ros.diagnosis("costmap", saying)
        self.clouds.clear()
        self.grids.clear()
        self.ros.diagnosis("costmap", saying)
        assert not self.clouds and not self.grids


def _transform(stamp, parent, child, pose):
    message = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    at, turn = message.transform.translation, message.transform.rotation
    (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w) = pose[:3, 3].tolist(), quaternion(pose)
    return message
