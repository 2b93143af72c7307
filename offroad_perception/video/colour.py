"""Between pictures and the codecs' planar YUV."""

from typing import Any

import av
import cv2
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from offroad_perception.arrays import Picture

# FFmpeg's numbers for what OpenCV's conversion gives: the BT.601 matrix, in limited range.
BT601, LIMITED_RANGE = 6, 1
HDR = ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084  # HLG and PQ, in which phones film


def padded(size: tuple[int, int]) -> tuple[int, int]:
    """4:2:0 needs even sides."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def pack(picture: Picture) -> av.VideoFrame:
    """An odd side gets its last row or column twice."""
    height, width = picture.shape[:2]
    if height % 2 or width % 2:
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    planes: Any = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
    return av.VideoFrame.from_numpy_buffer(planes, "yuv420p")


def unpack(frame: av.VideoFrame) -> Picture:
    """The reverse of `pack`. FFmpeg's quick conversion rounds down, which would darken it."""
    return cv2.cvtColor(frame.to_ndarray(format="yuv420p"), cv2.COLOR_YUV2BGR_I420)


class Unpacker:
    """For other people's video: honours each frame's own matrix, range and depth.

    Keep one for a whole source: the first HDR frame takes a second or two, to build a table.
    """

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        wide = frame.color_trc in HDR
        return self._reformatter.reformat(
            frame,
            format="bgr24",
            dst_color_trc=ColorTrc.BT709 if wide else None,
            dst_color_primaries=ColorPrimaries.BT709 if wide else None,
            threads=0 if wide else 1,
        ).to_ndarray()
