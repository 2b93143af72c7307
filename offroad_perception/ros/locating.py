"""Where the vehicle and its camera were when an image was taken."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.time import Time
from std_msgs.msg import Header

from offroad_perception.errors import InputError
from offroad_perception.ros.messages import seconds
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.ros.polled import PolledFeed
from offroad_perception.terrain.odometry import PoseHistory, mount_pose
from offroad_perception.terrain.pose import Pose, pose_from_quaternion
from offroad_perception.terrain.settings import MountSettings

GIVE_MOUNT = "give mount_height_m and mount_pitch_deg"


@dataclass(frozen=True)
class Location:
    frame: str  # the grid's
    base_frame: str
    base: Pose
    camera: Pose

    @property
    def has_odometry(self) -> bool:
        return self.frame != self.base_frame


class OdometryLocator:
    def __init__(self, node: PerceptionNode, settings: MountSettings, mount: Pose) -> None:
        self._settings, self._mount, self._history = settings, mount, PoseHistory()
        self._frames: tuple[str, str] | None = None
        self.source = node.resolve_topic_name("odom")
        self._feed = PolledFeed(node, Odometry, "odom", self._take, depth=200, optional=True)

    def _take(self, message: Odometry) -> None:
        self._frames = (
            message.header.frame_id or self._settings.odom_frame,
            message.child_frame_id or self._settings.base_frame,
        )
        pose = message.pose.pose
        self._history.add(seconds(message.header.stamp), _values(pose.position, pose.orientation))

    def locate(self, image: Header) -> Location | None:
        """None if there is odometry, but not for that moment."""
        self._feed.poll()
        if self._frames is None:
            return _on_the_vehicle(self._settings, self._mount)
        base = self._history.at(seconds(image.stamp))
        return None if base is None else Location(*self._frames, base, base @ self._mount)


class TfLocator:
    def __init__(self, node: PerceptionNode, settings: MountSettings) -> None:
        import tf2_ros

        self._settings, self._failure = settings, tf2_ros.TransformException
        self._buffer, self._had_odometry, self._now = tf2_ros.Buffer(), False, Time().nanoseconds
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self._clock = node.get_clock()
        self.source = f"tf2 ({settings.odom_frame} to {settings.base_frame})"

    def locate(self, image: Header) -> Location | None:
        """None if there is odometry, but not for that moment."""
        before, self._now = self._now, self._clock.now().nanoseconds
        if self._now < before:  # or tf2 would refuse all that a looping bag sends as too old
            self._buffer.clear()
        odom, base = self._settings.odom_frame, self._settings.base_frame
        lens, stamp = image.frame_id.lstrip("/"), Time.from_msg(image.stamp)
        if self._find(base, lens, Time()) is None:
            raise InputError(
                f"tf2 does not link '{base}' to '{lens}': publish that, or {GIVE_MOUNT}"
            )
        if (mount := self._find(base, lens, stamp)) is None:
            return None
        if mount[2, 2] > 0.9:
            raise InputError(f"'{lens}' looks straight up: images need an optical frame, z ahead")
        self._had_odometry = self._had_odometry or self._find(odom, base, Time()) is not None
        if not self._had_odometry:
            return _on_the_vehicle(self._settings, mount)
        # To tf2 a stamp of zero means the latest, which would be a guess.
        pose = self._find(odom, base, stamp) if stamp.nanoseconds else None
        return None if pose is None else Location(odom, base, pose, pose @ mount)

    def _find(self, parent: str, child: str, stamp: Time) -> Pose | None:
        try:
            found = self._buffer.lookup_transform_core(parent, child, stamp).transform
        except self._failure:
            return None
        return pose_from_quaternion(_values(found.translation, found.rotation))


class NoLocator:
    source = "nowhere"

    def locate(self, image: Header) -> Location | None:
        raise InputError(f"the camera's mount is unknown: {GIVE_MOUNT}, or install tf2_ros")


def choose_locator(node: PerceptionNode) -> OdometryLocator | TfLocator | NoLocator:
    settings = node.settings[MountSettings]
    if (mount := mount_pose(settings)) is not None:
        return OdometryLocator(node, settings, mount)
    try:
        return TfLocator(node, settings)
    except ImportError:
        return NoLocator()


def _on_the_vehicle(settings: MountSettings, mount: Pose) -> Location:
    return Location(settings.base_frame, settings.base_frame, np.eye(4), mount)


def _values(place: Any, turn: Any) -> tuple[float, ...]:
    return place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w
