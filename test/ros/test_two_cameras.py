"""Two robots' worth of nodes on one machine: one camera from a file, and one from a driver."""

import cv2
import numpy as np
from harness import wait_for
from rclpy.qos import qos_profile_sensor_data
from scenes import difference, scene, write_video
from sensor_msgs.msg import CompressedImage, Image

from offroad_perception.sources.encodings import to_picture

FRONT, REAR = scene(0)[0], scene(40)[0][::-1, ::-1].copy()


def test_each_namespace_keeps_to_its_own_camera_as_one_changes_size_and_the_clock_stands(
    ros, tmp_path
):
    clip = write_video(tmp_path / "front.mkv", [FRONT, np.roll(FRONT, 1, 1)], rate=5)
    ros.run("demo", namespace="front", source=clip, style="camera", console_port=0)
    # Nothing publishes /clock, and the numbers are written as people write them.
    loosely = {
        "bitrate": 1000000,
        "mount_height_m": 1,
        "mount_pitch_deg": 0,
        "use_sim_time": "True",
    }
    ros.run(
        "demo", namespace="rear", image_topic="/driver/image/compressed", console_port=0, **loosely
    )
    size, rng = [320, 180], np.random.default_rng(0)

    def from_the_driver():
        picture = cv2.resize(cv2.add(REAR, rng.integers(0, 4, REAR.shape, np.uint8)), now := size)
        jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
        return CompressedImage(header=ros.header(str(now)), format="jpeg", data=jpeg)

    ros.repeat(
        CompressedImage, "/driver/image/compressed", from_the_driver, qos_profile_sensor_data, 0.2
    )
    heard = {
        (side, topic): ros.collect(Image, f"{side}/{topic}")
        for side in ("front", "rear")
        for topic in ("segmentation/mask", "operator/image")
    }
    wait_for(lambda: all(heard.values()), "both cameras")
    size = [241, 321]
    for topic in ("segmentation/mask", "operator/image"):
        wait_for(lambda got=heard["rear", topic]: got[-1].header.frame_id == str(size), topic)

    assert to_picture(heard["rear", "operator/image"][-1]).shape == (321, 241, 3)
    for (side, _), messages in heard.items():
        frames = {message.header.frame_id for message in list(messages)}
        assert frames == (
            {"camera_optical_frame"} if side == "front" else {"[320, 180]", str(size)}
        )
    for side, own, other in (("front", FRONT, REAR), ("rear", REAR, FRONT)):
        shown = to_picture(heard[side, "operator/image"][0])
        assert difference(shown, own) < difference(shown, other)
        ros.diagnosis(f"{side}/costmap")
