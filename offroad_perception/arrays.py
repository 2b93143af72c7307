"""Names for the arrays that pass between stages, and the limit on their size."""

from typing import Any

from numpy.typing import NDArray

from offroad_perception.errors import InputError

Array = NDArray[Any]
Picture = Array  # uint8, height x width x 3, blue first as in OpenCV
Mask = Array  # uint8, height x width, a class id in each pixel

MAX_SIDE = 8192


def check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"a {width}x{height} frame: each side must be 1 to {MAX_SIDE} pixels")
