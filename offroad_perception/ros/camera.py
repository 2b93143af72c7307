"""The camera node: frames from any source, with their calibration."""

import atexit
import os
from threading import Event, Thread

from nav_msgs.msg import Odometry
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from offroad_perception.errors import InputError
from offroad_perception.ros.messages import camera_info_message, image_message
from offroad_perception.ros.node import ERROR, NEWEST, PerceptionNode
from offroad_perception.ros.terrain_messages import set_pose
from offroad_perception.sources.opening import Simulation, calibration_of, open_source
from offroad_perception.sources.playback import play
from offroad_perception.sources.settings import CameraSettings
from offroad_perception.sources.source import Frame
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.pose import Pose


class CameraNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("camera")
        settings = self.settings[CameraSettings]
        self._source = open_source(settings)
        self._calibration = calibration_of(self._source, settings)
        if isinstance(self._source, Simulation):
            # Not `odom`: a simulated pose must never reach a real vehicle's navigation.
            self._odometry = self.create_publisher(Odometry, "simulation/odom", 10)
            self.get_logger().info("showing the simulated drive, not a camera")
        self._images = self.create_publisher(Image, "camera/image_raw", NEWEST)
        self._infos = self.create_publisher(CameraInfo, "camera/camera_info", NEWEST)
        self.facts["source"] = type(self._source).__name__
        self._stop = Event()
        self._failure: Exception | None = None
        self._player = Thread(target=self._play, daemon=True)
        self._player.start()
        self.every(0.5, self._watch_player)

    def close(self) -> None:
        self._stop.set()
        self._player.join(timeout=1)
        if self._player.is_alive():  # waiting in FFmpeg, which crashes if Python is wound up
            atexit.register(os._exit, 0)

    def _play(self) -> None:
        loop = self.settings[CameraSettings].loop
        try:
            for frame in play(
                self._source,
                loop,
                self._stop,
                lambda problem: self.complain(f"{problem}; trying again", ERROR),
            ):
                self._publish(frame)
        except Exception as error:
            self._failure = error

    def _watch_player(self) -> None:
        if self._failure:
            raise self._failure
        if not self._player.is_alive():
            self.complain("the recording has ended")

    def _publish(self, frame: Frame) -> None:
        captured = max(0, self.get_clock().now().nanoseconds - round(frame.age_s * 1e9))
        header = Header(
            stamp=Time(nanoseconds=captured).to_msg(),
            frame_id=self.settings[CameraSettings].camera_frame,
        )
        self._images.publish(image_message(frame.picture, header))
        self._infos.publish(camera_info_message(self._calibration_for(frame), frame.size, header))
        if isinstance(self._source, Simulation):
            self._odometry.publish(_odometry(self._source.drive.pose(frame.time_s), header))
        self.facts["size"] = "{}x{}".format(*frame.size)
        self.counts["frames"] += 1

    def _calibration_for(self, frame: Frame) -> Calibration | None:
        try:
            return self._calibration and self._calibration.for_frames(*frame.size)
        except InputError as error:
            self.complain(str(error), ERROR)
            return None


def _odometry(pose: Pose, header: Header) -> Odometry:
    message = Odometry(
        header=Header(stamp=header.stamp, frame_id="odom"), child_frame_id="base_link"
    )
    set_pose(message.pose.pose, pose)
    return message
