import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from harness import wait_for
from nav_msgs.msg import OccupancyGrid
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger
from terrain.robot import MEASURED, PATIENT, Robot, to_grid, to_points
from terrain.stage import GRASS, LETHAL, TRAIL, UNKNOWN, Box, costs_in, ground, posed, rock

from offroad_perception.ros.messages import seconds
from offroad_perception.ros.terrain_outputs import KEPT

SCENE = [ground("grass"), Box("smooth_trail", (-50, 50), (-1, 1)), rock(4)]
FOOT = (4.12, 4.25)


def sees_the_rock(grid):
    return costs_in(grid, FOOT) == {LETHAL}


def test_grid_pose_and_hazards_agree_and_keep_the_cameras_stamp(ros):
    node = ros.start("costmap", **MEASURED, **PATIENT)
    robot = Robot(ros, SCENE, "odom")
    robot.pose, robot.late_s = posed(0.5, -1, yaw=20), 2.0
    poses = ros.collect(PoseStamped, "terrain/pose")
    plannable = ros.collect(OccupancyGrid, "terrain/nav2_costmap", KEPT)
    robot.wait_for_clouds()
    grid = robot.wait_for_grid(sees_the_rock)
    assert costs_in(grid, (3, 3.7)) == {TRAIL} and costs_in(grid, (4, 5), (1.4, 2)) == {GRASS}
    assert costs_in(grid, (-9, 0)) == {UNKNOWN}
    assert costs_in(to_grid(wait_for(lambda: plannable)[-1]), (-9, 0)) == {60}

    def one_of_each():
        kinds = robot.grids, robot.clouds, poses
        by_stamp = [{seconds(each.header.stamp): each for each in list(kind)} for kind in kinds]
        shared = set.intersection(*map(set, by_stamp))
        return shared and [each[max(shared)] for each in by_stamp]

    message, cloud, pose = wait_for(one_of_each)
    assert robot.now_ns() * 1e-9 - seconds(message.header.stamp) > 2
    assert (message.header.frame_id, cloud.header.frame_id) == ("odom", "base_link")
    assert message.info.origin.orientation.w == 1 and pose.pose.position.x == 0.5
    in_odom = to_points(cloud) @ robot.pose[:3, :3].T + robot.pose[:3, 3]
    assert np.allclose(in_odom[:, :2], to_grid(message).hazards(), atol=1e-3)
    assert (in_odom[:, 2] > 0.05).all()
    assert node.interrupt() == 0


def test_the_watchdog_stops_for_each_fault_and_the_map_survives_it(ros):
    ros.start("costmap", **MEASURED, max_mask_age_s=3)
    robot = Robot(ros, SCENE, "odom")
    robot.wait_for_clouds()
    robot.wait_for_grid(sees_the_rock)
    robot.scene = [*SCENE, rock(2.5, name="vehicle", height=2, side=1)]
    still = robot.confidence((108, 192))
    faults = [
        ("sends", robot.sends - {"segmentation/mask"}, "nothing arrives on /segmentation/mask"),
        ("sends", robot.sends - {"odom"}, "/odom has no pose"),
        ("confidence", lambda shape: still * 0, "lens covered"),
        ("confidence", lambda shape: still, "frozen"),
        ("late_s", 4.0, "beyond max_mask_age_s"),
    ]
    for attribute, broken, saying in faults:
        sound = getattr(robot, attribute)
        setattr(robot, attribute, broken)
        robot.assert_silent(saying)
        setattr(robot, attribute, sound)
        robot.wait_for_clouds()
    assert sees_the_rock(robot.wait_for_grid())


def test_costs_change_while_running_and_the_map_is_cleared_by_a_call_or_a_jump(ros):
    node = ros.start("costmap", **MEASURED, **PATIENT)
    robot = Robot(ros, SCENE, "odom")
    robot.wait_for_clouds()
    assert ros.set_parameter("costmap", "class_costs", "smooth_trail=7").successful
    robot.wait_for_grid(lambda grid: costs_in(grid, (3, 3.7)) == {7} and sees_the_rock(grid))
    assert "did you mean 'grass'" in ros.set_parameter("costmap", "class_costs", "gras=7").reason
    assert not ros.set_parameter("costmap", "class_costs", 7).successful

    robot.scene = [ground(), rock(2.5, height=2, side=1)]
    assert sees_the_rock(robot.wait_for_grid(lambda grid: LETHAL in costs_in(grid, (2.5, 2.8))))
    assert ros.call(Trigger, "terrain/clear").success
    robot.wait_for_grid(lambda grid: costs_in(grid, FOOT) == {UNKNOWN})

    robot.pose = posed(y=12)
    node.wait_to_say("the pose jumped by 12.0 m: the map was reset")
    robot.wait_for_grid(lambda grid: not len(grid.hazards()))
    robot.wait_for_clouds()
    assert [each.name for each in robot.clouds[-1].fields] == list("xyz")
    assert robot.clouds[-1].width == 0


