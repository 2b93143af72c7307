"""Short runs of what benchmarks/costmap.py measures at length."""

import numpy as np
import pytest
from terrain.stage import Box, Mapping, ground, posed

from benchmarks.costmap_errors import Mistakes, even_outcomes
from benchmarks.costmap_pilot import Pilot, drive_by_grid
from benchmarks.costmap_rellis import agreement
from benchmarks.costmap_rig import Rig, true_labels
from benchmarks.costmap_scoring import Score, score_drive
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.sources.simulation.drive import SimulatedDrive

SIZE = 256, 144


def erring(drive):
    mistakes = Mistakes(even_outcomes(drive.world.classes, 0.03), drive.world.seed)
    return lambda truth, camera, time_s: mistakes(truth, time_s)


def test_mistakes_are_made_at_the_rate_asked_for():
    mistakes, truth = Mistakes(even_outcomes(shipped_classes(), 0.2), 0), np.ones((36, 64), "u1")
    masks, confidences = map(np.array, zip(*(mistakes(truth, t) for t in range(200)), strict=True))
    assert (masks != 1).mean() == pytest.approx(0.2, abs=0.01)
    assert confidences[masks != 1].mean() == pytest.approx(120, abs=3)


def test_the_map_finds_hazards_in_time_and_beats_single_frames():
    drive, ours, plain = SimulatedDrive(11, *SIZE), Score(), Score()
    score_drive([Rig(drive, erring(drive), each) for each in (False, True)], [ours, plain], 60)
    assert len(ours.found) > 50 and ours.found_share() >= 0.98 > plain.found_share()
    assert ours.stray_trail_cells / ours.trail_cells < 0.005
    assert ours.lethal_trail_share < plain.lethal_trail_share
    assert np.percentile(ours.edge_errors_m, 95) < 0.2


@pytest.mark.parametrize("seed", [12, 13])
def test_a_planner_that_sees_only_the_grid_drives_200_m_untouched(seed):
    drive = SimulatedDrive(seed, *SIZE)
    outcome = drive_by_grid(Rig(drive, erring(drive)), 200)
    assert outcome.distance_m >= 200 and not outcome.touched


def test_and_comes_to_grief_when_the_grid_shows_it_nothing():
    def blind(truth, camera, time_s):
        return true_labels(np.zeros_like(truth), camera, time_s)

    assert drive_by_grid(Rig(SimulatedDrive(12, *SIZE), blind), 200).touched


def test_the_planner_waits_where_the_way_is_shut_and_then_backs_up():
    pilot, mapping = Pilot(3.0), Mapping()
    assert pilot.steer(mapping.see([ground()]), posed())[0] == 3
    shut = mapping.see([ground(), Box("water", (3, 9), (-9, 9), (0, 0.01))])
    speeds = [pilot.steer(shut, posed(x=2.2))[0] for _ in range(20)]
    assert set(speeds[:15]) == {0} and speeds[-1] < 0


def test_a_real_frame_agrees_with_its_lidar_scan(data):
    shares = agreement(data / "rellis3d")
    assert shares["same cost, where both know the cell"] > 70
    assert shares["the same, over 0.5 m from a lethal cell"] < 1
