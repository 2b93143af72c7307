"""From what `source:=` was given to a source."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from offroad_perception.errors import InputError
from offroad_perception.sources.bag import Bag, is_bag
from offroad_perception.sources.device import Device
from offroad_perception.sources.images import NO_HEIC, Images, is_heic, is_image
from offroad_perception.sources.settings import (
    FIRST_CAMERA,
    SIMULATED,
    CameraSettings,
    RecordingSettings,
    is_stream,
)
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.sources.source import Frame, Source
from offroad_perception.sources.video import Stream, VideoFile
from offroad_perception.terrain.calibration import Calibration, read_calibration, to_calibration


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
    return to_calibration(info, rectified=False) if info and info.k[0] else None


def open_recording(path: Path, settings: RecordingSettings | None = None) -> Source:
    """A source that ends."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    settings = settings or RecordingSettings()
    if is_bag(path):
        return Bag(path, settings.bag_topic)
    if is_heic(path):
        raise InputError(f"{path}: {NO_HEIC}")
    if path.is_dir() or is_image(path):
        return Images(path, settings.frame_rate)
    return VideoFile(path)
