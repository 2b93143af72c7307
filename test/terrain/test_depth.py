"""In most of these the model is blind: it calls everything trail."""

import cv2
import numpy as np
import pytest
from terrain.stage import (
    LETHAL,
    TRAIL,
    UNKNOWN,
    Box,
    Mapping,
    costs_in,
    ground,
    posed,
    rock,
)

from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.pose import OPTICAL

DITCH = [ground(x=(-50, 4)), ground(x=(4, 4.8), top=-0.6), ground(x=(4.8, 50))]
LOG = [ground(), Box("smooth_trail", (4, 4.3), (-1, 1), (0, 0.28))]


def exact(depth, rng=None):
    return depth


def stereo(depth, rng=None):
    """Metres, with noise of 2% at 4 m, and holes in a sixth of it."""
    rng = rng or np.random.default_rng(0)
    holes = cv2.resize(rng.random((45, 80)), depth.shape[::-1]) < 0.25
    depth = np.minimum(depth, 100)
    noisy = depth + 0.005 * depth**2 * rng.standard_normal(depth.shape)
    return np.where(holes | (depth > 20), np.nan, noisy).astype(np.float32)


def millimetres(depth):
    return (np.nan_to_num(stereo(depth)) * 1000).astype(">u2")


def hill(degrees, start=3):
    return [ground(x=(-50, start)), ground(x=(0, 50), pose=posed(x=start, pitch=-degrees))]


sensors = pytest.mark.parametrize("depth", [exact, stereo, millimetres])


@sensors
def test_level_ground_stays_cheap(depth):
    assert costs_in(Mapping().see([ground()], depth=depth), (2.2, 11), (-1.5, 1.5)) == {TRAIL}


@sensors
@pytest.mark.parametrize("scene", [DITCH, LOG], ids=["ditch", "log"])
def test_what_the_model_missed_is_still_lethal(scene, depth):
    assert not len(Mapping().see(scene).hazards())
    grid = Mapping().see(scene, depth=depth)
    for y in np.arange(-0.9, 0.9, 0.3):
        assert LETHAL in costs_in(grid, (3.8, 4.3), (y, y + 0.3))
    assert costs_in(grid, (2.2, 3.3)) == {TRAIL} and costs_in(grid, (6.2, 11)) == {TRAIL}


@sensors
def test_the_edge_of_a_drop_is_lethal(depth):
    grid = Mapping().see([ground(x=(-50, 4)), ground(top=-2)], depth=depth)
    assert costs_in(grid, (4.2, 4.7)) == {LETHAL}
    assert costs_in(grid, (5.3, 9)) == {UNKNOWN}


def test_a_low_step_costs_more_but_may_be_crossed():
    scene = [ground(), Box("smooth_trail", (3, 3.2), (-1, 1), (0, 0.14))]
    assert TRAIL < max(costs_in(Mapping().see(scene, depth=exact), (2.2, 6))) < LETHAL
    assert len(Mapping(max_step_m=0.1).see(scene, depth=exact).hazards())


@sensors
@pytest.mark.parametrize(("degrees", "dearest"), [(-6, [0]), (8, [0]), (16, [50, 80]), (32, [100])])
def test_slope_is_graded(degrees, dearest, depth):
    costs = costs_in(Mapping().see(hill(degrees), depth=depth), (3.6, 4.6))
    assert max(costs) in dearest


def test_slope_is_against_gravity_not_against_the_vehicle():
    tilt = posed(roll=28)
    assert costs_in(Mapping().see([ground(pose=tilt)], tilt, depth=exact), (2.5, 4)) == {LETHAL}


def test_classes_land_where_depth_puts_them_on_a_hill():
    scene = [*hill(10), Box("water", (2, 3), (-1, 1), pose=posed(x=3, pitch=-10))]
    assert Mapping().see(scene).hazards()[:, 0].min() > 6.5
    hazards = Mapping().see(scene, depth=exact).hazards()
    assert 4.8 < hazards[:, 0].min() < 5.1 < 5.8 < hazards[:, 0].max() < 6.1


def test_a_branch_blocks_only_a_vehicle_too_tall_for_it():
    scene = [ground(), Box("high_vegetation", (5, 5.5), (-2, 2), (2.3, 2.6))]
    assert not len(Mapping().see(scene, depth=exact).hazards())
    assert LETHAL in costs_in(Mapping(vehicle_height_m=2.5).see(scene, depth=exact), (4.9, 5.5))


def test_a_hazard_that_depth_found_clears_only_by_depth():
    mapping = Mapping()
    mapping.see(LOG, depth=exact)
    assert len(mapping.see([ground()], frames=20).hazards())
    assert len(mapping.see([ground()], frames=20, depth=np.zeros_like).hazards())
    assert not len(mapping.see([ground()], frames=8, depth=exact).hazards())


@pytest.mark.parametrize("depth", [exact, stereo])
@pytest.mark.parametrize("x", [5, 7.7])
def test_a_walker_leaves_no_trail_where_depth_is_sparse(x, depth):
    mapping, rng = Mapping(), np.random.default_rng(0)
    for y in np.arange(-2, 2, 0.4):
        walker = rock(x, y, "person", height=1.8, side=0.4)
        assert len(mapping.see([ground(), walker], depth=exact).hazards())
    for _ in range(30):
        grid = mapping.see([ground()], depth=lambda true: depth(true, rng))
    assert not len(grid.hazards())


@pytest.mark.parametrize("back_m", [1.5, 3])
def test_a_ditch_stays_when_the_vehicle_backs_away(back_m):
    mapping = Mapping()
    mapping.see(DITCH, depth=exact)
    grid = mapping.see(DITCH, posed(x=-back_m), frames=30, depth=exact)
    for y in np.arange(-0.9, 0.9, 0.3):
        assert LETHAL in costs_in(grid, (3.8, 4.8), (y, y + 0.3))


def test_level_depth_does_not_clear_water_nor_do_holes_hide_a_rock():
    assert len(Mapping().see([ground(), Box("water", (4, 5), (-1, 1))], depth=exact).hazards())
    grid = Mapping().see([ground(), rock(4)], depth=np.zeros_like)
    assert costs_in(grid, (4.12, 4.25)) == {LETHAL}


@pytest.mark.parametrize(
    "options",
    [
        {"mount": posed(z=1.2, pitch=8, roll=180) @ OPTICAL},
        {"lens": Calibration(480, 300, 150, 150, 240, 150, "equidistant", (-0.03, 0.01, 0, 0))},
    ],
    ids=["upside down", "fisheye"],
)
def test_a_ditch_is_found_by_other_cameras(options):
    grid = Mapping().see(DITCH, depth=exact, **options)
    assert costs_in(grid, (4.1, 4.6)) == {LETHAL} and costs_in(grid, (2.2, 3.3)) == {TRAIL}
