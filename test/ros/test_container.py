"""The real command, on a host whose shared memory and network are all its own."""

import contextlib
import itertools
import sys

import pytest
from container import GATEWAY, Container, can_make_containers
from harness import COMMAND, alive, wait_for
from scenes import scene, write_video

from offroad_perception.files import shipped

pytestmark = pytest.mark.skipif(
    not can_make_containers(), reason="namespaces need root, util-linux and iproute2"
)
DEMO = {"frame_rate": 4, "summary_period_s": 0.5}  # at 720p
LIVE = "frames/s"


@pytest.fixture
def container(tmp_path, domain):
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:
        yield lambda shm="64m": cleanup.enter_context(
            contextlib.closing(Container(tmp_path / f"host-{next(numbers)}", domain, shm))
        )


def test_in_64_mb_a_hard_kill_does_not_spoil_the_next_start_and_ctrl_c_leaves_nothing(container):
    host = container()
    killed = host.run("demo", **DEMO)
    killed.wait_to_say(LIVE)
    nodes = killed.children()
    for node in nodes:  # so that none can clean up after another
        node.suspend()
    for process in (killed.process, *nodes):
        process.kill()
    wait_for(lambda: not any(map(alive, nodes)))
    assert host.shared_memory()

    demo = host.run("demo", **DEMO)
    demo.wait_to_say(LIVE)
    nodes = demo.children()
    assert demo.interrupt() == 0
    assert "SHM" not in demo.output and "/dev/shm" not in demo.output
    assert len(nodes) == 7 and not any(map(alive, nodes))
    assert not host.shared_memory()


def test_a_mistake_or_ctrl_c_while_the_nodes_start_leaves_nothing(container):
    host = container()
    assert host.run("navigation", source="/nowhere/clip.mp4").wait() == 2
    assert not host.shared_memory()

    run = host.run("navigation", source="sim")
    wait_for(host.shared_memory)
    nodes = run.children()
    assert run.interrupt() == 0
    assert not any(map(alive, nodes)) and not host.shared_memory()


def test_too_little_shared_memory_is_named_as_the_cause(container):
    camera = container("8m").start("camera")
    camera.wait_to_say("/dev/shm has only 7 MB free")
    assert "--shm-size" in camera.output


def test_the_demo_inference_and_export_send_nothing_beyond_loopback(container, tmp_path):
    pytest.importorskip("torch", reason="export needs torch")
    host = container()
    host.route_through(container())
    clip = write_video(tmp_path / "clip.mp4", [scene(0)[0]] * 2)
    for words in (
        ("export", shipped("models", "offroad"), "-o", tmp_path / "model"),
        ("segment", clip, "-o", tmp_path / "masks", "--model", tmp_path / "model"),
    ):
        assert host.program(*COMMAND, *words).wait(300) == 0
    del host.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]  # the demo must see to that itself
    demo = host.run("demo", image_width=320, image_height=180, **DEMO)
    demo.wait_to_say(LIVE)
    assert demo.interrupt() == 0
    assert host.packets_sent() == 0

    knock = f"import socket; socket.socket().connect_ex(('{GATEWAY}', 9))"
    host.program(sys.executable, "-c", knock).wait()
    assert host.packets_sent(), "a connection would have shown"
