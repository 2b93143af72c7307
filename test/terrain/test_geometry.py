import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from terrain.stage import (
    GRASS,
    LETHAL,
    PINHOLE,
    TRAIL,
    UNKNOWN,
    Box,
    Mapping,
    costs_in,
    ground,
    posed,
    rock,
    view_of,
)

from offroad_perception.errors import InputError
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.calibration_file import read_calibration
from offroad_perception.terrain.pose import OPTICAL, pose_from_quaternion, quaternion

LENSES = {
    "plumb_bob": Calibration(320, 200, 210, 214, 155, 104, "plumb_bob", (-0.3, 0.1, 0.002, 0, 0)),
    "rational_polynomial": Calibration(
        320, 200, 170, 170, 163, 97, "rational_polynomial", (0.6, 0.05, 0, 0, 0, 0.95, 0.2, 0.01)
    ),
    "equidistant": Calibration(320, 200, 130, 130, 160, 99, "equidistant", (-0.03, 0.01, 0, 0)),
}


def between(low, high):
    return st.floats(low, high, allow_subnormal=False)


def patch_error_m(lens, mount, vehicle, ahead, left, calibration=None):
    patch = Box("grass", (ahead - 0.4, ahead + 0.4), (left - 0.4, left + 0.4), pose=vehicle)
    view = view_of([ground(pose=vehicle), patch], vehicle, mount=mount, lens=lens)
    grid = Mapping().map.update(replace(view, calibration=calibration or lens))
    middle = grid.window.centres(np.flatnonzero(grid.costs == GRASS)).mean(axis=0)
    return np.linalg.norm(middle - (vehicle @ (ahead, left, 0, 1))[:2])


@pytest.mark.parametrize("model", LENSES)
@settings(max_examples=15)
@given(
    mount=st.builds(posed, z=between(1, 1.8), roll=between(-10, 10), pitch=between(8, 20)),
    vehicle=st.builds(
        posed, *[between(-9e3, 9e3)] * 3, between(-15, 15), between(-15, 15), between(-180, 180)
    ),
    ahead=between(3.3, 4.2),
    left=between(-1.3, 1.3),
)
def test_a_ground_point_lands_in_its_cell(model, mount, vehicle, ahead, left):
    assert patch_error_m(LENSES[model], mount @ OPTICAL, vehicle, ahead, left) < 0.07


@pytest.mark.parametrize("model", LENSES)
def test_so_it_does_through_a_real_lens_with_a_mask_of_another_shape(data, model):
    lens = read_calibration(data / "calibration" / f"{model}.yaml")
    mount = posed(z=1.5, pitch=20) @ OPTICAL
    assert patch_error_m(lens.resized(448, 256), mount, posed(), 3.5, 0.9, lens) < 0.05


@pytest.mark.parametrize(
    ("mount", "ahead", "left"),
    [
        (posed(z=1.2, pitch=10, roll=180), 4, 1),
        (posed(z=1.2, pitch=25, roll=90), 3, 0.5),
        (posed(x=-1, z=1.2, pitch=10, yaw=180), -5, 1),
        (posed(z=4, pitch=90), -0.8, 1),
    ],
    ids=["upside down", "portrait", "rearward", "straight down"],
)
def test_and_however_the_camera_is_mounted(mount, ahead, left):
    assert patch_error_m(PINHOLE, mount @ OPTICAL, posed(), ahead, left) < 0.07


@pytest.mark.parametrize("lens", [PINHOLE, *LENSES.values()])
def test_ground_out_of_view_stays_unknown(lens):
    grid = Mapping().see([ground()], lens=lens)
    assert costs_in(grid, (3, 11.8)) == {TRAIL}
    assert costs_in(grid, (-14, 0), (-14, 14)) == costs_in(grid, (12.2, 15)) == {UNKNOWN}


@pytest.mark.parametrize("roll", [0, 20])
def test_a_tree_is_lethal_at_its_foot_and_what_it_hides_is_unknown(roll):
    tree = rock(5, name="high_vegetation", height=6)
    grid = Mapping().see([ground(), tree], mount=posed(z=1.2, pitch=8, roll=roll) @ OPTICAL)
    assert costs_in(grid, (3, 4.8)) == {TRAIL}
    assert costs_in(grid, (5.12, 5.25)) == {LETHAL}
    assert costs_in(grid, (5.8, 14)) == {UNKNOWN}
    assert grid.hazards()[:, 0].max() < 6.2


