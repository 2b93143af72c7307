"""Each verb through the real command, on a small input and on ten times as much."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.footage import SIZES, clip
from benchmarks.timing import data, print_table

FRAMES, IMAGES = 90, 30


def timed(*words: object) -> list[object]:
    """Seconds, start-up included, and the most megabytes resident."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "offroad_perception", *map(str, words)]
    with tempfile.TemporaryFile() as log:
        process, most = psutil.Popen(command, stdout=log, stderr=log), 0
        while process.poll() is None:
            most = max(most, process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read().decode())
    return [time.perf_counter() - started, round(most / 1e6)]


def commands(folder: Path, times: int) -> dict[str, list[object]]:
    video, output = clip(folder, frames=times * FRAMES), folder / str(times)
    labelled, photos = output / "labelled", output / "photos"
    photos.mkdir(parents=True)
    for pair in sorted(data("ycor", "train").iterdir())[: times * IMAGES]:
        shutil.copytree(pair, labelled / "train" / pair.name)
        shutil.copy(pair / "rgb.jpg", photos / f"{pair.name}.jpg")
    one_codec = ["--codecs", "h264", "--bitrates", "500k,1M"]
    return {
        "process": [video, "-o", output / "video.mp4"],
        "segment": [video, "-o", output / "masks"],
        "compare": [video, "-o", output / "tables", "--frames", times * 9, *one_codec],
        "dataset": [labelled],
        "evaluate": [labelled],
        "train": [labelled, "-o", output / "trained", "--epochs", 1],
        "distill": [photos, "-o", output / "adapted", "--epochs", 1],
    }


def by_size(folder: Path) -> None:
    rows = []
    for size, (width, height) in SIZES.items():
        video, output = clip(folder, size, frames=2 * FRAMES), folder / size
        process = timed("process", video, "-o", f"{output}.mp4", "--bitrate", "4M")
        rows.append([size, width * height / 1e6, *process, *timed("segment", video, "-o", output)])
    print(f"{2 * FRAMES} frames")
    print_table(["", "Megapixels", "process, s", "MB", "segment, s", "MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verbs", nargs="*", help="Default: all.")
    parser.add_argument("--sizes", action="store_true", help="From 480p to 4K instead.")
    arguments = parser.parse_args()
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="85")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.sizes:
            return by_size(folder)
        small, large = commands(folder, 1), commands(folder, 10)
        runs = {verb: [small[verb], large[verb]] for verb in small}
        runs |= {"export": [["", "-o", folder / "exported"]], "--help": [[]]}
        runs["doctor"] = [["--source", clip(folder, frames=FRAMES)]]
        rows = [
            [verb, *(figure for words in runs[verb] for figure in timed(verb, *words))]
            for verb in arguments.verbs or runs
        ]
    print(f"Small is {FRAMES} frames of 720p (9 for compare), or {IMAGES} images")
    print_table(["Verb", "Small, s", "MB", "Ten times, s", "MB"], rows)


if __name__ == "__main__":
    main()
