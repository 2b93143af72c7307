"""The transport and the receiver, as real processes."""

import contextlib
import itertools

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from harness import wait_for
from nav_msgs.msg import OccupancyGrid
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage
from station import Camera, Station
from std_msgs.msg import Header, String, UInt8MultiArray

from offroad_perception.errors import InputError
from offroad_perception.ros.link_costmap import LATCHED
from offroad_perception.sources.encodings import to_picture
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame


def test_the_picture_keeps_its_size_and_stamp_whatever_they_are(ros):
    ros.start("transport")
    ros.start("receiver")
    camera, station = Camera(ros, "overlay/image"), Station(ros)
    for size in ((848, 480), (720, 540), (641, 481), (270, 480), (160, 90)):
        camera.size = size
        image = station.shows(where=lambda each, size=size: (each.width, each.height) == size)
        assert cv2.PSNR(to_picture(image), camera.picture().copy()) > 25
    assert image.header.frame_id == "camera_optical_frame"

    backwards = itertools.count(10**6, -1)
    for stamp_s, believed in (
        (lambda: 0, lambda sec: sec == 0),
        (lambda: next(backwards), lambda sec: 0 < sec <= 10**6),
        (lambda: 2**31 - 1, lambda sec: sec == 2**31 - 1),
    ):
        camera.header = lambda stamp_s=stamp_s: Header(stamp=Time(sec=stamp_s(), nanosec=0))
        station.shows(where=lambda image, believed=believed: believed(image.header.stamp.sec))

    camera.header = lambda: Header(
        stamp=(ros.node.get_clock().now() - Duration(seconds=2)).to_msg()
    )
    assert station.says(stale="the robot's video is running late")["age_s"] >= 2
    station.shows(marked=True)


def test_a_frozen_camera_a_dead_one_a_dead_model_and_a_dead_link_are_told_apart(ros):
    overlay, transport = ros.start("overlay"), ros.start("transport")
    ros.start("receiver")
    camera, station = Camera(ros, "camera/image_raw"), Station(ros)
    status = station.says(stale="", warning="The model has stopped: this is the untouched camera")
    assert ["segmentation", 2, "not running"] in status["nodes"]

    for frozen, on, cause in ((True, True, "is frozen"), (False, False, "has stopped")):
        camera.frozen, camera.on = frozen, on
        station.says(stale=f"the camera {cause}")
        station.shows(marked=True)
        camera.frozen, camera.on = False, True
        station.shows()

    assert transport.interrupt() == 0
    station.says(stale="the link is down")
    station.shows(marked=True)
    ros.start("transport")
    station.shows()
    overlay.interrupt()
    station.says(stale="the overlay has stopped")


def test_wishes_and_the_costmap_cross_and_nothing_raw_does(ros):
    ros.start("overlay")
    ros.start("transport")
    Camera(ros, "camera/image_raw")
    receiver, station = ros.start("receiver"), Station(ros)
    header, cells = ros.header("odom"), np.full((300, 200), -1, np.int8)
    cells[100:200], cells[150:152, 20:22] = 0, 100
    grid, pose = (
        OccupancyGrid(header=header, data=cells.ravel().tolist()),
        PoseStamped(header=header),
    )
    grid.info.height, grid.info.width, grid.info.resolution = 300, 200, 0.125
    grid.info.origin.position.x, pose.pose.position.y = -10.0, 4.0
    ros.repeat(PoseStamped, "terrain/pose", lambda: pose, period_s=0.2)
    ros.repeat(OccupancyGrid, "terrain/costmap", lambda: grid, LATCHED, period_s=0.2)
    grids = ros.collect(OccupancyGrid, "operator/costmap", LATCHED)
    poses = ros.collect(PoseStamped, "operator/pose", LATCHED)
    wait_for(lambda: grids and poses)
    assert (grids[-1], poses[-1]) == (grid, pose)

    wishes = ros.node.create_publisher(String, "operator/wish", 10)
    assert station.says(style="soft", cap=1_000_000)["legend"][0][0] == "smooth_trail"
    wait_for(wishes.get_subscription_count)
    wishes.publish(String(data='{"style": "flat", "bitrate": "300k"}'))
    station.says(style="flat", cap=300_000)
    assert ros.set_parameter("transport", "bitrate", "2M").successful
    station.says(cap=2_000_000)

    taken = {topic for topic, _ in ros.node.get_subscriber_names_and_types_by_node("receiver", "/")}
    assert taken == {"/link/packets", "/operator/wish"}

    noise = UInt8MultiArray(data=bytes([1]) * 60)
    for topic in ("link/packets", "link/reports"):
        ros.repeat(UInt8MultiArray, topic, lambda: noise, qos_profile_sensor_data)
    for node in ("receiver", "transport"):
        ros.diagnosis(node, "a damaged packet was skipped")
    station.shows()
    assert receiver.output.count("damaged") == 1


@pytest.mark.parametrize("codec", ["h264", "av1"])
def test_a_late_subscriber_can_decode_the_standard_stream(ros, codec):
    ros.start("transport", codec=codec, encoder="software")
    camera = Camera(ros, "overlay/image")
    ros.start("receiver")
    Station(ros).shows()
    stream, decoder = ros.collect(CompressedImage, "video/encoded"), Decoder()
    wait_for(lambda: len(stream) > 21)  # a second's worth
    assert {each.format for each in stream} == {codec}
    for message in stream[:22]:
        with contextlib.suppress(InputError):
            picture = decoder.decode(EncodedFrame(bytes(message.data), codec, False, camera.size))
    assert cv2.PSNR(picture, camera.picture().copy()) > 25


def test_a_bad_peer_is_one_line(ros):
    ros.environment["OFFROAD_LINK_PEER"] = "<robot/>"
    receiver = ros.start("receiver")
    assert receiver.wait() == 2 and "IPv4 address" in receiver.output
