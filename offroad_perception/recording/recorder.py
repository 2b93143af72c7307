"""Clips are captured into bounded memory while a thread compresses them, however slowly."""

import contextlib
import logging
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from threading import Semaphore
from typing import Any

import numpy as np
import yaml

from offroad_perception.errors import InputError
from offroad_perception.files import atomically
from offroad_perception.recording.settings import RecordSettings
from offroad_perception.sources.source import Frame
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.calibration_file import calibration_entries
from offroad_perception.video.settings import FileVideoSettings
from offroad_perception.video.writer import video_file

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
OVERRUN = 0.02
GAP_PERIODS = 1.5  # a longer wait between two frames means that the camera lost one


@dataclass
class Take:
    """What happened while a clip was captured."""

    wanted: int  # frames
    frame_rate: float
    stamps_s: list[float] = field(default_factory=list)  # of the frames that were kept
    source_times_s: list[float] = field(default_factory=list)  # of all, by the source's clock
    length_s: float = 0.0

    @property
    def faults(self) -> list[str]:
        periods = np.diff(self.source_times_s) * self.frame_rate
        lost = int((np.round(periods[periods > GAP_PERIODS]) - 1).sum())
        unbuffered = len(self.source_times_s) - len(self.stamps_s)
        overrun = self.length_s * self.frame_rate / len(self.source_times_s) - 1
        faults = {
            f"overran its length by {overrun:.1%}": overrun > OVERRUN,
            f"the source dropped {lost} frames": lost,
            f"dropped {unbuffered} frames with the buffer full": unbuffered,
            "cut short": len(self.source_times_s) < self.wanted,
        }
        return [fault for fault, happened in faults.items() if happened]


def record_clip(
    frames: Iterator[Frame],
    frame_rate: float,
    folder: Path,
    settings: RecordSettings,
    calibration: Calibration | None,
) -> tuple[Path, Take] | None:
    """The next clip in `folder`, with its YAML file beside it. None if there are no more frames."""
    if (first := next(frames, None)) is None:
        return None
    lens = calibration_entries(calibration.for_frames(*first.size)) if calibration else {}
    take = Take(max(1, round(settings.clip_s * frame_rate)), frame_rate)
    capacity = max(1, settings.buffer_mb * 10**6 // first.picture.nbytes)
    with _next_name(folder) as path:
        _capture(chain([first], frames), path, take, capacity)
    content: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "faults": take.faults,
        "frame_rate": frame_rate,
    }
    with atomically(path.with_suffix(".yaml")) as partial:
        partial.write_text(
            yaml.safe_dump(
                content | lens | {"stamps_s": take.stamps_s},
                sort_keys=False,
                default_flow_style=None,
            )
        )
    return path, take


def _capture(frames: Iterator[Frame], path: Path, take: Take, capacity: int) -> None:
    waiting: SimpleQueue[tuple[Frame, float] | None] = SimpleQueue()
    room = Semaphore(capacity)

    def compress() -> None:
        with video_file(path, FileVideoSettings(codec="ffv1"), take.frame_rate) as write:
            for frame, time_s in iter(waiting.get, None):
                write(frame.picture, time_s)
                room.release()

    with ThreadPoolExecutor(1) as pool:
        compressing = pool.submit(compress)
        # Wall-clock stamps, but paced by a clock that nobody sets during a clip.
        epoch_s, started_s = time.time() - time.monotonic(), None
        try:
            for frame in islice(frames, take.wanted):
                now_s = time.monotonic() - frame.age_s
                started_s = started_s or now_s
                take.source_times_s.append(frame.time_s)
                take.length_s = now_s - started_s + 1 / take.frame_rate
                if room.acquire(blocking=False):
                    take.stamps_s.append(round(epoch_s + now_s, 6))
                    waiting.put((frame, now_s - started_s))
                if compressing.done():  # it has failed, as on a full disk
                    break
        except InputError as error:  # keep what there is
            log.error(error)
        finally:
            waiting.put(None)
        compressing.result()


@contextlib.contextmanager
def _next_name(folder: Path) -> Iterator[Path]:
    """A number after all that are there. A hidden file keeps other recorders off it."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = (re.fullmatch(r"\.?clip-(\d+)\.\w+", path.name) for path in folder.iterdir())
    path = folder / f"clip-{max((int(match[1]) for match in taken if match), default=0) + 1:04}.mkv"
    claim = path.with_name(f".{path.stem}.claim")
    claim.touch(exist_ok=False)
    try:
        yield path
    finally:
        claim.unlink()
