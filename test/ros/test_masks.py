"""A mask and its confidence come on two topics, and either may be late or lost."""

from collections import deque

import numpy as np
from harness import wait_for
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import CameraInfo, Image

from offroad_perception.ros.messages import camera_info_message, image_message
from offroad_perception.terrain.calibration import Calibration

LENS = Calibration.pinhole(192, 108, 90)
TRAIL = np.zeros((108, 192), np.uint8)


class Segmenter:
    """Sees trail everywhere. Its confidence comes `lag` masks late, or with None not at all."""

    def __init__(self, ros):
        self.lag, self.covered = None, True
        self._ros, self._sent, self._rng = ros, deque(maxlen=4), np.random.default_rng(0)
        self.confidences = ros.node.create_publisher(Image, "segmentation/confidence", 10)
        ros.repeat(Image, "segmentation/mask", self._mask)

    def _mask(self):
        self._sent.appendleft(self._ros.header())
        if (lag := self.lag) is not None:
            confidence = self._rng.integers(240, 256, TRAIL.shape, np.uint8) * (not self.covered)
            self.confidences.publish(image_message(confidence, self._sent[lag]))
        return image_message(TRAIL, self._sent[0])


def test_a_mask_is_never_taken_as_certain_because_its_confidence_is_late(ros):
    ros.start("costmap", mount_height_m=1.2, mount_pitch_deg=8)
    grids, segmenter = ros.collect(OccupancyGrid, "terrain/costmap"), Segmenter(ros)
    info = camera_info_message(LENS, (LENS.width, LENS.height), ros.header())
    ros.repeat(CameraInfo, "camera/camera_info", lambda: info)
    ros.diagnosis("costmap", "masks dropped: /segmentation/confidence")
    segmenter.lag = 3
    ros.diagnosis("costmap", "is the lens covered?")
    assert not grids

    segmenter.covered = False
    wait_for(lambda: grids, "a grid from masks that waited for their confidence")

    segmenter.lag = None
    ros.diagnosis("costmap", "masks dropped")
    grids.clear()
    ros.node.destroy_publisher(segmenter.confidences)
    wait_for(lambda: grids, "a grid from a segmenter that gives masks alone")
