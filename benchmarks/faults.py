"""How soon a fault shows and how soon it is mended, under `run demo` with a 720p30 driver."""

import argparse
import contextlib
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import psutil
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from benchmarks.footage import NOMINAL_MOUNT, SIZES, calibration, clip
from benchmarks.pipeline import Listener, listening, warm_up
from benchmarks.timing import print_table
from offroad_perception.errors import InputError
from offroad_perception.ros.messages import camera_info_message, image_message, seconds
from offroad_perception.sources.opening import open_recording
from offroad_perception.terrain.calibration_file import read_calibration
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame
from offroad_perception.video.link.marking import is_marked

BACK_WHEN = {
    "segmentation": "segmentation/mask",
    "costmap": "terrain/costmap",
    **dict.fromkeys(("overlay", "transport", "receiver"), "live"),
}


class Rig:
    """A camera driver that can fail, and the operator's view of it."""

    def __init__(self, listener: Listener, folder: Path) -> None:
        self._listener, node = listener, listener.node
        self._frames = cycle(islice(open_recording(clip(folder)).frames(), 30))
        self._lens, self._picture = read_calibration(calibration(folder)), None
        self._fault, self._last_new_s = "", 0.0
        self._images = node.create_publisher(Image, "driver/image", 1)
        self._infos = node.create_publisher(CameraInfo, "driver/camera_info", 1)
        node.create_timer(1 / 30, self._capture)
        node.create_subscription(Image, "operator/image", self._see, 5)

    def fail(self, fault: str) -> tuple[float, float]:
        """From the last new frame to the stale mark, and from the camera's return to video."""
        self._fault, marks = fault, self._listener.arrivals["marked"]
        marks.clear()
        marked_s = self._until(lambda: marks) - self._last_new_s
        self._listener.listen(2)
        self._fault = ""
        return marked_s, self._newer_on("live")

    def kill(self, node: psutil.Process, topic: str) -> float:
        node.kill()
        return self._newer_on(topic)

    def join(self) -> float:
        """From subscribing to `video/encoded` to a decoded picture."""
        node, decoder, pictures, start_s = self._listener.node, Decoder(), [], time.time()

        def decode(message: CompressedImage) -> None:
            with contextlib.suppress(InputError):
                frame = EncodedFrame(bytes(message.data), message.format, False, SIZES["720p"])
                pictures.append(decoder.decode(frame))

        subscription = node.create_subscription(CompressedImage, "video/encoded", decode, 10)
        waited_s = self._until(lambda: pictures) - start_s
        node.destroy_subscription(subscription)
        return waited_s

    def _newer_on(self, topic: str) -> float:
        start_s = time.time()
        arrivals = self._listener.arrivals[topic]
        return self._until(lambda: max(arrivals, default=0) > start_s) - start_s

    def _until(self, condition: Callable[[], object]) -> float:
        deadline = time.time() + 60
        while not condition():
            if time.time() > deadline:
                raise SystemExit("it did not recover within a minute")
            self._listener.listen(0.002)
        return time.time()

    def _capture(self) -> None:
        header = Header(stamp=self._listener.node.get_clock().now().to_msg(), frame_id="camera")
        if not self._fault:
            self._picture, self._last_new_s = next(self._frames).picture, seconds(header.stamp)
        if self._fault != "is unplugged":
            self._images.publish(image_message(self._picture, header))
            self._infos.publish(camera_info_message(self._lens, SIZES["720p"], header))

    def _see(self, image: Image) -> None:
        self._listener.note("marked" if is_marked(image) else "live", image)


@contextlib.contextmanager
def demo() -> Iterator[psutil.Popen]:
    arguments = {"image_topic": "/driver/image", "console_port": 0, **NOMINAL_MOUNT}
    words = [sys.executable, "-m", "offroad_perception", "run", "demo"]
    words += [f"{name}:={value}" for name, value in arguments.items()]
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        try:
            yield run
        finally:
            run.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, chance, found = parser.parse_args().rounds, random.Random(0), defaultdict(list)
    with listening() as (listener, folder), demo() as run:
        rig = Rig(listener, folder)
        warm_up(listener)

        def note(row: str, waited_s: float) -> None:
            found[row].append(waited_s)
            listener.listen(2 + chance.random())

        for _ in range(rounds):
            for fault in ("is unplugged", "repeats a frame"):
                marked_s, live_s = rig.fail(fault)
                found[f"The camera {fault}: marked stale"].append(marked_s)
                note(f"The camera {fault}: live again", live_s)
            note("A viewer joins video/encoded: first picture", rig.join())
            for name, topic in BACK_WHEN.items():
                [node] = (each for each in run.children() if name in each.cmdline())
                note(f"{name} is killed: {topic} again", rig.kill(node, topic))
    rows = [[row, statistics.median(times), max(times)] for row, times in found.items()]
    print_table(["Seconds", "Median", "Longest"], rows)


if __name__ == "__main__":
    main()
