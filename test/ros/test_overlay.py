from functools import partial

import numpy as np
import pytest
from harness import wait_for
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from offroad_perception.ros.messages import image_message
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.sources.encodings import to_picture

PICTURE = np.random.default_rng(0).integers(0, 256, (180, 320, 3), np.uint8)
SKY = shipped_classes().id("sky")
MASK = np.zeros((90, 160), np.uint8)
MASK[:60] = SKY


def untouched(messages):
    return messages and np.array_equal(to_picture(messages[-1]), PICTURE)


def composed(messages):
    return messages and not untouched(messages)


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data], ids=["reliable", "best effort"])
def test_passes_the_camera_through_until_a_mask_comes_and_after_masks_stop(ros, qos):
    ros.start("overlay")
    shown = ros.collect(Image, "overlay/image")
    ros.repeat(Image, "camera/image_raw", lambda: image_message(PICTURE, ros.header()), qos)
    wait_for(lambda: shown)
    assert untouched(shown)

    masks = ros.repeat(Image, "segmentation/mask", lambda: image_message(MASK, ros.header()))
    wait_for(lambda: composed(shown))
    masks.cancel()
    ros.diagnosis("overlay", "no fresh mask")
    wait_for(lambda: untouched(shown))


def test_style_changes_while_running_and_a_bad_one_is_refused(ros):
    ros.start("overlay")
    shown = ros.collect(Image, "overlay/image")
    ros.repeat(Image, "camera/image_raw", lambda: image_message(PICTURE, ros.header()))
    ros.repeat(Image, "segmentation/mask", lambda: image_message(MASK, ros.header()))

    assert ros.set_parameter("overlay", "style", "semantic").successful
    sky = shipped_classes().palette[SKY]
    wait_for(lambda: shown and (to_picture(shown[-1])[:100] == sky).all())
    assert "did you mean 'flat'" in ros.set_parameter("overlay", "style", "flta").reason
    assert ros.set_parameter("overlay", "tint", 1).successful
    assert not ros.set_parameter("overlay", "tint", 2).successful
    assert not ros.set_parameter("overlay", "model", "other").successful


def test_a_bad_frame_is_named_once_and_skipped(ros):
    overlay = ros.start("overlay")
    shown = ros.collect(Image, "overlay/image")
    sound = {"width": 64, "height": 48, "encoding": "bgr8", "step": 192, "data": bytes(192 * 48)}
    faults = {
        "100 bytes of data": {"data": bytes(100)},
        "a step of 64 bytes": {"step": 64},
        "each side must be 1 to 8192 pixels": {"width": 100_000, "height": 100_000},
        "did you mean 'bgr8'": {"encoding": "bgr"},
    }
    for saying, fault in faults.items():
        bad = ros.repeat(Image, "camera/image_raw", partial(Image, **sound | fault))
        status, _ = ros.diagnosis("overlay", saying)
        assert status.level == status.ERROR and not shown
        bad.cancel()

    ros.repeat(Image, "camera/image_raw", lambda: image_message(PICTURE, ros.header()))
    wait_for(lambda: untouched(shown))
    assert [overlay.output.count(saying) for saying in faults] == [1] * len(faults)
    assert overlay.interrupt() == 0
