"""At low rates, fewer pixels encoded well beat more pixels encoded badly."""

import av
from av.video.reformatter import VideoReformatter

from offroad_perception.video.colour import padded

# The share of each side to keep, below so many bits for each of the camera's pixels.
SCALES = ((0.007, 0.375), (0.014, 0.5), (0.025, 0.75))
LEAST_SIDE = 128


def size_for(size: tuple[int, int], bitrate: int, frame_rate: float) -> tuple[int, int]:
    """The size at which to encode frames of `size`."""
    bits_a_pixel = bitrate / frame_rate / (size[0] * size[1])
    for below, scale in SCALES:
        if bits_a_pixel < below and min(size) * scale >= LEAST_SIDE:
            return 2 * round(size[0] * scale / 2), 2 * round(size[1] * scale / 2)
    return size


class Scaler:
    """Lanczos keeps detail that bilinear loses, and on planar YUV has half the samples to do."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
        if (frame.width, frame.height) == padded(size):
            return frame
        return self._reformatter.reformat(frame, *padded(size), interpolation="LANCZOS", threads=1)
