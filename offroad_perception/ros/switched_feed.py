"""A feed that costs nothing while it is not needed."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import ReliabilityPolicy

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.node import PerceptionNode


class SwitchedFeed(Feed):
    """Subscribed only while switched on, which at first it is not."""

    def __init__(
        self, node: PerceptionNode, kind: Any, topic: str, callback: Callable[[Any], None]
    ) -> None:
        self.on = False
        super().__init__(node, kind, topic, callback, optional=True)
        *_, self._timer = node.timers
        self._timer.cancel()

    def switch(self, on: bool) -> None:
        if on != self.on:
            self.on, self._heard_at = on, time.monotonic() - 1  # have the publisher looked up
            if on:
                self._subscribe(*self._subscribed_as)
                self._check()
                self._timer.reset()
            else:
                self._timer.cancel()
                self._node.destroy_subscription(self._subscription)

    def _subscribe(self, kind: Any, reliability: ReliabilityPolicy) -> None:
        self._subscribed_as = kind, reliability
        if self.on:
            super()._subscribe(kind, reliability)

    def _check(self) -> None:
        if self.on:  # a timer may already be due when it is cancelled
            super()._check()
