import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from offroad_perception.errors import InputError
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.sources.simulation.renderer import Renderer
from offroad_perception.sources.simulation.trail import PERIOD_M
from offroad_perception.sources.simulation.world import World
from offroad_perception.terrain.pose import OPTICAL, pose_from_angles, transform

CLASSES = ClassSet.load("offroad")
TRAIL = [CLASSES.id("smooth_trail"), CLASSES.id("rough_trail")]
PERSON = CLASSES.id("person")
SHAPES = CLASSES.table("shape")

ODD_CAMERAS = {
    "backwards": pose_from_angles((30, 0, 1.2), yaw=math.pi),
    "rolled": pose_from_angles((-50, 1, 2.0), roll=0.5, pitch=0.3, yaw=1.2),
    "upside down": pose_from_angles((5, 0, 1.0), roll=math.pi, yaw=-0.6),
    "straight down": pose_from_angles((10, 0, 2.0), pitch=math.pi / 2),
    "across the repeat": pose_from_angles((PERIOD_M - 4, 0, 1.2), pitch=0.1),
    "after 10 km": pose_from_angles((10_085, 0, 1.2), pitch=0.1),
    "off the map": pose_from_angles((0, 90, 1.2), yaw=-1.5),
}


@pytest.fixture(scope="module")
def drive():
    return SimulatedDrive(width=512, height=288)


def seen_points(drive, camera, time_s):
    """The class and the place in the world of each pixel within 25 m."""
    labels, depth = drive.renderer.truth(camera, time_s)
    rows, columns = np.nonzero(depth < 25)
    rays = np.column_stack([columns, rows, np.ones(len(rows))])
    rays = rays @ np.linalg.inv(drive.calibration.matrix).T
    return labels[rows, columns], transform(camera, rays * depth[rows, columns, None])


def ring(radius_m):
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    return radius_m * np.column_stack([np.cos(angles), np.sin(angles)])


def assert_truth_lies_on_the_map(drive, camera, time_s):
    labels, points = seen_points(drive, camera, time_s)
    mapped = drive.world.labels_at(points[:, :2], time_s)
    flat = SHAPES[labels] == "flat"
    assert np.abs(points[flat, 2]).max() < 1e-3
    assert (mapped == labels)[flat & (mapped != PERSON)].mean() > 0.999
    assert points[:, 2].min() > -1e-3
    # Up to a vehicle's height, nothing reaches more than a pixel or two beyond its footprint.
    strays = ~flat & (points[:, 2] < 1.8) & (mapped != labels)
    around = points[strays, None, :2] + ring(0.15)
    nearby = drive.world.labels_at(around.reshape(-1, 2), time_s).reshape(-1, 12)
    assert (nearby == labels[strays, None]).any(axis=1).all()


def test_a_picture_depends_only_on_the_seed_and_the_time(drive):
    drive.picture(40.0)
    assert np.array_equal(drive.picture(1.0), SimulatedDrive(0, 512, 288).picture(1.0))
    assert cv2.absdiff(drive.picture(1.0), SimulatedDrive(1, 512, 288).picture(1.0)).mean() > 10


def test_every_class_but_vehicle_is_seen_and_the_hazards_come_early(drive):
    counts = [np.bincount(drive.truth(t)[0].ravel(), minlength=10) for t in range(0, 40, 2)]
    seen = np.array(counts) > 100
    assert {CLASSES.names[n] for n in np.flatnonzero(~seen.any(axis=0))} == {"vehicle"}
    for name in ("water", "obstacle", "person"):
        assert seen[:5, CLASSES.id(name)].any()
        assert seen[5:, CLASSES.id(name)].any()


@pytest.mark.parametrize("time_s", [0, 2, 4.5, 8, 33, 3400])
def test_truth_along_the_drive_lies_on_the_map(drive, time_s):
    assert_truth_lies_on_the_map(drive, drive.pose(time_s) @ drive.mount, time_s)


@pytest.mark.parametrize("name", ODD_CAMERAS)
def test_any_pose_has_a_picture_and_a_truth_that_lies_on_the_map(drive, name):
    camera = ODD_CAMERAS[name] @ OPTICAL
    assert_truth_lies_on_the_map(drive, camera, 1.0)
    assert (drive.renderer.picture(camera, 1.0).max(axis=2) > 0).all()


