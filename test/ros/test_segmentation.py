import itertools
import signal

import cv2
import numpy as np
from harness import wait_for
from rcl_interfaces.srv import DescribeParameters
from scenes import scene
from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.ros.messages import image_message, to_bytes_image
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings


def test_masks_are_the_cores_and_keep_the_stamp_from_a_compressed_topic(ros):
    picture, header = scene(3)[0], ros.header()
    message = CompressedImage(
        header=header, format="png", data=cv2.imencode(".png", picture)[1].tobytes()
    )
    topics = {
        name: ros.collect(Image, f"segmentation/{name}") for name in ("mask", "confidence", "color")
    }
    node = ros.start("segmentation", device="cpu")
    node.wait_to_say("on cpu")
    ros.repeat(CompressedImage, "camera/image_raw", lambda: message)
    wait_for(lambda: all(topics.values()))

    expected = Segmenter(SegmenterSettings(device="cpu"))(picture)
    assert np.array_equal(to_bytes_image(topics["mask"][-1]), expected.mask)
    assert np.array_equal(to_bytes_image(topics["confidence"][-1]), expected.confidence)
    assert all(messages[-1].header == header for messages in topics.values())
    assert ros.diagnosis("segmentation")[1]["device"] == "cpu"
    assert node.interrupt() == 0


def test_carries_on_through_changes_of_size_and_reports_silence_by_topic(ros):
    sizes = itertools.cycle([(848, 480), (641, 481), (180, 320)])

    def frame():
        size = next(sizes)
        return image_message(cv2.resize(scene(0)[0], size), ros.header(str(size)))

    masks = ros.collect(Image, "segmentation/mask")
    ros.start("segmentation", mask_rate=100)
    camera = ros.repeat(Image, "camera/image_raw", frame)
    wait_for(lambda: len({mask.header.frame_id for mask in masks}) == 3)
    camera.cancel()
    ros.diagnosis("segmentation", "nothing arrives on /camera/image_raw")


def test_a_model_that_falls_behind_skips_to_the_newest_frame(ros):
    node = ros.start("segmentation", mask_rate=1000)
    masks = ros.collect(Image, "segmentation/mask")
    camera = ros.node.create_publisher(Image, "camera/image_raw", 30)

    def send(name):
        camera.publish(image_message(scene(0)[0][:36, :64], ros.header(name)))

    def segmented():
        return [mask.header.frame_id for mask in list(masks)]

    wait_for(lambda: send("before") or masks)
    node.process.send_signal(signal.SIGSTOP)
    for _ in range(30):
        send("queued")
    node.process.send_signal(signal.SIGCONT)
    wait_for(lambda: send("after") or "after" in segmented())
    assert segmented().count("queued") < 10


def test_parameters_are_described_with_their_ranges(ros):
    ros.start("segmentation")
    ros.diagnosis("segmentation")
    answer = ros.call(
        DescribeParameters, "segmentation/describe_parameters", names=["mask_rate", "device"]
    )
    rate, device = answer.descriptors
    assert rate.description and rate.floating_point_range[0].to_value == 1000 and not rate.read_only
    assert device.additional_constraints == "auto, cpu, cuda" and device.read_only
