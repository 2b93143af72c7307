"""All six nodes as processes on real 720p30 footage, measured from outside at the topics."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image

from benchmarks.timing import data, print_table
from offroad_perception.ros.messages import seconds
from offroad_perception.ros.tuning import dds_profile, tune_process
from offroad_perception.terrain.calibration import Calibration, calibration_entries

TOPICS = {
    "camera/camera_info": CameraInfo,  # one for each frame, and far cheaper to count
    "segmentation/mask": Image,
    "terrain/costmap": OccupancyGrid,
    "operator/image": Image,
}
NOMINAL_LENS = Calibration.pinhole(1280, 720, 80)
NOMINAL_MOUNT = ["mount_height_m:=1.5", "mount_pitch_deg:=10"]
SETTLE_S = 4


class Listener:
    def __init__(self) -> None:
        with dds_profile("benchmark"):
            node = rclpy.create_node("benchmark")
        self.arrivals: dict[str, dict[float, float]] = defaultdict(dict)  # by topic, then stamp
        self.overlay: list[dict[str, str]] = []
        for topic, kind in TOPICS.items():
            node.create_subscription(kind, topic, partial(self._note, topic), 5)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._note_overlay, 20)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def listen(self, duration_s: float) -> None:
        end = time.monotonic() + duration_s
        while time.monotonic() < end:
            self._executor.spin_once(0.05)

    def _note(self, topic: str, message: Any) -> None:
        self.arrivals[topic].setdefault(seconds(message.header.stamp), time.time())

    def _note_overlay(self, report: DiagnosticArray) -> None:
        if report.status[0].name == "overlay":
            self.overlay.append({each.key: each.value for each in report.status[0].values})


def measure(arguments: list[str], duration_s: float) -> None:
    listener, launched = Listener(), time.time()
    run = psutil.Popen(
        [sys.executable, "-m", "offroad_perception", "run", "demo", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not listener.arrivals["operator/image"]:
            listener.listen(0.05)
            if run.poll() is not None or time.time() > launched + 60:
                raise SystemExit("no picture came: try the same arguments with `run demo`")
        first_s = min(listener.arrivals["operator/image"].values()) - launched
        listener.listen(SETTLE_S)
        nodes = {child.cmdline()[3]: child for child in run.children()}
        for node in nodes.values():
            node.cpu_percent()
        listener.overlay.clear()
        start = time.time()
        listener.listen(duration_s + 0.5)  # the last frames are still on their way
        cores = {name: node.cpu_percent() / 100 for name, node in nodes.items()}
        memory = [node.memory_full_info() for node in nodes.values()]
    finally:
        run.send_signal(signal.SIGINT)
        run.wait()

    frames, masks, grids, shown = (
        np.array(
            [
                arrival - stamp
                for stamp, arrival in listener.arrivals[topic].items()
                if 0 <= stamp - start < duration_s
            ]
        )
        for topic in TOPICS
    )
    passed, composed = (
        sum(float(report[f"{name} a second"]) for report in listener.overlay)
        for name in ("frames passed through", "frames")
    )
    rows = [
        ("frames a second at operator/image", len(shown) / duration_s),
        ("frames dropped, %", 100 - 100 * len(shown) / len(frames)),
        ("masks a second", len(masks) / duration_s),
        ("grids a second", len(grids) / duration_s),
        ("frames composed, %", 100 - 100 * passed / composed),
        ("latency, median, ms", 1000 * float(np.median(shown))),
        ("latency, 99th percentile, ms", 1000 * float(np.percentile(shown, 99))),
        ("first picture, s", first_s),
        ("memory, shared pages counted once, MB", sum(each.pss for each in memory) / 1e6),
        ("memory, resident sizes added up, MB", sum(each.rss for each in memory) / 1e6),
        *((f"cores used by {name}", used) for name, used in cores.items()),
    ]
    print_table(["", "measured"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "arguments", nargs="*", help="Further name:=value arguments for `run demo`."
    )
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="84")
    tune_process()
    rclpy.init()
    with tempfile.TemporaryDirectory() as folder:
        calibration = Path(folder, "nominal.yaml")
        calibration.write_text(yaml.safe_dump(calibration_entries(NOMINAL_LENS)))
        footage = [
            f"source:={data('video', 'rocky_trail_720p30.mp4')}",
            f"calibration:={calibration}",
        ]
        measure([*footage, *NOMINAL_MOUNT, "console_port:=0", *options.arguments], options.seconds)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
