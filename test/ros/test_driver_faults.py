"""All the nodes behind a camera driver that misbehaves."""

import itertools

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from harness import wait_for
from nav_msgs.msg import OccupancyGrid, Odometry
from scenes import scene
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from station import Station
from std_msgs.msg import Header

from offroad_perception.ros.messages import camera_info_message, image_message, seconds
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.video.link.marking import is_marked

PERIOD_S = 0.1
STALE_AFTER_S = 0.5


class Driver:
    """Tests change its attributes while it runs. Its frame_id tells what it was doing."""

    def __init__(self, ros):
        self.size, self.doing, self.calibrated = (320, 180), "well", True
        self.stamp = self.true_stamp = lambda: ros.header().stamp
        self._noise, self._picture = np.random.default_rng(0), None
        self._infos = ros.node.create_publisher(CameraInfo, "driver/camera_info", 10)
        self._poses = ros.node.create_publisher(Odometry, "odom", 10)
        ros.repeat(Image, "driver/image", self._capture, period_s=PERIOD_S)

    def _capture(self):
        header = Header(stamp=self.stamp(), frame_id=self.doing)
        self._poses.publish(Odometry(header=Header(stamp=header.stamp)))
        if self.doing == "unplugged":
            return None
        if self.doing != "repeating":
            picture = cv2.resize(scene(0)[0], self.size)
            self._picture = cv2.add(picture, self._noise.integers(0, 4, picture.shape, np.uint8))
        lens = Calibration.pinhole(*self.size, 90) if self.calibrated else None
        self._infos.publish(camera_info_message(lens, self.size, header))
        return image_message(self._picture, header)


class Vehicle:
    def __init__(self, ros):
        mount = {"mount_height_m": 1.2, "mount_pitch_deg": 8, "max_mask_age_s": 5}
        self.nodes = ros.run("demo", image_topic="/driver/image", console_port=0, **mount)
        self.ros, self.driver, self.station = ros, Driver(ros), Station(ros, most=200)
        self.grids = ros.collect(OccupancyGrid, "terrain/costmap")
        self.clouds = ros.collect(PointCloud2, "terrain/hazards")
        self.works()

    def shows(self, doing):
        self.driver.doing = doing
        return self.station.shows(where=lambda image: image.header.frame_id == doing)

    def works(self, doing="well"):
        """The operator has a live picture, and Nav2 has costs that are no older."""
        image = self.shows(doing)
        since_s = seconds(image.header.stamp)
        for messages in (self.grids, self.clouds):
            wait_for(lambda got=messages: got and seconds(got[-1].header.stamp) >= since_s, "costs")
        return image

    def feeds_nav2_nothing(self, saying):
        for _ in range(2):  # by the second, any cloud from before has arrived
            self.ros.diagnosis("costmap", saying)
        self.clouds.clear()
        self.ros.diagnosis("costmap", saying)
        return not self.clouds


@pytest.fixture
def vehicle(ros):
    started = Vehicle(ros)
    yield started
    assert "starting it again" not in started.nodes.output


def test_every_node_carries_on_as_the_size_changes(vehicle):
    for size in ((848, 480), (720, 540), (641, 481), (270, 480)):
        vehicle.driver.size = size
        image = vehicle.works(str(size))
        assert (image.width, image.height) == size


def test_an_unplugged_or_repeating_camera_is_marked_and_stops_nav2_until_it_is_back(vehicle):
    station = vehicle.station
    for doing, cause, saying in (
        ("repeating", "is frozen", "the camera is frozen"),
        ("unplugged", "has stopped", "nothing arrives on /segmentation/mask"),
    ):
        vehicle.driver.doing = doing
        station.says(stale=f"the camera {cause}")
        assert vehicle.feeds_nav2_nothing(saying)
        wait_for(lambda: any(map(is_marked, list(station.images))))
        live = [each.header.frame_id for each in list(station.images) if not is_marked(each)]
        assert live.count("repeating") * PERIOD_S <= STALE_AFTER_S
        station.shows(marked=True)
        vehicle.works()


def test_bad_stamps_and_no_calibration_leave_the_video_running_and_nav2_unfed(vehicle):
    driver, backwards = vehicle.driver, itertools.count(10**6, -1)
    for doing, stamp_s in (
        ("zero", lambda: 0),
        ("backwards", lambda: next(backwards)),
        ("in the future", lambda: driver.true_stamp().sec + 3600),
    ):
        driver.stamp = lambda stamp_s=stamp_s: Time(sec=stamp_s())
        vehicle.shows(doing)
        assert vehicle.feeds_nav2_nothing("no grid")
    driver.stamp = driver.true_stamp
    vehicle.works()

    driver.calibrated = False
    assert vehicle.feeds_nav2_nothing("the camera is not calibrated")
    vehicle.shows("uncalibrated")
    driver.calibrated = True
    vehicle.works()
