"""The real transport and receiver, with a radio between them that loses and holds back packets."""

import contextlib
import random
import time
from functools import partial

import numpy as np
import pytest
from harness import wait_for
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage
from station import Camera, Station
from std_msgs.msg import UInt8MultiArray

from offroad_perception.errors import InputError
from offroad_perception.ros.messages import seconds
from offroad_perception.sources.encodings import to_picture
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.link.marking import is_marked

BEST_EFFORT = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
ALL = 10**5


class Radio:
    def __init__(self, ros):
        self.loss, self.stalled, self.lost = 0.0, False, 0
        self._chance, self._held = random.Random(0), []
        for source, target in (
            ("link/packets", "station/link/packets"),
            ("station/link/reports", "link/reports"),
        ):
            publisher = ros.node.create_publisher(UInt8MultiArray, target, BEST_EFFORT)
            carry = partial(self._carry, publisher)
            ros.node.create_subscription(UInt8MultiArray, source, carry, BEST_EFFORT)

    def _carry(self, publisher, message):
        if self._chance.random() < self.loss:
            self.lost += 1
        else:
            self._held.append((publisher, message))
        while self._held and not self.stalled:
            publisher, message = self._held.pop(0)
            publisher.publish(message)


@pytest.fixture
def link(ros):
    ros.start("transport")
    ros.run("operator", namespace="station", console_port=0)
    radio, camera = Radio(ros), Camera(ros, "overlay/image")
    station = Station(ros, "station", most=ALL)
    station.shows()
    return radio, camera, station


def shown_live(station):
    return {
        seconds(each.header.stamp): each for each in list(station.images) if not is_marked(each)
    }


def test_loss_is_repaired_and_every_picture_shown_as_live_is_the_one_that_was_sent(ros, link):
    radio, camera, station = link
    stream = ros.collect(CompressedImage, "video/encoded", 1000, most=ALL)
    wait_for(lambda: len(stream) > 20)
    station.images.clear()

    def lose(share, packets):
        radio.loss, radio.lost = share, 0
        wait_for(lambda: radio.lost > packets)

    def a_run_is_whole(frames=20):
        live = shown_live(station)
        return all(seconds(each.header.stamp) in live for each in stream[-frames - 5 : -5])

    lose(0.15, packets=30)
    wait_for(a_run_is_whole, "a second of video with no frame missing")
    lose(0.7, packets=100)  # beyond repair
    lose(0.15, packets=30)
    wait_for(a_run_is_whole, "the video to recover")

    live, sent, decoder = shown_live(station), {}, Decoder()
    wait_for(lambda: seconds(stream[-1].header.stamp) >= max(live))
    for message in list(stream):
        with contextlib.suppress(InputError):  # before the first keyframe
            frame = EncodedFrame(bytes(message.data), "h264", False, camera.size)
            sent[seconds(message.header.stamp)] = decoder.decode(frame)
    compared = [stamp for stamp in live if stamp >= min(sent)]
    assert len(compared) >= 40
    assert all(np.array_equal(to_picture(live[stamp]), sent[stamp]) for stamp in compared)


def test_frames_that_come_in_a_burst_after_a_stall_are_not_shown_as_live(link):
    radio, _, station = link
    radio.stalled, stalled_s = True, time.time()
    wait_for(lambda: station.says(stale="the link is down")["age_s"] > 2)
    radio.stalled, released_s = False, time.time()
    wait_for(lambda: max(shown_live(station), default=0) > released_s, "a new picture")
    assert not [stamp for stamp in shown_live(station) if stalled_s < stamp < released_s - 1]
