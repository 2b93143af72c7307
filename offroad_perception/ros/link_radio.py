"""One end of the two topics that cross the radio. Best effort: the link does its own repair."""

from collections.abc import Callable

from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import UInt8MultiArray

from offroad_perception.ros.interfaces import InterfaceWatch
from offroad_perception.ros.messages import fill
from offroad_perception.ros.node import PerceptionNode

PACKETS, REPORTS = "link/packets", "link/reports"
QOS = QoSProfile(depth=1024, reliability=ReliabilityPolicy.BEST_EFFORT)


class Radio:
    """`take` gets each message that has arrived, and `after` is then called once."""

    def __init__(
        self,
        node: PerceptionNode,
        sends: str,
        takes: str,
        take: Callable[[bytes], None],
        after: Callable[[], None] = lambda: None,
    ) -> None:
        self._take, self._after = node.guarded(take, takes), after
        self._publisher = node.create_publisher(UInt8MultiArray, sends, QOS)
        self._subscription = node.create_subscription(UInt8MultiArray, takes, self._drain, QOS)
        self._interfaces = InterfaceWatch(node)

    def send(self, data: bytes) -> None:
        message = UInt8MultiArray()
        fill(message.data, data)
        self._publisher.publish(message)

    @property
    def has_listener(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def _drain(self, message: UInt8MultiArray) -> None:
        """A frame is several packets, and the executor would wake once for each."""
        self._interfaces.heard()
        for _ in range(QOS.depth):
            self._take(message.data.tobytes())
            with self._subscription.handle:
                taken = self._subscription.handle.take_message(UInt8MultiArray, False)
            if taken is None:
                break
            message = taken[0]
        else:
            self._take(message.data.tobytes())
        self._after()
