"""The shipped parameters in real Nav2, which plans for and drives a simulated vehicle."""

import time
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from harness import wait_for
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from terrain.robot import Robot, to_grid
from terrain.stage import GRASS, LETHAL, MOUNT, TRAIL, UNKNOWN, Box, costs_in, ground, posed, rock

from offroad_perception.files import shipped
from offroad_perception.ros.messages import camera_info_message, image_message
from offroad_perception.ros.terrain_messages import cloud_message, pose_message
from offroad_perception.ros.terrain_outputs import KEPT
from offroad_perception.sources.simulation.drive import SimulatedDrive

actions = pytest.importorskip("nav2_msgs.action", reason="Nav2 is not installed")

PLUGINS = "nav2_navfn_planner", "nav2_regulated_pure_pursuit_controller"
PACKAGES = {
    "controller_server": "nav2_controller",
    "planner_server": "nav2_planner",
    "collision_monitor": "nav2_collision_monitor",
}
INSTALLED = pytest.importorskip("ament_index_python").get_packages_with_prefixes()
if missing := {*PACKAGES.values(), *PLUGINS} - INSTALLED.keys():
    pytest.skip(f"Nav2's {min(missing)} is not installed", allow_module_level=True)

TURNED_DEG = 25  # odom within map, so that the global costmap's cells are not the grid's
TRAIL_SCENE = [ground("grass"), Box("smooth_trail", (-50, 50), (-1.5, 1.5))]


def start_robot(ros, scene, kind=Robot, turned=TURNED_DEG):
    ros.start("costmap")
    robot = kind(ros, scene, "tf", "odom", "camera/image_raw")
    robot.fix(("base_link", "camera_optical_frame", MOUNT), ("map", "odom", posed(yaw=turned)))
    robot.wait_for_clouds()
    return robot


def start_nav2(ros, *servers):
    parameters = shipped("config", "nav2.yaml")
    for name in servers:
        program = Path(INSTALLED[PACKAGES[name]], "lib", PACKAGES[name], name)
        ros.program(program, "--ros-args", "--params-file", parameters)
    for name in servers:
        for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
            change = ros.call(ChangeState, f"{name}/change_state", transition=Transition(id=step))
            assert change.success


def send_goal(ros, kind, name, **goal):
    """The future of its result."""
    client = ActionClient(ros.node, kind, name)
    assert client.wait_for_server(60)
    accepted = client.send_goal_async(kind.Goal(**goal))
    wait_for(accepted.done)
    return accepted.result().get_result_async()


def plan(ros, x, y):
    """The path, and its points in odom."""
    goal = pose_message(posed(x, y), ros.header("odom"))
    goal.header.stamp.sec = goal.header.stamp.nanosec = 0
    future = send_goal(ros, actions.ComputePathToPose, "compute_path_to_pose", goal=goal)
    wait_for(future.done, "a plan")
    path = future.result().result.path
    points = np.array([(each.pose.position.x, each.pose.position.y) for each in path.poses])
    return path, points @ posed(yaw=TURNED_DEG)[:2, :2]


def obey(ros, robot):
    def drive(command):
        robot.speed, robot.turn_rate = command.linear.x, command.angular.z

    ros.node.create_subscription(Twist, "cmd_vel", drive, 10)


def test_costs_arrive_graded_and_in_place_while_moving(ros):
    robot = start_robot(ros, [*TRAIL_SCENE, rock(10, 2.5), Box("water", (11, 12), (-3, -2))])
    start_nav2(ros, "controller_server")
    local = ros.collect(OccupancyGrid, "local_costmap/costmap", KEPT)
    robot.speed = 1.0
    wait_for(lambda: robot.pose[0, 3] > 5.5)
    grid = to_grid(local[-1])
    robot.speed = 0.0
    assert costs_in(grid, (3, 12)) == {TRAIL}
    assert costs_in(grid, (5, 8), (1.7, 2.2)) <= {GRASS - 1, GRASS}
    assert costs_in(grid, (10.15, 10.25), (2.4, 2.6)) == {LETHAL}
    assert costs_in(grid, (11.2, 11.8), (-2.8, -2.2)) == {LETHAL}


