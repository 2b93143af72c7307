"""The receiver node: the operator's picture and costmap, from what crossed the radio."""

import json
from collections.abc import Iterable

from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import Image
from std_msgs.msg import String

from offroad_perception.arrays import Picture
from offroad_perception.ros.labels import header_of
from offroad_perception.ros.link_costmap import CostmapPublisher
from offroad_perception.ros.link_radio import PACKETS, REPORTS, Radio
from offroad_perception.ros.messages import image_message
from offroad_perception.ros.node import NEWEST, PerceptionNode
from offroad_perception.video.link.clocks import steady_s
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.receiver import Receiver
from offroad_perception.video.link.screen import CHECK_PERIOD_S, Screen, summary
from offroad_perception.video.link.settings import ReceiverSettings, Wish

START_UP_S = 5.0  # the robot may be starting too


class ReceiverNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("receiver")
        self._radio = Radio(self, REPORTS, PACKETS, self._take_packet, after=self._update)
        self._receiver = Receiver(self._radio.send)
        self._screen, self._started_s = Screen(self._receiver, steady_s), steady_s()
        self._images = self.create_publisher(Image, "operator/image", NEWEST)
        self._costmaps = CostmapPublisher(self, "operator")
        self._status = self.create_publisher(String, "operator/status", NEWEST)
        self._show = self.guarded(self._publish, PACKETS)
        self.create_subscription(
            String, "operator/wish", self.guarded(self._wish, "operator/wish"), 10
        )
        self._idle = self.create_timer(
            CHECK_PERIOD_S, self._update, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self.every(0.2, self._tell_status)
        if period_s := self.settings[ReceiverSettings].summary_period_s:
            self.every(period_s, lambda: self.get_logger().info(summary(self._screen.status())))

    def close(self) -> None:
        """RViz would otherwise go on showing the last picture as if it were live."""
        self._show(self._screen.marked("the receiver has stopped"))

    def _take_packet(self, data: bytes) -> None:
        self._receiver.take_packet(data, steady_s())

    def _wish(self, message: String) -> None:
        self._receiver.wish(Wish.from_json(message.data), steady_s())

    def _update(self) -> None:
        self._idle.reset()  # so it never wakes us while video flows
        self._show(self._screen.update())
        self._receiver.report(steady_s())
        if costmap := self._receiver.new_costmap():
            self._costmaps.publish(costmap)

    def _publish(self, pictures: Iterable[tuple[Picture, Label]]) -> None:
        for picture, label in pictures:
            self._images.publish(image_message(picture, header_of(label)))
            self.counts["frames"] += 1

    def _tell_status(self) -> None:
        status = self._screen.status()
        if self._status.get_subscription_count():
            self._status.publish(String(data=json.dumps(status)))
        self.facts["link"] = summary(status)
        if status["stale"] and steady_s() - self._started_s > START_UP_S:
            self.complain(f"no live picture: {status['stale']}")
