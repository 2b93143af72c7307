"""Subscribing to someone else's topic, whose reliability and image type we cannot know."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.ros.node import PerceptionNode

CHECK_PERIOD_S = 0.25
SILENT_AFTER_S = 1.0
START_UP_S = 5.0  # its publisher may be starting too


class Feed:
    """Follows the publisher, and reports the topic's silence unless it is `optional`.

    Best effort would match any publisher, but from one with default DDS settings it loses nearly
    every large image. An Image topic may turn out to be a CompressedImage one.
    """

    def __init__(
        self,
        node: PerceptionNode,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        depth: int = 1,
        optional: bool = False,
    ) -> None:
        self._node, self._kind, self._topic, self._depth = node, kind, topic, depth
        self._callback = node.guarded(callback, topic)
        self._optional = optional
        self._heard_at = time.monotonic()
        self._patient_until = self._heard_at + START_UP_S
        self._subscribe(kind, ReliabilityPolicy.RELIABLE)
        node.every(CHECK_PERIOD_S, self._check)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_at

    @property
    def expected(self) -> bool:
        """Whether the topic has a publisher, or had one a moment ago."""
        return self.silent_s < SILENT_AFTER_S or bool(
            self._node.count_publishers(self._subscription.topic_name)
        )

    def _subscribe(self, kind: Any, reliability: ReliabilityPolicy) -> None:
        self._subscribed_as = kind, reliability
        self._subscription = self._node.create_subscription(
            kind,
            self._topic,
            self._take,
            QoSProfile(depth=self._depth, reliability=reliability),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _take(self, message: Any) -> None:
        self._heard_at = self._patient_until = time.monotonic()
        self._callback(message)

    def _check(self) -> None:
        if self.silent_s < CHECK_PERIOD_S:
            return
        name = self._subscription.topic_name
        publishers = self._node.get_publishers_info_by_topic(name)
        if (
            self.silent_s > SILENT_AFTER_S
            and time.monotonic() > self._patient_until
            and not self._optional
        ):
            self._node.complain(
                f"nothing arrives on {name}" if publishers else f"nothing publishes {name}"
            )
        if publishers:
            compressed = publishers[0].topic_type == "sensor_msgs/msg/CompressedImage"
            kind = CompressedImage if compressed and self._kind is Image else self._kind
            reliable = all(
                each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers
            )
            wanted = kind, ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            if wanted != self._subscribed_as:
                self._node.destroy_subscription(self._subscription)
                self._subscribe(*wanted)
