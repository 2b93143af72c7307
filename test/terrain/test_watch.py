import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from terrain.stage import MOUNT, ground, posed, view_of

from offroad_perception.errors import InputError
from offroad_perception.terrain.odometry import PoseHistory, mount_pose
from offroad_perception.terrain.pose import OPTICAL, quaternion
from offroad_perception.terrain.settings import MountSettings
from offroad_perception.terrain.watch import CameraWatch, JumpWatch

VIEW = view_of([ground()])
GRAINY = np.random.default_rng(0).integers(200, 256, VIEW.mask.shape, np.uint8)


def at(time_s, confidence=VIEW.confidence, **place):
    vehicle = posed(**place)
    return replace(
        VIEW, time_s=time_s, confidence=confidence, vehicle=vehicle, camera=vehicle @ MOUNT
    )


@pytest.mark.parametrize(
    ("view", "steady_s", "said"),
    [
        (at(1.25, x=3.75), 1.25, ""),
        (at(1.25, x=3.4, yaw=20), 1.25, ""),
        (at(61, x=3.4), 61, ""),
        (at(11, x=25), 11, ""),
        (at(1.25, x=3.75), 61, ""),
        (at(0.2, x=3.75), 1.25, "time jumped by -0.9 s"),
        (at(61.125, x=3.75), 1.25, "time jumped by +60.0 s"),
        (at(1.25, x=3.375, y=1.5), 1.25, "the pose jumped by 1.5 m"),
        (at(1.25, x=3.75, yaw=60), 1.25, "the pose jumped by 60 degrees"),
        (at(6, x=-5), 6, "the pose jumped by 8.4 m"),
    ],
    ids=[
        *("steady", "hard stop", "outage", "driving blind", "paused clock"),
        *("back", "ahead", "sideways", "turned", "odometry restarted"),
    ],
)
def test_jumps_are_told_from_driving_and_pauses(view, steady_s, said):
    watch = JumpWatch()
    assert not watch.jump(1, posed(x=3), 1) and not watch.jump(1.125, posed(x=3.375), 1.125)
    assert watch.jump(view.time_s, view.vehicle, steady_s) == said


@pytest.mark.parametrize(
    ("first", "then", "frozen_after_s", "problem"),
    [
        (at(0, GRAINY), at(1, GRAINY[::-1]), 0.4, None),
        (at(0, GRAINY), at(0.3, GRAINY), 0.4, None),
        (at(0, GRAINY), at(0.5, GRAINY), 0.4, "has not changed"),
        (at(0, GRAINY), at(9, GRAINY), 0, None),
        (at(0, GRAINY), at(0.1, GRAINY, x=0.3), 0, "the vehicle moves"),
        (at(0), at(9), 0.4, None),
        (at(0), at(0.1, yaw=5), 0.4, "the vehicle moves"),
        (at(0), at(0.1, GRAINY * 0), 0.4, "lens covered"),
    ],
)
def test_a_frozen_or_covered_camera_is_refused(first, then, frozen_after_s, problem):
    watch = CameraWatch()
    watch.check_picture(first, frozen_after_s)
    if problem:
        with pytest.raises(InputError, match=problem):
            watch.check_picture(then, frozen_after_s)
    watch.check_picture(at(10, GRAINY + 1) if problem else then, frozen_after_s)


@pytest.mark.parametrize(
    ("time_s", "problem"), [(0, "10.1 s old"), (12, "1.9 s ahead"), (10, "does not advance")]
)
def test_a_stamp_that_is_not_new_is_refused(time_s, problem):
    watch = CameraWatch()
    watch.check_stamp(at(10), 10.05, 0.5)
    with pytest.raises(InputError, match=problem):
        watch.check_stamp(at(time_s), 10.1, 0.5)


def history_of(poses):
    history = PoseHistory()
    for time_s, pose in poses.items():
        history.add(time_s, [*pose[:3, 3], *quaternion(pose)])
    return history


@given(st.floats(0.1, 0.9), st.floats(-360, 360))
def test_poses_are_interpolated_the_short_way_round(share, yaw):
    history = history_of({5: posed(yaw=yaw, pitch=2), 5.1: posed(x=1, yaw=yaw + 10, pitch=4)})
    expected = posed(x=share, yaw=yaw + 10 * share, pitch=2 + 2 * share)
    assert np.allclose(history.at(5 + share / 10), expected, atol=2e-3)


def test_no_pose_is_made_up_before_after_or_in_a_long_gap():
    history = history_of({5: posed(), 5.1: posed(), 7: posed()})
    assert [history.at(time_s) for time_s in (4.9, 6, 7.1)] == [None] * 3


def test_a_looping_bag_starts_the_history_again():
    history = history_of({5: posed(x=1), 60: posed(x=2), 4.999: posed(x=3)})
    assert history.at(5)[0, 3] == 3 and history.at(60) is None


@pytest.mark.parametrize("pose", [[0] * 7, [math.nan, 0, 0, 0, 0, 0, 1]])
def test_a_pose_that_is_none_is_refused(pose):
    history = PoseHistory()
    history.add(1, pose)
    with pytest.raises(InputError, match="not valid"):
        history.at(1)


def test_the_mount_is_measured_from_the_ground_and_never_guessed():
    assert mount_pose(MountSettings()) is None
    settings = MountSettings(
        mount_height_m=1.2, mount_pitch_deg=8, base_height_m=0.3, mount_left_m=1
    )
    assert np.allclose(mount_pose(settings), posed(y=1, z=0.9, pitch=8) @ OPTICAL)
