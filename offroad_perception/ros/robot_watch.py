"""What the station is told of the robot: why there is no picture, and how each node is."""

import math
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from offroad_perception.arrays import Picture
from offroad_perception.ros.messages import seconds
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.ros.switched_feed import SwitchedFeed
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.video.link.capture import FROZEN_AFTER_S, FreezeWatch, Stamps
from offroad_perception.video.link.clocks import steady_s
from offroad_perception.video.link.messages import Health

ROBOT_NODES = ("camera", "segmentation", "overlay", "costmap", "transport")
NODE_SILENT_S = 2.5
DEAD = 2, "not running"


class CameraWatch:
    def __init__(self, node: PerceptionNode) -> None:
        self._node, self._stamps, self._freeze = node, Stamps(), FreezeWatch(steady_s())
        self._overlay_s = self._camera_s = -math.inf
        self._raw = SwitchedFeed(node, Image, "camera/image_raw", self._see_camera)

    def captured_s(self, image: Image, picture: Picture) -> float:
        """Of one of the overlay's frames, on the steady clock."""
        self._overlay_s = now = steady_s()
        self._freeze.see_overlay(picture, now)
        self._raw.switch(self._freeze.needs_camera(now))
        clock_s = self._node.get_clock().now().nanoseconds / 1e9
        age_s = self._stamps.age_s(seconds(image.header.stamp), clock_s)
        if age_s is None:
            self._node.complain("the stamps are not this clock's, so ages leave out the camera's")
        return now - (age_s or 0.0) - self._freeze.frozen_s(now)

    def trouble(self) -> str:
        """Call several times a second."""
        now = steady_s()
        self._raw.switch(self._freeze.needs_camera(now))
        if now - self._overlay_s > FROZEN_AFTER_S:
            camera_runs = now - self._camera_s < FROZEN_AFTER_S / 2
            return "the overlay has stopped" if camera_runs else "the camera has stopped"
        return "the camera is frozen" if self._freeze.frozen_s(now) else ""

    def _see_camera(self, image: Image) -> None:
        self._camera_s = steady_s()
        self._freeze.see_camera(np.frombuffer(image.data, np.uint8), self._camera_s)


class HealthWatch:
    def __init__(self, node: PerceptionNode, classes: ClassSet) -> None:
        self.style = ""
        self._legend: list[Any] = [(each.name, *each.colour) for each in classes]
        self._names = {f"{node.get_namespace()}/{name}".lstrip("/"): name for name in ROBOT_NODES}
        # A driver may stand in for the camera node, and the costmap is optional.
        self._heard = {name: (steady_s(), 1, "starting") for name in ("segmentation", "overlay")}
        # Best effort, or the station's own diagnostics would be repeated over the radio.
        node.create_subscription(
            DiagnosticArray, "/diagnostics", self._take, qos_profile_sensor_data
        )

    def health(self) -> Health:
        states = {
            name: (level, message) if steady_s() - heard_s < NODE_SILENT_S else DEAD
            for name, (heard_s, level, message) in self._heard.items()
        }
        unaided = states["segmentation"] == DEAD or "no fresh mask" in states["overlay"][1]
        return Health(
            [(name, *states[name]) for name in ROBOT_NODES if name in states],
            "The model has stopped: this is the untouched camera" if unaided else "",
            self.style,
            self._legend,
        )

    def _take(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if name := self._names.get(status.name):
                self._heard[name] = steady_s(), ord(status.level), status.message[:120]
                if name == "overlay":
                    self.style = {each.key: each.value for each in status.values}.get("style", "")