def test_a_camera_may_look_at_the_zenith_or_be_inside_a_rock(drive):
    rock = drive.world.fixtures[0]
    for camera in (
        pose_from_angles((0, 90, 1.2), pitch=-math.pi / 2),
        pose_from_angles((rock["x"], rock["y"], 0.2)),
        pose_from_angles((rock["x"] - 0.1, rock["y"], 0.2)),
    ):
        assert drive.renderer.picture(camera @ OPTICAL, 0).any()
        assert (drive.renderer.truth(camera @ OPTICAL, 0)[1] > 0).all()


def test_the_picture_shows_what_the_labels_say(drive):
    picture, (labels, depth) = drive.picture(4.0), drive.truth(4.0)
    blue, green, red = picture.astype(int).transpose(2, 0, 1)
    assert np.array_equal(np.isinf(depth), labels == CLASSES.id("sky"))
    assert (blue > 150)[np.isinf(depth)].mean() > 0.9
    assert (green > red)[labels == CLASSES.id("grass")].mean() > 0.8
    assert (green <= red + 3)[np.isin(labels, TRAIL)].mean() > 0.95
    assert (red > 1.5 * green)[labels == PERSON].mean() > 0.25


def test_branches_hang_over_the_trail_without_blocking_it(drive):
    overhead = 0
    for time_s in range(0, 30, 3):
        labels, points = seen_points(drive, drive.pose(time_s) @ drive.mount, time_s)
        leaves = points[labels == CLASSES.id("high_vegetation")]
        over_trail = np.abs(leaves[:, 1] - drive.world.centre_line(leaves[:, 0])) < 1.2
        assert (leaves[over_trail, 2] > 2).all()
        overhead += over_trail.sum()
    assert overhead > 500


@pytest.mark.parametrize("seed", range(8))
def test_hazards_lie_on_the_trail_but_leave_a_way_open(seed):
    world = World(seed)
    x = np.arange(0, PERIOD_M, 0.1)
    assert world.centre_line(x)[0] == pytest.approx(0)
    way = np.column_stack([x, world.trail.open_way(x)])
    assert np.isin(world.labels_at((way[:, None] + ring(0.6)).reshape(-1, 2), 0), TRAIL).all()
    walker = np.column_stack([x, world.trail.footpath(x)])
    assert (walker[:, 1] - way[:, 1]).min() > 0.6 + 0.32 + 0.1
    assert np.isin(world.labels_at(walker, 0), [*TRAIL, CLASSES.id("grass"), PERSON]).all()
    middle = np.column_stack([x, world.centre_line(x)])
    met = world.labels_at((middle[:, None] + ring(0.6)).reshape(-1, 2), 0)
    assert {CLASSES.id("water"), CLASSES.id("obstacle")} <= set(met)


def test_the_vehicle_keeps_to_the_open_trail_at_its_speed(drive):
    times = np.arange(0, 90, 0.2)
    poses = np.array([drive.pose(time_s) for time_s in times])
    for time_s, pose in zip(times, poses, strict=True):
        assert np.isin(drive.world.labels_at(pose[:2, 3] + ring(0.6), time_s), TRAIL).all()
    velocities = np.diff(poses[:, :3, 3], axis=0) / 0.2
    assert np.einsum("ij,ij->i", velocities, poses[1:, :3, 0]) == pytest.approx(3, abs=0.03)
    assert 0.5 < np.degrees(np.arccos(poses[:, 2, 2])).max() < 2


@pytest.mark.parametrize(("width", "height"), [(1, 1), (101, 333), (1283, 717)])
def test_odd_sizes(width, height):
    drive = SimulatedDrive(2, width, height)
    picture, (labels, depth) = drive.picture(2), drive.truth(2)
    assert (picture.shape, picture.dtype) == ((height, width, 3), np.uint8)
    assert (labels.shape, labels.dtype) == ((height, width), np.uint8)
    assert (depth.shape, depth.dtype) == ((height, width), np.float32)


def test_a_distorting_lens_is_refused(drive):
    with pytest.raises(InputError, match="ideal lens"):
        Renderer(drive.world, replace(drive.calibration, distortion=(0.1, 0, 0, 0)))