def test_driving_with_no_masks_keeps_the_map_and_odometry_that_restarts_then_resets_it(ros):
    node = ros.start("costmap", **MEASURED, max_mask_age_s=2)
    robot = Robot(ros, SCENE, "odom")
    robot.wait_for_clouds()
    robot.wait_for_grid(sees_the_rock)
    sighted, blind = robot.sends, robot.sends - {"segmentation/mask"}

    robot.sends, robot.speed = blind, 2.0
    wait_for(lambda: robot.pose[0, 3] > 8)
    robot.sends, robot.speed = sighted, 0.0
    assert sees_the_rock(robot.wait_for_grid()) and "reset" not in node.output

    robot.sends, robot.pose = blind, posed(x=4)
    node.wait_to_say("the map was reset")


def test_without_a_calibration_no_grid_and_without_odometry_one_only_to_look_at(ros):
    ros.start("costmap", **MEASURED, **PATIENT)
    robot = Robot(ros, SCENE)
    plannable = ros.collect(OccupancyGrid, "terrain/nav2_costmap", KEPT)
    ros.diagnosis("costmap", "for viewing only")
    robot.wait_for_grid(sees_the_rock)
    robot.pose = posed(yaw=180)
    robot.wait_for_grid(lambda grid: not len(grid.hazards()))
    assert robot.grids[-1].header.frame_id == "base_link"
    assert not robot.clouds and not plannable

    robot.info = CameraInfo(width=192, height=108)
    robot.assert_silent("/camera/camera_info: the camera is not calibrated")


def test_without_a_mount_it_says_so(ros):
    ros.start("costmap")
    Robot(ros, SCENE, "odom").assert_silent("give mount_height_m and mount_pitch_deg")


def test_a_paused_clock_and_a_looping_bag(ros):
    node = ros.start("costmap", **MEASURED, **PATIENT, use_sim_time=True)
    robot = Robot(ros, SCENE, "odom", "/clock")
    bag = {"ns": 100 * 10**9, "step_ns": 62_500_000}

    def play():
        bag["ns"] += bag["step_ns"]
        clock = Clock()
        clock.clock.sec, clock.clock.nanosec = divmod(bag["ns"], 10**9)
        robot.send("/clock", clock)
        return bag["ns"]

    robot.now_ns = play
    robot.wait_for_clouds()
    bag["step_ns"] = 0
    robot.assert_silent("stamp does not advance")
    bag["step_ns"] = 62_500_000
    robot.wait_for_clouds()
    assert "reset" not in node.output

    robot.scene, bag["ns"] = [ground(), rock(2.5, height=2, side=1)], 10 * 10**9
    node.wait_to_say("time jumped by -")
    robot.wait_for_grid(lambda grid: costs_in(grid, FOOT) == {UNKNOWN})
    robot.wait_for_clouds()


@pytest.mark.parametrize("topic", ["depth/FC1", "depth/UC1"])
def test_depth_finds_a_log_that_the_mask_lacks(ros, topic):
    ros.start("costmap", **MEASURED, **PATIENT, depth_topic=topic)
    robot = Robot(ros, [ground(), Box("smooth_trail", (4, 4.3), (-1, 1), (0, 0.3))], "odom", topic)
    robot.wait_for_grid(lambda grid: LETHAL in costs_in(grid, (3.9, 4.3)))
    robot.sends = robot.sends - {topic}
    ros.diagnosis("costmap", "mapping without depth")
    robot.wait_for_clouds()


def test_a_bonnet_mask_is_read_and_a_missing_one_is_one_line(ros, tmp_path):
    node = ros.start("costmap", bonnet_mask=tmp_path / "none.png")
    bonnet = np.zeros((720, 1280), np.uint8)
    bonnet[540:] = 255
    cv2.imwrite(str(tmp_path / "bonnet.png"), bonnet)
    assert node.wait() != 0 and "none.png" in node.output and node.output.count("\n") == 1
    ros.start("costmap", **MEASURED, bonnet_mask=tmp_path / "bonnet.png")
    assert costs_in(Robot(ros, SCENE).wait_for_grid(sees_the_rock), (0, 2.5)) == {UNKNOWN}
