"""ROS image encodings into pictures. docs/architecture.md says why cv_bridge does not do this."""

from typing import Any

import cv2
import numpy as np

from offroad_perception.arrays import Array, Picture, check_size
from offroad_perception.errors import InputError, unknown
from offroad_perception.sources.images import decode_image

# ROS names a Bayer pattern by its first two rows, OpenCV by the second row's second and third.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_COLOUR = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
# encoding: bytes a sample, samples a pixel, and the conversion to BGR
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *rest) for name, rest in _COLOUR.items() for size in (1, 2)},
    **{
        f"{8 * size}uc{_COLOUR[name][0]}": (size, *_COLOUR[name])
        for name in ("mono", "bgr", "bgra")
        for size in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
}


def samples(image: Any, dtype: str, channels: int = 1, rows: int | None = None) -> Array:
    """A view (rows, width, channels) of an Image's data. `dtype` has no byte order, as in "u2"."""
    check_size(image.width, image.height)
    kind = np.dtype((">" if image.is_bigendian else "<") + dtype)
    rows, row_bytes = rows or image.height, image.width * channels * kind.itemsize
    about = f"a {image.width}x{image.height} {image.encoding} frame"
    if image.step < row_bytes:
        raise InputError(f"{about} has a step of {image.step} bytes, but needs {row_bytes}")
    if len(image.data) < (needed := (rows - 1) * image.step + row_bytes):
        raise InputError(f"{about} has {len(image.data)} bytes of data, but needs {needed}")
    strides = image.step, channels * kind.itemsize, kind.itemsize
    return np.ndarray((rows, image.width, channels), kind, image.data, strides=strides)


def to_picture(message: Any) -> Picture:
    """An Image or a CompressedImage, whatever its encoding."""
    if hasattr(message, "format"):
        return _decompress(message)
    encoding = message.encoding.lower()
    if encoding not in ENCODINGS:
        raise unknown("image encoding", message.encoding, ENCODINGS)
    size, channels, code = ENCODINGS[encoding]
    rows = message.height * 3 // 2 if encoding.startswith("nv") else None
    pixels = samples(message, f"u{size}", channels, rows)
    return _convert(pixels if size == 1 else (pixels >> 8).astype(np.uint8), code, encoding)


def _decompress(message: Any) -> Picture:
    picture = decode_image(np.frombuffer(message.data, np.uint8), f"a '{message.format}' frame")
    encoding = message.format.partition(";")[0].strip().lower()
    # A mosaic is stored as grey. Some publishers keep the name after turning it into colour.
    if encoding.startswith("bayer") and encoding in ENCODINGS and _is_grey(picture):
        return _convert(picture[..., 0], ENCODINGS[encoding][2], encoding)
    return picture


def _is_grey(picture: Picture) -> bool:
    sample = picture[::7, ::7]
    return bool((sample == sample[..., :1]).all())


def _convert(pixels: Array, code: int | None, encoding: str) -> Picture:
    try:
        return pixels if code is None else cv2.cvtColor(pixels, code)
    except cv2.error:
        raise InputError(f"a {encoding} frame must have an even width and height") from None
