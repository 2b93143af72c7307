"""From what `source:=` was given to a source."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from offroad_perception.errors import InputError
from offroad_perception.sources.bag import Bag, is_bag
from offroad_perception.sources.bag_files import is_storage
from offroad_perception.sources.device import Device
from offroad_perception.sources.images import Images, is_heic, is_image
from offroad_perception.sources.settings import (
    FIRST_CAMERA,
    SIMULATED,
    CameraSettings,
    RecordingSettings,
    is_stream,
)
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.sources.source import Frame, Source
from offroad_perception.sources.video import VIDEO_SUFFIXES, Stream, VideoFile
from offroad_perception.terrain.calibration import Calibration, to_calibration
from offroad_perception.terrain.calibration_file import read_calibration

log = logging.getLogger(__name__)


class Simulation(Source):
    def __init__(self, settings: CameraSettings) -> None:
        self.drive = SimulatedDrive(settings.seed, settings.image_width, settings.image_height)
        self.frame_rate = settings.frame_rate

    def frames(self) -> Iterator[Frame]:
        for count in itertools.count():
            yield Frame(self.drive.picture(count / self.frame_rate), count / self.frame_rate)


def open_source(settings: CameraSettings) -> Source:
    name = settings.source
    if name == SIMULATED:
        return Simulation(settings)
    if name == FIRST_CAMERA:
        return Device(None, settings)
    if name.isdecimal():
        return Device(Path(f"/dev/video{name}"), settings)
    if name.startswith("/dev/") and not name.startswith("/dev/shm/"):
        return Device(Path(name), settings)
    if is_stream(name):
        return Stream(name, settings.frame_rate)
    if not name:
        raise InputError("source is empty")
    return open_recording(Path(name.removeprefix("file://")).expanduser(), settings)


def calibration_of(source: Source | None, settings: CameraSettings) -> Calibration | None:
    given = (
        read_calibration(Path(settings.calibration).expanduser()) if settings.calibration else None
    )
    if isinstance(source, Simulation):  # a real camera's file says nothing of its lens
        return source.drive.calibration
    if given:
        return given
    info = source.camera_info() if isinstance(source, Bag) else None
    if not (info and info.k[0]):
        return None
    rectified = to_calibration(info, rectified=True) if info.p[0] else None
    return replace(to_calibration(info, rectified=False), rectified=rectified)


def is_footage(path: Path) -> bool:
    return is_image(path) or is_storage(path) or path.suffix.lower() in VIDEO_SUFFIXES


def warn_of_unread(files: Iterable[Path]) -> None:
    """Of those among `files` that a user might expect to be read."""
    if unread := [each for each in files if is_footage(each) or is_heic(each)]:
        log.warning("passing over %s" + " and others" * (len(unread) > 1), unread[0])


def open_recording(path: Path, settings: RecordingSettings | None = None) -> Source:
    """A source that ends."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    settings = settings or RecordingSettings()
    if is_bag(path):
        return Bag(path, settings.bag_topic)
    if is_heic(path):
        raise InputError(f"{path}: HEIC cannot be read, so export it as JPEG")
    if path.is_dir() or is_image(path):
        images = Images(path, settings.frame_rate)
        warn_of_unread(images.others)
        return images
    return VideoFile(path)
