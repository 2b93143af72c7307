import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.link_channel import Radio
from benchmarks.link_simulation import Simulation
from offroad_perception.errors import InputError
from offroad_perception.video.link.costmap import Costmap, Place
from offroad_perception.video.link.label import Label
from offroad_perception.video.link.messages import unpack

GRIDS = arrays(np.int8, st.tuples(*[st.integers(1, 30)] * 2), elements=st.integers(-1, 100))


def costmap(cells, corner=(-15, -15, 0, 0), vehicle=(1, 2, 0, 0.5)):
    return Costmap(Label(5, 6, "odom"), cells, 0.125, Place(*corner), Place(*vehicle))


@given(GRIDS, st.sampled_from([0, 100, 10_000]))
def test_no_cell_arrives_cheaper_than_it_left(cells, room):
    sent = costmap(cells)
    arrived = unpack(sent.pack(room))
    step = round(arrived.resolution_m / sent.resolution_m)
    spread = arrived.cells.repeat(step, 0).repeat(step, 1)[: len(cells), : cells.shape[1]]
    assert (np.where(spread < 0, 98.5, spread) >= np.where(cells < 0, 98.5, cells)).all()
    assert (arrived.label, arrived.corner, arrived.vehicle) == (
        sent.label,
        sent.corner,
        sent.vehicle,
    )
    if room == 10_000:
        exact = np.isin(cells, (-1, 0, 99, 100))
        assert step == 1 and (spread == cells)[exact].all() and (spread - cells < 10).all()


def test_the_vehicle_is_placed_on_a_turned_grid():
    turned = costmap(np.zeros((2, 2), np.int8), (10, 0, 0, math.pi / 2), (9, 3, 0, math.pi))
    assert turned.vehicle_on_grid() == pytest.approx((3, 1, math.pi / 2))


def test_an_empty_grid_or_a_lost_vehicle_is_refused():
    with pytest.raises(InputError, match="cells"):
        costmap(np.zeros((0, 0), np.int8))
    with pytest.raises(InputError, match="finite"):
        costmap(np.zeros((2, 2), np.int8), vehicle=(math.nan, 0, 0, 0))


@pytest.mark.parametrize("rate", [300_000, 1_000_000])
def test_even_a_busy_costmap_takes_under_a_tenth_of_the_link(rate):
    noise = np.random.default_rng(0).integers(0, 101, (60, 60), np.uint8)
    busy = costmap(cv2.resize(noise, (300, 300)).astype(np.int8))
    used = []
    for offered in (None, busy):
        simulation, arrived = Simulation(Radio(rate, loss=0.05, seconds=13)), []
        simulation.camera = lambda _: None
        simulation.every(0.2, lambda s=simulation, o=offered: setattr(s.sender, "costmap", o))
        simulation.every(0.1, lambda s=simulation, a=arrived: a.append(s.receiver.new_costmap()))
        used.append(simulation.run().bitrate())
    assert used[1] - used[0] < rate / 10
    assert len(list(filter(None, arrived))) >= 8
