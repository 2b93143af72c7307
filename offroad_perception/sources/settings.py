"""Where frames come from."""

from dataclasses import dataclass

from offroad_perception.settings import Settings, setting

SIMULATED = "sim"
FIRST_CAMERA = "auto"
SIMULATED_MOUNT_HEIGHT_M = 1.2
SIMULATED_MOUNT_PITCH_DEG = 8.0


def is_stream(source: str) -> bool:
    return "://" in source and not source.startswith("file://")


def info_topic(image_topic: str) -> str:
    """Where a camera driver publishes the calibration for its images."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"


@dataclass(frozen=True, kw_only=True)
class BagSettings(Settings):
    bag_topic: str = setting("", "Which images to take from a bag that has several topics of them.")


@dataclass(frozen=True, kw_only=True)
class RecordingSettings(BagSettings):
    frame_rate: float = setting(
        30.0, "Frames a second, where the source has no rate of its own.", between=(0.1, 1000)
    )


@dataclass(frozen=True, kw_only=True)
class CameraSettings(RecordingSettings):
    source: str = setting(
        SIMULATED,
        "A device (0, /dev/video0, or auto for the first), video file, image folder, bag, "
        "stream URL, or sim for the simulated drive.",
    )
    calibration: str = setting("", "A camera calibration file. Without one there is no costmap.")
    image_width: int = setting(1280, "Asked of a device or the simulation.", between=(16, 8192))
    image_height: int = setting(720, "Asked of a device or the simulation.", between=(16, 8192))
    loop: bool = setting(True, "Start a file or folder again when it ends.")
    camera_frame: str = setting("camera_optical_frame", "The images' frame_id.")
    seed: int = setting(0, "Which world the simulated drive shows.", between=(0, 2**31))
