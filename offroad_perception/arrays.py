"""Names for the arrays that pass between stages, their size limit, and how they shrink."""

from typing import Any

import cv2
from numpy.typing import NDArray

from offroad_perception.errors import InputError

Array = NDArray[Any]
Picture = Array  # uint8, height x width x 3, blue first as in OpenCV
Mask = Array  # uint8, height x width, a class id in each pixel

MAX_SIDE = 8192


def check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"a {width}x{height} frame: each side must be 1 to {MAX_SIDE} pixels")


def halvings(size: tuple[int, int], target: tuple[int, int]) -> int:
    """How often `size` can be halved without going under `target`."""
    return max(0, min(size[0] // target[0], size[1] // target[1]).bit_length() - 1)


def shrink(image: Array, size: tuple[int, int]) -> Array:
    """Resize to (width, height) with little aliasing, several times as fast as INTER_AREA."""
    for _ in range(halvings((image.shape[1], image.shape[0]), size)):
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size)
