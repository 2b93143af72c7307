"""Between the core's arrays and dataclasses and ROS messages."""

from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError
from offroad_perception.sources.encodings import samples
from offroad_perception.terrain.calibration import Calibration


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def fill(data: Any, content: Array | bytes) -> None:
    """Fill a message's empty byte array. Assigning to it would copy byte by byte."""
    data.frombytes(
        content if isinstance(content, bytes) else np.ascontiguousarray(content).data.cast("B")
    )


def image_message(pixels: Array, header: Any) -> Image:
    """A picture as bgr8, or one byte a pixel as mono8."""
    height, width = pixels.shape[:2]
    encoding = "bgr8" if pixels.ndim == 3 else "mono8"
    message = Image(
        header=header, height=height, width=width, encoding=encoding, step=pixels.size // height
    )
    fill(message.data, pixels)
    return message


def to_bytes_image(message: Image) -> Array:
    """A mask or a confidence image."""
    if message.encoding not in ("mono8", "8UC1"):
        raise InputError(f"a mask or confidence image must be mono8, not '{message.encoding}'")
    return samples(message, "u1")[..., 0]


def camera_info_message(
    calibration: Calibration | None, size: tuple[int, int], header: Any
) -> CameraInfo:
    """With no calibration the matrices are zero, which is how ROS says so."""
    message = CameraInfo(header=header, width=size[0], height=size[1])
    if calibration:
        message.distortion_model, message.d = calibration.model, list(calibration.distortion)
        message.k, message.r = calibration.matrix.ravel(), np.eye(3).ravel()
        message.p = calibration.projection.ravel()
    return message
