"""A node keeps its hearing through what makes Fast DDS lose it."""

import contextlib
import re
import sys
import time
from pathlib import Path

import numpy as np
from harness import wait_for
from sensor_msgs.msg import Image

from offroad_perception.ros.messages import image_message
from offroad_perception.ros.shared_memory import LOCKED_WITHIN_S


def port_of(node):
    """The one for its messages, after which a thread is named. Those from 7000 are the graph's."""

    def number():
        with contextlib.suppress(OSError):  # a thread has ended
            threads = Path(f"/proc/{node.process.pid}/task").glob("*/comm")
            return re.search(r"dds\.shm\.(\d{5})", "".join(map(Path.read_text, threads)))

    return Path(f"/dev/shm/fastrtps_port{wait_for(number)[1]}")


def wait_until_it_hears(ros):
    shown, picture = ros.collect(Image, "overlay/image"), np.zeros((36, 64, 3), np.uint8)
    ros.repeat(Image, "camera/image_raw", lambda: image_message(picture, ros.header()))
    wait_for(lambda: len(shown) > 3, "the overlay to pass frames on")


def test_a_node_whose_port_is_removed_starts_again(ros):
    overlay = ros.start("overlay")
    port_of(overlay).unlink()
    overlay.wait_to_say("Fast DDS has lost its port in shared memory: starting again")
    wait_until_it_hears(ros)
    assert overlay.interrupt() == 0


def test_nodes_started_in_turn_do_not_all_take_one_port_and_the_dead_ones_are_removed(ros):
    ports = []
    for _ in range(4):
        overlay = ros.start("overlay")
        ports.append(port_of(overlay))
        overlay.process.kill()
        overlay.wait()
    assert len(set(ports)) > 1

    time.sleep(2 * LOCKED_WITHIN_S)
    own = port_of(ros.start("overlay"))
    assert not any(port.exists() for port in ports if port != own)


def test_a_node_that_hangs_is_ended(ros):
    stuck_on_a_frame = """
import time
from offroad_perception.ros import main, overlay
overlay.to_picture = lambda image: time.sleep(600)
main.main("overlay")
"""
    overlay = ros.program(sys.executable, "-c", stuck_on_a_frame)
    ros.repeat(Image, "camera/image_raw", Image)
    assert overlay.wait() == 1 and "Timeout" in overlay.output