def test_a_lidar_frees_no_unseen_ground_in_the_grid_or_where_it_has_been(ros):
    robot = start_robot(ros, [ground("grass")], turned=0)
    start_nav2(ros, "controller_server", "planner_server")
    angles = np.radians(np.arange(0, 360, 0.5))
    returns = np.column_stack([7 * np.cos(angles), 7 * np.sin(angles), np.full(720, 0.5)])

    def scan():
        return cloud_message(returns, Header(stamp=robot.stamp, frame_id="base_link"))

    def known(costmaps):
        costs = to_grid(costmaps[-1]).costs
        return costs[costs != UNKNOWN]

    ros.repeat(PointCloud2, "lidar/points", scan, period_s=0.2)
    for name in ("local", "global"):
        costmaps = ros.collect(OccupancyGrid, f"{name}_costmap/costmap", KEPT, most=1)
        wait_for(lambda c=costmaps: c and LETHAL in known(c), "the lidar's marks")
        assert min(costs_in(to_grid(costmaps[-1]), (-5, 0), (-3, 3))) > GRASS

    robot.speed = 3.0
    wait_for(lambda: to_grid(costmaps[-1]).window.origin[0] > -8, "the grid to roll on")
    assert known(costmaps).min() >= GRASS - 1


def test_the_planner_prefers_the_trail_to_the_grass_and_avoids_the_puddle(ros):
    detour = [
        ((0, 4), (-0.8, 0.8)),
        ((3, 4.6), (0, 2.6)),
        ((3, 9), (1, 2.6)),
        ((8, 9.6), (-1, 2.6)),
    ]
    robot = start_robot(ros, [ground("grass"), *(Box("smooth_trail", *each) for each in detour)])
    start_nav2(ros, "planner_server")
    costmaps = ros.collect(OccupancyGrid, "global_costmap/costmap", KEPT)
    wait_for(lambda: costmaps and TRAIL in costmaps[-1].data)
    _, points = plan(ros, 8.8, 0)
    assert (robot.wait_for_grid().at(points[points[:, 0] > 2]) == TRAIL).mean() > 0.85

    robot.scene = [*TRAIL_SCENE, Box("water", (4, 6), (-1.5, 0.3), (-1, 0.004))]
    robot.wait_for_grid(lambda grid: costs_in(grid, (6.5, 8)) == {TRAIL})
    costmaps.clear()
    wait_for(lambda: len(costmaps) > 1)
    _, points = plan(ros, 8.8, 0)
    assert points[(points[:, 0] > 4) & (points[:, 0] < 6), 1].min() > 0.3 + 0.35


class FilmingRobot(Robot):
    """It sends pictures of the simulated world, for the real segmentation node."""

    drive = None

    def look(self, camera, header):
        self.drive = self.drive or SimulatedDrive(0, 640, 360)
        self.info = camera_info_message(self.drive.calibration, (640, 360), header)
        picture = self.drive.renderer.picture(camera, 0.0)
        noise = self._rng.integers(0, 2, picture.shape, np.uint8)
        self.send("camera/image_raw", image_message(picture | noise, header))


def test_it_sets_off_and_killing_segmentation_stops_the_controller(ros):
    segmentation = ros.start("segmentation", mask_rate=8)
    robot = start_robot(ros, [], FilmingRobot)
    start_nav2(ros, "controller_server", "planner_server")
    obey(ros, robot)
    path, _ = plan(ros, 9, float(robot.drive.world.trail.open_way(np.array(9.0))))
    following = send_goal(ros, actions.FollowPath, "follow_path", path=path)
    wait_for(lambda: robot.pose[0, 3] > 2.5 or following.done(), "the vehicle to set off")
    assert robot.speed > 0 and not following.done()

    segmentation.process.kill()
    killed_at = time.monotonic()
    wait_for(lambda: robot.speed == 0 and following.done(), "the controller to stop")
    print(f"stopped {time.monotonic() - killed_at:.2f} s after segmentation was killed")
    assert following.result().result.error_code == actions.FollowPath.Result.CONTROLLER_TIMED_OUT


def test_the_collision_monitor_stops_for_a_rock_and_for_a_covered_lens(ros):
    robot = start_robot(ros, [*TRAIL_SCENE, rock(3.5)])
    start_nav2(ros, "controller_server", "collision_monitor")
    obey(ros, robot)
    ahead = Twist()
    ahead.linear.x = 1.0
    ros.repeat(Twist, "cmd_vel_smoothed", lambda: ahead)
    wait_for(lambda: robot.pose[0, 3] > 2 and robot.speed < 0.06, "the vehicle to creep")
    assert robot.pose[0, 3] < 3.5 - 0.4

    ahead.linear.x = -0.3
    wait_for(lambda: robot.speed < -0.2, "the vehicle to back away")
    robot.confidence = lambda shape: np.zeros(shape, np.uint8)
    wait_for(lambda: robot.speed == 0, "the monitor to stop it")