def test_ground_seen_over_a_rock_is_mapped_again():
    grid = Mapping().see([ground("grass"), rock(3, height=0.4)])
    assert costs_in(grid, (3.6, 5.2)) == {UNKNOWN}
    assert costs_in(grid, (5.7, 11)) == {GRASS}


def test_an_outstretched_arm_is_not_put_on_the_ground_far_behind():
    arm = Box("person", (4, 4.1), (0.2, 0.42), (0.65, 1))
    grid = Mapping().see([ground(), rock(4, name="person", height=1.8, side=0.4), arm])
    assert 3.9 < grid.hazards()[:, 0].min() < grid.hazards()[:, 0].max() < 4.6


@pytest.mark.parametrize("beside", [0.7, 1.5, 3])
def test_a_wall_along_the_trail_is_lethal_all_along(beside):
    grid = Mapping().see([ground(), Box("obstacle", (-5, 30), (beside, 4), (0, 2))])
    for x in np.arange(3.5, 8, 0.5):
        assert LETHAL in costs_in(grid, (x, x + 0.5), (beside - 0.1, beside + 0.2))
    assert costs_in(grid, (3, 8), (-1, beside - 0.2)) == {TRAIL}


def test_a_thin_post_is_at_least_two_cells_square():
    lethal = Mapping().see([ground(), rock(6, 0.5, height=1.5, side=0.06)]).costs == LETHAL
    blocks = np.lib.stride_tricks.sliding_window_view(lethal, (2, 2)).all(axis=(2, 3))
    assert blocks.any()


def test_sky_and_branches_overhead_mark_nothing():
    branch = Box("high_vegetation", (4, 9), (-3, 3), (2.2, 3))
    grid = Mapping().see([ground(x=(-5, 8)), branch])
    assert costs_in(grid, (3, 7.6)) == {TRAIL}
    assert costs_in(grid, (8.4, 14)) == {UNKNOWN}


def test_someone_nearer_than_the_nearest_ground_in_view_is_lethal():
    grid = Mapping().see([ground(), rock(0.8, name="person", height=1.8, side=0.4)])
    assert LETHAL in costs_in(grid, (0.8, 1.9))


def test_the_bonnet_marks_nothing():
    scene = [ground(), Box("vehicle", (0.2, 1.2), (-0.5, 0.5), (0, 0.75))]
    assert len(Mapping().see(scene).hazards())
    white = (view_of(scene).mask == 9).astype(np.uint8) * 255
    grid = Mapping(cv2.resize(np.dstack([white] * 3), (1280, 720))).see(scene)
    assert not len(grid.hazards())
    assert costs_in(grid, (0, 3)) == {UNKNOWN} and costs_in(grid, (3.5, 9)) == {TRAIL}


def test_rocking_does_not_move_the_ground():
    mapping, scene = Mapping(), [ground(), rock(7)]
    mapping.see(scene, frames=30)
    for pitch in (2, -2):
        hazards = mapping.see(scene, posed(pitch=pitch)).hazards()
        assert 6.7 < hazards[:, 0].min() < hazards[:, 0].max() < 7.8


def test_a_lasting_tilt_becomes_the_ground():
    mapping, hill = Mapping(), posed(pitch=-12)
    mapping.see([ground()], frames=30)
    puddle = Box("water", (4, 5), (-1, 1), pose=hill)
    hazards = mapping.see([ground(pose=hill), puddle], hill, frames=100).hazards()
    assert hazards[:, 0].mean() == pytest.approx(4.5 * math.cos(math.radians(12)), abs=0.15)


@pytest.mark.parametrize(
    ("vehicle", "mount", "problem"),
    [
        (posed(), posed(z=1, pitch=-45), "sees no ground"),
        (posed(), posed(z=-0.2), "off the ground"),
        (posed(roll=180), posed(z=1), "tilts the vehicle"),
    ],
)
def test_an_impossible_view_is_refused(vehicle, mount, problem):
    with pytest.raises(InputError, match=problem):
        Mapping().see([ground()], vehicle, mount=mount @ OPTICAL)


@given(st.builds(posed, *[between(-170, 170)] * 6))
def test_a_pose_survives_becoming_a_quaternion(pose):
    again = pose_from_quaternion([*pose[:3, 3], *quaternion(pose)])
    assert np.allclose(again, pose, atol=1e-4)
