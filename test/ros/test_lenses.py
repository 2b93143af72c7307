"""What a driver's CameraInfo says of its lens and its read-out reaches the costmap."""

import numpy as np
import pytest
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header
from terrain.robot import MEASURED, PATIENT, Robot
from terrain.stage import GRASS, Box, ground

from offroad_perception.ros.messages import camera_info_message
from offroad_perception.terrain.calibration import Calibration

DISTORTION = (-0.03, 0.01, 0.0, 0.0)
SENSOR = Calibration(640, 480, 330.0, 330.0, 322.5, 236.5, "equidistant", DISTORTION)
# The same, for a region of interest at (40, 150), binned by two.
READ_OUT = Calibration(200, 150, 165.0, 165.0, 141.0, 43.0, "equidistant", DISTORTION)


def test_a_patch_lands_in_its_cells_through_a_binned_region_of_a_fisheye(ros):
    ros.start("costmap", **MEASURED, **PATIENT)
    robot = Robot(
        ros, [ground(), Box("grass", (3.6, 4.4), (0.6, 1.4))], without=["camera/camera_info"]
    )
    info = camera_info_message(SENSOR, (SENSOR.width, SENSOR.height), Header())
    info.roi = RegionOfInterest(x_offset=40, y_offset=150, width=400, height=300)
    info.binning_x = info.binning_y = 2
    robot.lens, robot.info = READ_OUT, info
    robot.sends = robot.sends | {"camera/camera_info"}
    grid = robot.wait_for_grid(lambda grid: (grid.costs == GRASS).any())
    middle = grid.window.centres(np.flatnonzero(grid.costs == GRASS)).mean(axis=0)
    assert middle == pytest.approx((4, 1), abs=0.1)
