"""A feed that is read when wanted. Waking rclpy for each message costs more than the mapping."""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import ReliabilityPolicy

from offroad_perception.ros.feed import Feed


class _NeverRun(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class PolledFeed(Feed):
    """Up to `depth` messages wait in the middleware until `poll`."""

    def poll(self) -> None:
        subscription = self._subscription
        with subscription.handle:
            for _ in range(self._depth):
                if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
                    break
                self._take(taken[0])

    def _subscribe(self, kind: Any, reliability: ReliabilityPolicy) -> None:
        super()._subscribe(kind, reliability)
        self._subscription.callback_group = _NeverRun()

    def _check(self) -> None:
        self.poll()
        super()._check()
