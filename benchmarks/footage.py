"""The 720p clip at other sizes, rates and lengths, with a nominal calibration."""

from itertools import cycle, islice
from pathlib import Path

import av
import yaml

from benchmarks.timing import data
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.calibration_file import calibration_entries

SIZES = {"480p": (854, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
FIELD_OF_VIEW_DEG = 80
NOMINAL_MOUNT = {"mount_height_m": 1.5, "mount_pitch_deg": 10}


def clip(folder: Path, size: str = "720p", rate: int = 30, frames: int = 93) -> Path:
    """It runs forwards and backwards, so that no cut comes between its laps."""
    path = folder / f"{size}-{rate}-{frames}.mp4"
    if not path.exists():
        with av.open(data("video", "rocky_trail_720p30.mp4")) as source:
            lap = list(source.decode(video=0))
        with av.open(path, "w") as target:
            stream = target.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"})
            stream.width, stream.height = SIZES[size]
            for number, frame in enumerate(islice(cycle(lap + lap[-2:0:-1]), frames)):
                scaled = av.VideoFrame.from_ndarray(
                    frame.reformat(*SIZES[size], "yuv420p").to_ndarray(), "yuv420p"
                )
                scaled.pts = number
                target.mux(stream.encode(scaled))
            target.mux(stream.encode())
    return path


def calibration(folder: Path, size: str = "720p") -> Path:
    path = folder / f"{size}.yaml"
    lens = Calibration.pinhole(*SIZES[size], FIELD_OF_VIEW_DEG)
    path.write_text(yaml.safe_dump(calibration_entries(lens)))
    return path
