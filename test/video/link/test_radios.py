"""The link's targets on a seeded channel and a simulated clock, with real codecs.

A frame counts as shown only if it is bit for bit what a decoder on the robot makes of it.
"""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.link_channel import RADIOS, Radio, Scenery
from benchmarks.link_simulation import Simulation
from offroad_perception.video.link.marking import RED
from offroad_perception.video.link.settings import Wish


def simulate(radio, seconds=0, **options):
    simulation = Simulation(replace(radio, seconds=seconds or radio.seconds), **options)
    return simulation, simulation.run()


def assert_all_else_is_marked(simulation):
    """Whatever was not bit-exact bears the mark, and whatever was is under half a second old."""
    assert all(tuple(picture[0, 0]) == RED for _, picture in simulation.marked)
    assert all(age < 0.5 for _, age in simulation.result.shown)


def test_a_clean_link_pays_for_no_repair_or_keyframes_and_keeps_under_the_cap():
    simulation, run = simulate(RADIOS["clean"], 8)
    assert run.intact == 1 and not simulation.marked
    assert simulation.sender.outbox.repair_share == 0 and len(simulation.keyframes) == 1
    assert all(800_000 < run.bitrate(start, start + 1) < 1_000_000 for start in range(2, 7))


def test_five_percent_loss():
    simulation, run = simulate(RADIOS["5%"], 15)
    assert run.intact >= 0.97 and run.age_s(95) <= 0.2 and run.bitrate() < 1_000_000
    assert_all_else_is_marked(simulation)


@pytest.mark.parametrize("name", ["15%", "bursts"])
def test_heavy_loss(name):
    simulation, run = simulate(RADIOS[name], 15)
    assert run.intact >= 0.85 and run.longest_freeze_s <= 0.5 and run.bitrate() < 1_000_000
    assert_all_else_is_marked(simulation)


@pytest.mark.parametrize("buffer_bytes", [12_000, 1_000_000], ids=["no buffer", "endless buffer"])
def test_follows_a_link_that_narrows_and_widens(buffer_bytes):
    radio = Radio(2_000_000, narrow=(2, 7, 300_000), buffer_bytes=buffer_bytes, seconds=17)
    simulation, run = simulate(radio)
    assert run.current_again_s(2.3, 7) + 0.3 <= 2 and run.regained_s() <= 10
    assert_all_else_is_marked(simulation)


@pytest.mark.parametrize("outage_s", [5, 60])
def test_an_outage_is_marked_in_time_and_ends_with_a_live_picture(outage_s):
    simulation = Simulation(Radio(300_000, outage=(2, 2 + outage_s), seconds=outage_s + 4))
    simulation.camera = Scenery((160, 90))
    simulation.run(until_s=4)
    assert simulation.screen.status()["stale"] == "the link is down"
    last_at, its_age = simulation.result.shown[-1]
    assert simulation.marked[0][0] - (last_at - its_age) <= 0.5

    run = simulation.run()
    assert run.live_after_s(2 + outage_s) <= 1
    assert min(at - age for at, age in run.shown if at > 4) > 2 + outage_s - 0.3  # no backlog
    assert_all_else_is_marked(simulation)


@pytest.mark.parametrize("codec", ["h264", "h265", "av1"])
@pytest.mark.parametrize("end", ["start_robot", "start_station"])
def test_either_end_can_start_again(end, codec):
    simulation = Simulation(Radio(400_000, seconds=3.5), codec=codec)
    simulation.at(1.5, getattr(simulation, end))
    run = simulation.run()
    assert sum(2.5 < at < 3.5 for at, _ in run.shown) >= 20
    assert_all_else_is_marked(simulation)


def test_with_nothing_coming_back_a_late_joiner_gets_video_and_it_survives_loss():
    simulation = Simulation(Radio(loss=0.05, seconds=10))
    simulation.reports_arrive = False
    simulation.at(1.7, simulation.start_station)
    run = simulation.run()
    assert min(at for at, _ in simulation.marked if at > 1.7) <= 2.7  # marked: its age is unknown
    assert sum(at > 5 for at, _ in run.shown) > 0.9 * 5 * 30
    assert "may be older" in simulation.screen.status()["warning"]


@pytest.mark.parametrize("delay_s", [0.002, 0.05, 0.1])
def test_frame_age_is_right_though_the_clocks_are_hours_apart(delay_s):
    simulation, run = simulate(Radio(delay_s=delay_s), 3)
    truth = np.median([age for _, age in run.shown[-30:]])
    assert simulation.screen.status()["latency_s"] == pytest.approx(truth, abs=0.01)


def test_frames_that_keep_coming_but_late_are_all_marked():
    simulation, run = simulate(Radio(delay_s=0.55), 5)
    assert not run.shown and len(simulation.marked) > 10
    assert simulation.screen.status()["stale"] == "the link is running late"


def test_a_longer_route_is_not_taken_for_congestion_for_ever():
    simulation = Simulation(Radio(500_000, seconds=16))
    simulation.at(2, lambda: setattr(simulation, "radio", Radio(500_000, delay_s=0.15, seconds=16)))
    assert simulation.run().bitrate(14) > 350_000


def test_a_dead_camera_is_not_taken_for_a_dead_link():
    simulation = Simulation(Radio(loss=0.05, seconds=4))
    simulation.run(until_s=1)
    simulation.camera, simulation.sender.trouble = lambda _: None, "the camera has stopped"
    causes = set()
    simulation.run(until_s=1.6)
    simulation.every(0.1, lambda: causes.add(simulation.screen.status()["stale"]))
    simulation.run()
    assert causes == {"the camera has stopped"}


def test_a_very_narrow_link_gets_fewer_frames_but_current_ones():
    _, run = simulate(Radio(150_000), 8)
    assert 0.25 < run.intact < 0.8 and run.age_s(95) < 0.3 and run.bitrate() < 150_000 - 30_000


def test_a_narrow_link_gets_fewer_pixels_but_the_driver_gets_the_cameras_size():
    simulation, sizes = Simulation(Radio(600_000, narrow=(1, 5, 90_000), seconds=13)), []
    simulation.camera = Scenery((641, 361))
    simulation.every(0.5, lambda: sizes.append(simulation.streamer.encoder.context.width))
    run = simulation.run()
    assert min(sizes) < sizes[0] == sizes[-1] == 642
    assert any(4 < at < 5 for at, _ in run.shown)  # which are bit-exact at 641x361


def test_a_wish_is_granted_once_through_loss_but_not_after_an_outage():
    simulation = Simulation(Radio(200_000, loss=0.3, outage=(4, 9), seconds=11))

    def wish(**values):
        simulation.receiver.wish(Wish(**values), simulation.station_now)

    simulation.at(2, lambda: (wish(style="flat"), wish(bitrate="500k")))
    simulation.at(4.5, lambda: wish(style="semantic"))
    simulation.run()
    assert simulation.wishes == [Wish(style="flat", bitrate=500_000)]
