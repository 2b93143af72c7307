"""All six nodes as processes on real footage, measured at the topics, beside the plain build."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image

from benchmarks.footage import NOMINAL_MOUNT, SIZES, calibration, clip
from benchmarks.timing import print_table
from offroad_perception.launching.plan import ROBOT, make_plan
from offroad_perception.ros.messages import seconds
from offroad_perception.ros.tuning import dds_profile, tune_process

TOPICS = {
    "camera/camera_info": CameraInfo,  # one for each frame, and far cheaper to count
    "segmentation/mask": Image,
    "terrain/costmap": OccupancyGrid,
    "operator/image": Image,
}
UNPACED = 1000  # frames a second, which no camera node can decode
CASES = {  # size, frame rate, and whether it is the plain build
    **{size: (size, 30, False) for size in SIZES},
    "720p, plain": ("720p", 30, True),
    "unpaced": ("720p", UNPACED, False),
    "unpaced, plain": ("720p", UNPACED, True),
}
SETTLE_S = 4


class Listener:
    def __init__(self) -> None:
        with dds_profile("camera"):  # with room to publish frames
            self.node = node = rclpy.create_node("benchmark")
        self.arrivals: dict[str, dict[float, float]] = defaultdict(dict)  # by topic, then stamp
        self.overlay: list[dict[str, str]] = []
        for topic, kind in TOPICS.items():
            node.create_subscription(kind, topic, partial(self.note, topic), 5)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._note_overlay, 20)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def forget(self) -> None:
        self.arrivals.clear()
        self.overlay.clear()

    def listen(self, duration_s: float) -> None:
        end = time.monotonic() + duration_s
        while time.monotonic() < end:
            self._executor.spin_once(min(duration_s, 0.05))

    def note(self, topic: str, message: Any) -> None:
        self.arrivals[topic].setdefault(seconds(message.header.stamp), time.time())

    def _note_overlay(self, report: DiagnosticArray) -> None:
        if report.status[0].name == "overlay":
            self.overlay.append({each.key: each.value for each in report.status[0].values})


@contextlib.contextmanager
def running(arguments: dict[str, object], plain: bool) -> Iterator[dict[str, psutil.Popen]]:
    """The nodes of `run demo`, by name."""
    module = "benchmarks.plain" if plain else "offroad_perception.ros.main"
    plan = make_plan("demo", {name: str(value) for name, value in arguments.items()})
    nodes = {}
    try:
        for node in plan.nodes:
            words = [sys.executable, "-m", module, node.name, "--ros-args"]
            for name, value in node.parameters.items():
                words += ["-p", f"{name}:={json.dumps(value)}"]
            nodes[node.name] = psutil.Popen(
                words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        yield nodes
    finally:
        for process in nodes.values():
            process.send_signal(signal.SIGINT)
        for process in psutil.wait_procs(nodes.values(), 15)[1]:
            process.kill()


def on_footage(folder: Path, size: str = "720p", rate: int = 30) -> dict[str, object]:
    footage = {"source": clip(folder, size, rate, 184), "calibration": calibration(folder, size)}
    return {**footage, **NOMINAL_MOUNT, "console_port": 0}


def warm_up(listener: Listener) -> float:
    """Returns the seconds to the first picture."""
    launched = time.time()
    while max(listener.arrivals["operator/image"], default=0) < launched:  # by its stamp
        listener.listen(0.05)
        if time.time() > launched + 90:
            raise SystemExit("no picture came: try the same arguments with `run demo`")
    first_s = time.time() - launched
    listener.listen(SETTLE_S)
    return first_s


def measure(
    listener: Listener, nodes: dict[str, psutil.Popen], duration_s: float
) -> dict[str, float]:
    for node in nodes.values():
        node.cpu_percent()
    listener.forget()
    start = time.time()
    listener.listen(duration_s + 1)  # the last frames are still on their way
    cores = {name: node.cpu_percent() / 100 for name, node in nodes.items()}
    frames, masks, grids, shown = (
        [
            arrival - stamp
            for stamp, arrival in listener.arrivals[topic].items()
            if 0 <= stamp - start < duration_s
        ]
        for topic in TOPICS
    )
    passed, composed = (
        sum(float(report.get(f"{name} a second", 0)) for report in listener.overlay)
        for name in ("frames passed through", "frames")
    )
    median_s, worst_s = np.percentile(shown or [np.nan], (50, 99))
    return {
        "Frames a second from the camera": len(frames) / duration_s,
        "Frames a second at operator/image": len(shown) / duration_s,
        "Masks a second": len(masks) / duration_s,
        "Grids a second": len(grids) / duration_s,
        "Frames composed, %": 100 - 100 * passed / composed if composed else np.nan,
        "Latency, median, ms": 1000 * median_s,
        "Latency, 99th percentile, ms": 1000 * worst_s,
        "Memory, MB": sum(node.memory_full_info().pss for node in nodes.values()) / 1e6,
        "Cores, the robot's five nodes": sum(cores[name] for name in ROBOT),
        **{f"Cores, {name}": used for name, used in cores.items()},
    }


@contextlib.contextmanager
def listening() -> Iterator[tuple[Listener, Path]]:
    """On this machine alone, with a folder for the footage."""
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="84")
    tune_process()
    rclpy.init()
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Listener(), Path(folder)
    finally:
        rclpy.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", help="Further name:=value, as for `run demo`.")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seconds", type=float, default=30)
    options, columns = parser.parse_args(), []
    further = dict(each.split(":=", 1) for each in options.arguments)
    with listening() as (listener, folder):
        for size, rate, plain in map(CASES.get, options.cases):
            with running(on_footage(folder, size, rate) | further, plain) as nodes:
                first = {"First picture, s": warm_up(listener)}
                columns.append(measure(listener, nodes, options.seconds) | first)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["", *options.cases], rows)


if __name__ == "__main__":
    main()
