"""One style through one encoder, decoded and scored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import av
import cv2
import numpy as np

from offroad_perception.arrays import Array, Picture
from offroad_perception.comparison.clip import Clip, on_disk
from offroad_perception.video.colour import pack
from offroad_perception.video.decoder import Decoder
from offroad_perception.video.encoder import EncodedFrame, Encoder
from offroad_perception.video.quality import luma, psnr, vmaf
from offroad_perception.video.scaling import size_for
from offroad_perception.video.settings import FileVideoSettings

Encode = Callable[[Picture, float], EncodedFrame]

SCORINGS = ("camera", "composite")  # what the decoded picture is held against
AREAS = ("overall", "region", "background")


@dataclass(frozen=True)
class Trial:
    bitrate: float  # achieved
    scores: dict[str, dict[str, float]]  # by scoring, then "vmaf" or the area of a PSNR
    sample: Picture  # the middle frame


def live_encoder(clip: Clip, codec: str, bitrate: int) -> Encode:
    """Our encoder, at the resolution that the link would choose for this rate."""
    settings = FileVideoSettings(codec=codec, bitrate=bitrate, encoder="software")
    size = size_for(clip.size, bitrate, clip.frame_rate)
    return partial(Encoder(settings, clip.frame_rate).encode, size=size)


def transmit(clip: Clip, style: str, encode: Encode) -> tuple[Array, float]:
    """What the driver would see, and the bits a second that it took."""
    decoder, decoded, size = Decoder(), on_disk(clip.styles[style].shape), 0
    for index, (picture, time_s) in enumerate(zip(clip.styles[style], clip.times_s, strict=True)):
        encoded = encode(picture, time_s)
        decoded[index] = decoder.decode(encoded, clip.size)
        size += len(encoded.data)
    return decoded, 8 * size / clip.duration_s


def run_trial(clip: Clip, style: str, encode: Encode, with_vmaf: bool) -> Trial:
    decoded, bitrate = transmit(clip, style, encode)
    scores = {}
    for reference in dict.fromkeys(("camera", style)):
        scores[reference] = psnrs(decoded, clip.styles[reference], clip.region)
        if with_vmaf:
            scores[reference]["vmaf"] = vmaf(
                zip(decoded, clip.styles[reference], strict=True), clip.size
            )
    by_scoring = {"camera": scores["camera"], "composite": scores[style]}
    return Trial(bitrate, by_scoring, decoded[len(decoded) // 2].copy())


def psnrs(decoded: Array, references: Array, regions: Array) -> dict[str, float]:
    """Over the whole clip, so that a few easy frames cannot lift the mean."""
    totals = np.zeros((2, 2))  # overall and region; squared error and pixels
    for picture, reference, region in zip(decoded, references, regions, strict=True):
        planes = luma(picture), luma(reference)
        totals[0] += cv2.norm(*planes, cv2.NORM_L2SQR), region.size
        totals[1] += cv2.norm(*planes, cv2.NORM_L2SQR, region), cv2.countNonZero(region)
    return {
        area: psnr(*total)
        for area, total in zip(AREAS, (*totals, totals[0] - totals[1]), strict=True)
    }


def lossless_bitrate(clip: Clip, style: str) -> float:
    """FFV1 in 4:2:0, as the paper measures it."""
    encoder = av.CodecContext.create("ffv1", "w")
    first = pack(clip.styles[style][0])
    encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, "yuv420p"
    encoder.options = {"level": "3"}
    size = sum(
        packet.size for picture in clip.styles[style] for packet in encoder.encode(pack(picture))
    )
    return 8 * size / clip.duration_s
