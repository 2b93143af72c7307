"""Every style through every codec at every rate."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import cv2

from offroad_perception.comparison.clip import Clip
from offroad_perception.comparison.results import Comparison
from offroad_perception.comparison.settings import CompareSettings
from offroad_perception.comparison.trial import Trial, live_encoder, lossless_bitrate, run_trial
from offroad_perception.overlay.settings import STYLES
from offroad_perception.progress import progress

MOST_AT_ONCE = 4  # each holds a decoded clip


def compare(name: str, clip: Clip, settings: CompareSettings) -> Comparison:
    def trial(case: tuple[str, str, int]) -> Trial:
        codec, style, bitrate = case
        return run_trial(clip, style, live_encoder(clip, codec, bitrate), settings.vmaf)

    cases = list(product(settings.codecs, STYLES, settings.bitrates))
    pool = ThreadPoolExecutor(min(MOST_AT_ONCE, cv2.getNumberOfCPUs()))
    try:
        trials = dict(zip(cases, progress(pool.map(trial, cases), name, len(cases)), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    raw_bitrate = 12 * clip.size[0] * clip.size[1] * len(clip.times_s) / clip.duration_s
    return Comparison(
        name, raw_bitrate, {style: lossless_bitrate(clip, style) for style in STYLES}, trials
    )
