"""Bits saved at equal quality on route and hazard pixels, scored against the camera."""

import argparse
import itertools
import statistics
from collections.abc import Callable
from fractions import Fraction

import av
import cv2
import numpy as np

from benchmarks.timing import data, median_ms, print_table
from offroad_perception.arrays import Array, Picture
from offroad_perception.comparison.clip import Clip
from offroad_perception.comparison.trial import Encode, live_encoder, psnrs, transmit
from offroad_perception.overlay.composer import Composer
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import PacedSettings
from offroad_perception.sources.opening import open_recording
from offroad_perception.video.codecs import BUFFER_S
from offroad_perception.video.colour import pack
from offroad_perception.video.encoder import EncodedFrame, Encoder
from offroad_perception.video.quality import luma, rate_ratio, ssim_map
from offroad_perception.video.settings import VideoSettings

TUNED_ON = ("forest_road_10hz", "atv_chase_a")
CLIPS = (*TUNED_ON, "atv_chase_b", "rocky_trail_720p30")
BITRATES = (250_000, 500_000, 1_000_000, 2_000_000)
FRAMES = 90


def stock(clip: Clip, bitrate: int) -> Encode:
    """x264 veryfast, zerolatency, untouched but for a rate limit, with a buffer at least ours."""
    context = av.CodecContext.create("libx264", "w")
    context.width, context.height, context.pix_fmt = *clip.size, "yuv420p"
    context.framerate = Fraction(clip.frame_rate).limit_denominator(1001)
    context.time_base, context.bit_rate, context.thread_count = 1 / context.framerate, bitrate, 1
    buffer = round(bitrate * max(BUFFER_S, 3 / clip.frame_rate))
    context.options = {
        "preset": "veryfast",
        "tune": "zerolatency",
        "maxrate": str(bitrate),
        "bufsize": str(buffer),
    }
    numbers = itertools.count()

    def encode(picture: Picture, time_s: float) -> EncodedFrame:
        frame = pack(picture)
        frame.pts = next(numbers)
        [packet] = context.encode(frame)
        return EncodedFrame(bytes(packet), "h264", packet.is_keyframe, clip.size)

    return encode


def ours(codec: str) -> Callable[[Clip, int], Encode]:
    return lambda clip, bitrate: live_encoder(clip, codec, bitrate)


def curves(
    clip: Clip,
    style: str,
    encoder: Callable[[Clip, int], Encode],
    bitrates: tuple[int, ...] = BITRATES,
) -> dict[str, list[tuple[float, float]]]:
    found: dict[str, list[tuple[float, float]]] = {"PSNR": [], "SSIM": []}
    for bitrate in bitrates:
        decoded, achieved = transmit(clip, style, encoder(clip, bitrate))
        found["PSNR"].append(
            (achieved, psnrs(decoded, clip.styles["camera"], clip.region)["region"])
        )
        found["SSIM"].append((achieved, region_ssim_db(decoded, clip)))
    return found


def region_ssim_db(decoded: Array, clip: Clip) -> float:
    frames = zip(decoded[::10], clip.styles["camera"][::10], clip.region[::10], strict=True)
    similarities = [
        ssim_map(luma(picture), luma(camera))[region > 0] for picture, camera, region in frames
    ]
    return float(-10 * np.log10(1 - np.concatenate(similarities).mean()))


def open_clip(name: str, segmenter: Segmenter, overlay: OverlaySettings) -> Clip:
    return Clip(
        open_recording(data("video", f"{name}.mp4")),
        FRAMES,
        segmenter,
        overlay,
        PacedSettings().mask_rate,
    )


def savings(segmenter: Segmenter, codecs: list[str]) -> None:
    results: dict[str, list[float]] = {}
    for name in CLIPS:
        clip = open_clip(name, segmenter, OverlaySettings())
        soft = curves(clip, "soft", ours("h264"))
        plain = curves(clip, "camera", stock)
        pairs = {
            "plain, stock x264": (plain, soft),
            "flat, stock x264": (curves(clip, "flat", stock), soft),
            "plain, our x264 settings": (curves(clip, "camera", ours("h264")), soft),
            "flat, our x264 settings": (curves(clip, "flat", ours("h264")), soft),
            **{
                f"plain, stock x264; soft in {codec}": (plain, curves(clip, "soft", ours(codec)))
                for codec in codecs
            },
        }
        for label, (baseline, candidate) in pairs.items():
            for measure in ("PSNR", "SSIM"):
                results.setdefault(f"{label} | {measure}", []).append(
                    rate_ratio(baseline[measure], candidate[measure])
                )
        kept = (clip.styles["flat"][5::10] == clip.styles["camera"][5::10]).all(3)
        results.setdefault("share of the frame scored | ", []).append(
            float((clip.region > 0).mean())
        )
        results.setdefault("share kept sharp | ", []).append(float(kept.mean()))
    rows = [
        [label, *values, statistics.geometric_mean(values)] for label, values in results.items()
    ]
    print_table(["Times fewer bits than", "At equal", *CLIPS, "Geometric mean"], rows)


def rates(segmenter: Segmenter, codecs: list[str]) -> None:
    """The second, after the first, that strays furthest from the rate given."""
    rows = []
    for name in CLIPS:
        clip = open_clip(name, segmenter, OverlaySettings())
        for codec in ("h264", *codecs):
            rows.append([name, codec, *(worst_second(clip, codec, rate) for rate in BITRATES)])
    print_table(
        ["Percent over the rate", "Codec", *(f"{rate // 1000}k" for rate in BITRATES)], rows
    )


def worst_second(clip: Clip, codec: str, bitrate: int) -> float:
    encoded = map(live_encoder(clip, codec, bitrate), clip.styles["soft"], clip.times_s)
    second = round(clip.frame_rate)
    bits = [8 * len(frame.data) for frame in encoded][second:]
    windows = np.convolve(bits, np.ones(second), "valid") * clip.frame_rate / second
    return float(max(100 * windows / bitrate - 100, key=abs))


def speeds(segmenter: Segmenter, codecs: list[str]) -> None:
    rows = [speeds_at(size, segmenter, ["h264", *codecs]) for size in ((1280, 720), (1920, 1080))]
    print_table(["ms a frame", "composing", "h264", *codecs], rows)


def speeds_at(size: tuple[int, int], segmenter: Segmenter, codecs: list[str]) -> list[object]:
    frames = itertools.islice(open_recording(data("video", "rocky_trail_720p30.mp4")).frames(), 60)
    pictures = [cv2.resize(frame.picture, size) for frame in frames]
    masks = [segmenter(picture) for picture in pictures[::2]]
    composer, ticks = Composer(segmenter.classes, OverlaySettings()), itertools.count()

    def compose(index: int) -> Picture:
        return composer.compose(pictures[index], next(ticks) / 30, masks[index // 2], 0.05)

    def encoding_ms(codec: str) -> float:
        encoder = Encoder(VideoSettings(codec=codec, encoder="software"))
        return median_ms(lambda picture: encoder.encode(picture, next(ticks) / 30), composed, 54)

    composed = [compose(index) for index in range(60)]
    return ["{}x{}".format(*size), median_ms(compose, range(60), 300), *map(encoding_ms, codecs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = {each.__name__: each for each in (savings, rates, speeds)}
    parser.add_argument("what", choices=measures)
    parser.add_argument("--codecs", nargs="*", default=["h265", "av1"], help="Besides h264.")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    measures[arguments.what](Segmenter(PacedSettings(device="cpu")), arguments.codecs)


if __name__ == "__main__":
    main()
