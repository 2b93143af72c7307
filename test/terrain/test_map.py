import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from terrain.stage import (
    CLASSES,
    GRASS,
    LETHAL,
    MOUNT,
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
from offroad_perception.terrain.costs import Costs, widen_hazards
from offroad_perception.terrain.grid import Layer, Window
from offroad_perception.terrain.settings import CostmapSettings, MountSettings

OPEN, ROCKY = [ground()], [ground(), rock(4)]
FOOT = (4.12, 4.25)
PATCHWORK = [
    ground("grass"),
    Box("smooth_trail", (2, 4), (-1, 1)),
    Box("rough_trail", (4, 5), (-1, 1)),
    Box("water", (5, 6), (-1, 1)),
]


def patchwork_costs(grid):
    return grid.at(np.array([[3, 0], [4.5, 0], [5.5, 0], [7, 0]])).tolist()


def test_costs_are_graded_by_class_and_water_is_lethal():
    assert patchwork_costs(Mapping().see(PATCHWORK)) == [TRAIL, 15, LETHAL, GRASS]


def test_new_costs_apply_to_ground_that_is_out_of_view():
    mapping = Mapping()
    mapping.see(PATCHWORK)
    mapping.map.configure(CostmapSettings(class_costs="water=99, grass = 100"))
    assert patchwork_costs(mapping.see(OPEN, posed(yaw=180))) == [TRAIL, 15, 98, LETHAL]


def test_a_tree_is_found_behind_growth_that_may_be_driven_through():
    scene = [ground(), rock(3, name="low_vegetation", height=0.4, side=2), rock(5, height=3)]
    grid = Mapping(class_costs="low_vegetation=70").see(scene)
    assert costs_in(grid, (3.2, 5)) == {70} and LETHAL in costs_in(grid, (5, 8))


@pytest.mark.parametrize(("changes", "unseen"), [("", 60), ("grass=85", 85), ("grass=100", 60)])
def test_unseen_ground_is_never_cheaper_than_seen_ground_nor_lethal(changes, unseen):
    grid = Mapping(class_costs=changes).see(PATCHWORK)
    planned, seen = grid.for_planning(), grid.costs != UNKNOWN
    assert (planned[~seen] == unseen).all() and (planned[seen] == grid.costs[seen]).all()


def test_a_hazard_appears_at_once_on_ground_long_seen_clear():
    mapping = Mapping()
    mapping.see(OPEN, frames=20)
    assert costs_in(mapping.see(ROCKY), FOOT) == {LETHAL}


def test_so_does_a_person_whom_the_model_is_unsure_of_but_not_a_patch_as_uncertain():
    mapping = Mapping()
    mapping.see(OPEN, frames=20)
    assert not len(mapping.see([ground(), rock(4, height=0.1, side=0.3)], sure=150).hazards())
    person = rock(4, name="person", height=1.7)
    assert costs_in(mapping.see([ground(), person], sure=150), FOOT) == {LETHAL}


def test_doubt_between_two_trails_is_no_doubt_that_the_way_is_clear():
    mapping = Mapping()
    for name in ("smooth_trail", "rough_trail") * 5:
        mapping.see([ground(name)])
    assert not len(mapping.see(ROCKY, sure=100, frames=3).hazards())


def test_a_doubtful_hazard_has_to_persist():
    mapping = Mapping()
    mapping.see(OPEN, frames=20)
    assert costs_in(mapping.see(ROCKY, sure=100), FOOT) == {TRAIL}
    assert costs_in(mapping.see(ROCKY, sure=100, frames=40), FOOT) == {LETHAL}


def test_a_hazard_outlasts_a_few_misses_but_clears_when_seen_clear():
    mapping = Mapping()
    mapping.see(ROCKY, frames=10)
    assert costs_in(mapping.see(OPEN, frames=3), FOOT) == {LETHAL}
    assert costs_in(mapping.see(OPEN, frames=8), FOOT) == {TRAIL}


def test_a_close_look_outweighs_distant_ones():
    mapping = Mapping()
    mapping.see(OPEN, posed(x=-7), frames=30)
    assert costs_in(mapping.see([ground("grass")], frames=2), FOOT) == {GRASS}
    assert costs_in(mapping.see(OPEN, posed(x=-7), frames=3), FOOT) == {GRASS}


def test_a_hidden_hazard_stays():
    mapping = Mapping()
    mapping.see(ROCKY)
    screen = rock(2.5, name="vehicle", height=2, side=1)
    assert costs_in(mapping.see([ground(), screen], frames=30), FOOT) == {LETHAL}


def test_a_walker_leaves_no_trail():
    mapping = Mapping()
    for y in np.arange(-3, 3, 0.15):
        grid = mapping.see([ground(), rock(5, y, "person", height=1.8, side=0.4)])
        assert np.hypot(*(grid.hazards() - (5.2, y)).T).min() < 0.25
        assert np.abs(grid.hazards()[:, 1] - y).max() < 1.1


def test_nor_does_one_who_walks_along_the_edge_of_the_view():
    mapping, vehicle = Mapping(), posed(yaw=-20)
    for x in np.arange(7, 3, -0.15):
        mapping.see([ground(), rock(x, 0.48 * x + 0.2, "person", height=1.8, side=0.4)], vehicle)
        assert len(mapping.grid.hazards())
    assert not len(mapping.see(OPEN, vehicle, frames=10).hazards())


def test_a_rock_stays_under_the_bonnet_and_goes_with_the_grid():
    mapping, scene = Mapping(), [ground(), rock(4, height=0.3)]
    for x in np.arange(0, 4.2, 0.3):
        grid = mapping.see(scene, posed(x=x))
    assert costs_in(mapping.see(scene, posed(x=4.2), frames=50), FOOT) == {LETHAL}
    assert grid.hazards()[:, 0].max() < 5
    mapping.see(OPEN, posed(x=25))
    assert not len(mapping.see(OPEN, posed(x=4.2)).hazards())


def test_clearing_forgets_everything():
    mapping = Mapping()
    mapping.see(ROCKY)
    mapping.map.clear()
    assert costs_in(mapping.see(OPEN, posed(yaw=180)), (1, 10)) == {UNKNOWN}


def test_the_grid_moves_in_coarse_steps_and_memory_stays_flat():
    terrain, view, origins, used = Mapping().map, view_of(ROCKY), set(), []
    tracemalloc.start()
    for step in range(120):
        vehicle = posed(x=step * 0.5)
        grid = terrain.update(replace(view, vehicle=vehicle, camera=vehicle @ MOUNT))
        origins.add(grid.window.column)
        used.append(tracemalloc.get_traced_memory()[0])
        assert abs(grid.window.origin[0] + 15 - vehicle[0, 3]) <= 1.51
    tracemalloc.stop()
    assert len(origins) == 21 and used[-1] - used[20] < 50_000


@given(*[st.integers(-25, 25)] * 4)
def test_rolling_keeps_each_cell_in_its_place(column, row, across, down):
    layer = Layer(Window(column, row, 12, 12, 0.1))
    layer.labels[:] = np.arange(144).reshape(12, 12)
    moved = layer.moved_to(Window(column + across, row + down, 12, 12, 0.1))
    cells, inside = layer.window.cells(moved.window.centres(np.arange(144)))
    assert (moved.labels.ravel() == np.where(inside, layer.labels.take(cells), 255)).all()


@given(arrays(bool, (6, 7)))
def test_widening_leaves_every_hazard_in_a_block_of_four(hazards):
    costs = np.pad(hazards, 2).astype(np.int8) * LETHAL
    widen_hazards(costs)
    assert (costs[2:-2, 2:-2][hazards] == LETHAL).all()
    blocks = np.lib.stride_tricks.sliding_window_view(costs == LETHAL, (2, 2)).all(axis=(2, 3))
    for row, column in np.argwhere(costs == LETHAL):
        assert blocks[row - 1 : row + 1, column - 1 : column + 1].any()


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: MountSettings(mount_height_m=1), "give both"),
        (lambda: CostmapSettings(class_costs="grass"), "like 'grass=60"),
        (lambda: CostmapSettings(class_costs="grass=101"), "from 0 to 100"),
        (lambda: CostmapSettings(class_costs="grass=1,grass=2"), "each class once"),
        (lambda: Costs(CLASSES, CostmapSettings(class_costs="gras=1")), "did you mean 'grass'"),
        (lambda: CostmapSettings(grid_size_m=200, grid_resolution_m=0.02), "not 10000"),
    ],
)
def test_bad_settings_say_what_is_wrong(make, problem):
    with pytest.raises(InputError, match=problem):
        make()
