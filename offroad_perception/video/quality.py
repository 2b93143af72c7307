"""Picture quality, measured on luma as codec comparisons do."""

import contextlib
import gc
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from offroad_perception.arrays import Array, Picture
from offroad_perception.errors import InputError
from offroad_perception.video.colour import pack, padded

VMAF_EVERY = 5  # frames
Curve = Sequence[tuple[float, float]]  # bits a second, and quality


def luma(picture: Picture) -> Array:
    return pack(picture).to_ndarray()[: picture.shape[0], : picture.shape[1]]


def psnr(squared_error: float, pixels: float) -> float:
    """NaN for no pixels; capped at 100 dB."""
    return (
        float(10 * np.log10(255**2 / max(squared_error / pixels, 255**2 / 1e10)))
        if pixels
        else np.nan
    )


def ssim_map(first: Array, second: Array) -> Array:
    """Wang et al.'s structural similarity at each pixel."""

    def smooth(image: Array) -> Array:
        return cv2.GaussianBlur(image, (11, 11), 1.5)

    x, y = first.astype(np.float32), second.astype(np.float32)
    mean_x, mean_y = smooth(x), smooth(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    covariance, variances = smooth(x * y) - product, smooth(x * x + y * y) - squares
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    return (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))


def vmaf(pairs: Iterable[tuple[Picture, Picture]], size: tuple[int, int]) -> float:
    """The mean over pairs of a decoded picture and its reference."""
    if "libvmaf" not in av.filter.filters_available:
        raise InputError("this PyAV was built without libvmaf: use its wheel, or --vmaf false")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "vmaf.json")
        _run_vmaf(pairs, size, log)
        gc.collect()  # the filter writes its log only when it is freed
        return json.loads(log.read_text())["pooled_metrics"]["vmaf"]["mean"]


def _run_vmaf(pairs: Iterable[tuple[Picture, Picture]], size: tuple[int, int], log: Path) -> None:
    width, height = padded(size)
    graph = av.filter.Graph()
    meter = graph.add("libvmaf", log_path=str(log), log_fmt="json", n_subsample=str(VMAF_EVERY))
    layout = f"video_size={width}x{height}:pix_fmt=yuv420p:time_base=1/30:pixel_aspect=1"
    inputs = [graph.add("buffer", layout) for _ in range(2)]
    for pad, source in enumerate(inputs):
        source.link_to(meter, 0, pad)
    meter.link_to(graph.add("buffersink"))
    graph.configure()
    for index, pair in enumerate(pairs):
        for source, picture in zip(inputs, pair, strict=True):
            frame = pack(picture)
            frame.pts = index
            source.push(frame)
        with contextlib.suppress(av.BlockingIOError):
            graph.pull()
    for source in inputs:
        source.push(None)
    with contextlib.suppress(av.EOFError):
        while True:
            graph.pull()


def rate_ratio(baseline: Curve, other: Curve) -> float:
    """How many times fewer bits `other` needs for equal quality (Bjøntegaard's mean, joined by
    straight lines). NaN where the curves share no quality."""
    curves = [np.array(sorted(curve, key=lambda point: point[1])).T for curve in (baseline, other)]
    low, high = max(curve[1, 0] for curve in curves), min(curve[1, -1] for curve in curves)
    if not low < high:
        return np.nan
    qualities = np.linspace(low, high, 100)
    first, second = (np.interp(qualities, quality, np.log(rate)) for rate, quality in curves)
    return float(np.exp(np.mean(first - second)))
