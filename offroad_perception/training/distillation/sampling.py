"""Choosing frames from footage of any length, in one pass and in bounded space."""

from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

import cv2
import numpy as np

from offroad_perception.arrays import Picture, shrink
from offroad_perception.errors import InputError
from offroad_perception.files import visible_files
from offroad_perception.progress import progress
from offroad_perception.segmentation.segmenter import is_blank
from offroad_perception.sources.opening import is_footage, open_recording, warn_of_unread
from offroad_perception.sources.settings import RecordingSettings

THUMBNAIL = (32, 18)
STORED_WIDTH = 896  # enough to zoom in twice at the student's size
VIDEO_STEP_S = 0.2


def footage_files(paths: list[Path]) -> list[Path]:
    """The files named, and the videos, bags and images below the folders named."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        below = visible_files(path)
        warn_of_unread(filterfalse(is_footage, below))
        found = [path] if path.is_file() else list(filter(is_footage, below))
        if not found:
            raise InputError(f"{path} holds no videos, bags or images")
        files += found
    return files


def sample_frames(
    files: list[Path], folder: Path, most: int, min_change: float, seed: int, bag_topic: str = ""
) -> None:
    """Write an even sample of the frames that differ from those already in it, in their order."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(seed)
    thumbnails = np.zeros((most, THUMBNAIL[0] * THUMBNAIL[1]), np.float32)
    kept: list[Path] = []
    candidates = 0
    for picture in progress(_pictures(files, bag_topic), "sampling"):
        thumbnail = cv2.cvtColor(shrink(picture, THUMBNAIL), cv2.COLOR_BGR2GRAY).ravel()
        changes = np.abs(thumbnails[: len(kept)] - thumbnail).mean(1)
        if is_blank(picture) or (changes < min_change).any():
            continue
        candidates += 1
        slot = (
            len(kept) if len(kept) < most else int(rng.integers(candidates))
        )  # reservoir sampling
        if slot < most:
            for replaced in kept[slot : slot + 1]:
                replaced.unlink()
            kept[slot : slot + 1], thumbnails[slot] = [folder / f"{candidates:09}.jpg"], thumbnail
            scale = min(1, STORED_WIDTH / max(picture.shape[:2]))
            stored = shrink(
                picture, (round(picture.shape[1] * scale), round(picture.shape[0] * scale))
            )
            kept[slot].write_bytes(cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, 95])[1])
    if len(kept) < 2:
        raise InputError(f"the footage has {len(kept)} distinct frames, and at least 2 are needed")


def _pictures(files: list[Path], bag_topic: str) -> Iterator[Picture]:
    for file in files:
        next_s = 0.0
        for frame in open_recording(file, RecordingSettings(bag_topic=bag_topic)).frames():
            if frame.time_s >= next_s:
                next_s = frame.time_s + VIDEO_STEP_S
                yield frame.picture
