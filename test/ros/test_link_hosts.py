"""The link between two network namespaces."""

import pytest
from harness import wait_for

from benchmarks.link import Trial
from benchmarks.link_channel import Radio
from benchmarks.link_network import can_make_network, network
from offroad_perception.video.link.packets import MAX_BODY

pytestmark = pytest.mark.skipif(
    not can_make_network(), reason="network namespaces need root, iproute2 and /dev/net/tun"
)
ETHERNET_FRAME = 1514


def test_connects_by_itself_when_the_radio_comes_up_late_and_carries_video_through_loss(tmp_path):
    with network(tmp_path) as hosts:
        trial = Trial(hosts, tmp_path)
        trial.end("robot", "camera")
        trial.end("station", "viewer")
        trial.node("robot", "transport")
        trial.node("station", "receiver")
        wait_for(lambda: "waiting for the robot" in (tmp_path / "station.log").read_text())
        hosts.bring_up()
        hosts.play(Radio(loss=0.05))
        wait_for(lambda: len(trial.logged("viewer")) > 60)
        sizes = [each.size for each in hosts.crossings[-100:] if each.kind == "data"]
    assert MAX_BODY / 2 < max(sizes) < ETHERNET_FRAME  # a full one would be a fragment
    for host in ("robot", "station"):
        assert "Traceback" not in (tmp_path / f"{host}.log").read_text()
    assert "has come up" in (tmp_path / "station.log").read_text()
