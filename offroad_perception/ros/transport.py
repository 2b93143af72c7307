"""The transport node: encodes the overlay and puts it on the radio, with the costmap."""

from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from offroad_perception.ros.feed import Feed
from offroad_perception.ros.labels import label_of
from offroad_perception.ros.link_costmap import CostmapFeed
from offroad_perception.ros.link_radio import PACKETS, REPORTS, Radio
from offroad_perception.ros.node import PerceptionNode
from offroad_perception.ros.robot_watch import CameraWatch, HealthWatch
from offroad_perception.ros.standard_video import StandardVideo
from offroad_perception.segmentation.lookup import find_classes
from offroad_perception.segmentation.settings import ModelSettings
from offroad_perception.sources.encodings import to_picture
from offroad_perception.video.link.clocks import steady_s
from offroad_perception.video.link.costmap import Costmap
from offroad_perception.video.link.sender import Sender
from offroad_perception.video.link.streamer import Streamer
from offroad_perception.video.settings import VideoSettings


class TransportNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("transport")
        settings = self.settings[VideoSettings]
        self._radio = Radio(self, PACKETS, REPORTS, self._take_report)
        self._sender = Sender(self._radio.send, settings.bitrate)
        self._streamer = Streamer(settings, self._sender, steady_s)
        self._standard = StandardVideo(self)
        self._camera = CameraWatch(self)
        self._health = HealthWatch(self, find_classes(self.settings[ModelSettings]))
        self._overlay = self.create_client(SetParameters, "overlay/set_parameters")
        self._asking: Any = None
        Feed(self, Image, "overlay/image", self._send)
        CostmapFeed(self, "terrain", self._offer, pose_qos=qos_profile_sensor_data)
        self.every(0.1, self._tick)

    def settings_changed(self) -> None:
        self._sender.cap = self.settings[VideoSettings].bitrate

    def _send(self, image: Image) -> None:
        picture = to_picture(image)
        captured_s = self._camera.captured_s(image, picture)
        keyframe = self._standard.keyframe_due(steady_s())
        frame = self._streamer.send(picture, label_of(image.header), captured_s, keyframe)
        if frame:
            self._standard.publish(frame, image.header, steady_s())
            self.counts.update({"frames": 1, "bits": 8 * len(frame.data)})
        self.counts["frames left out"] += not frame

    def _offer(self, costmap: Costmap) -> None:
        self._sender.costmap = costmap

    def _tick(self) -> None:
        sender = self._sender
        sender.trouble, sender.health = self._camera.trouble(), self._health.health()
        sender.set_listening(self._radio.has_listener)
        sender.tick(steady_s())
        self.facts |= {
            "encoder": self._streamer.encoder.name,
            "station heard": not sender.outbox.blind,
            "rate allowed": round(sender.rate),
            "loss": f"{sender.control.loss:.3f}",
        }

    def _take_report(self, data: bytes) -> None:
        wish = self._sender.take_report(data, steady_s())
        if wish and wish.bitrate:
            self.set_parameters([Parameter("bitrate", value=wish.bitrate)])
        if wish and wish.style:
            self._ask_overlay_for(wish.style)

    def _ask_overlay_for(self, style: str) -> None:
        def answered(future: Any) -> None:
            [result] = future.result().results
            if result.successful:
                self._health.style = style
            else:
                self.complain(f"the overlay refused the station's wish: {result.reason}")

        if self._asking:  # a dead overlay never answers
            self._overlay.remove_pending_request(self._asking)
        parameters = [Parameter("style", value=style).to_parameter_msg()]
        self._asking = self._overlay.call_async(SetParameters.Request(parameters=parameters))
        self._asking.add_done_callback(answered)
