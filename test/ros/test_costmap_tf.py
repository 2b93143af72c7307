import numpy as np
import pytest
from terrain.robot import PATIENT, Robot
from terrain.stage import LETHAL, MOUNT, costs_in, ground, posed, rock

pytest.importorskip("tf2_ros", reason="tf2_ros is not installed: source a full ROS 2")

CAMERA = "base_link", "camera_optical_frame"


def test_the_pose_is_tf2s_at_the_images_stamp(ros):
    ros.start("costmap", **PATIENT)
    robot = Robot(ros, [ground(), rock(5)], "tf_static")
    robot.assert_silent("tf2 does not link 'base_link' to 'camera_optical_frame'")
    robot.fix((*CAMERA, posed(z=1.2, pitch=8)))
    robot.assert_silent("need an optical frame")

    robot.fix((*CAMERA, MOUNT))
    ros.diagnosis("costmap", "for viewing only")
    assert not robot.clouds

    # Each image arrives half a second late, when the vehicle has turned by 14 degrees.
    delayed, look = [], robot.look

    def look_late(*taken):
        delayed.append(taken)
        if len(delayed) > 8:
            look(*delayed.pop(0))

    robot.sends = robot.sends | {"tf"}
    robot.wait_for_clouds()
    robot.look, robot.turn_rate = look_late, 0.5
    grid = robot.wait_for_grid(lambda grid: costs_in(grid, (-5, -4)) == {0})
    assert costs_in(grid, (5.12, 5.25)) == {LETHAL}
    assert np.abs(grid.hazards() - (5.2, 0)).max() < 0.8

    robot.sends = robot.sends - {"tf"}
    robot.assert_silent("has no pose for the image's stamp")
