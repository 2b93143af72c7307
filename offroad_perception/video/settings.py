"""How video is encoded."""

import re
from dataclasses import dataclass
from typing import Any

from offroad_perception.settings import Settings, setting

LIVE_CODECS = ("h264", "h265", "av1")
FILE_CODECS = (*LIVE_CODECS, "vp9", "ffv1")
BITRATES = (50_000, 100_000_000)


def parse_bitrate(value: Any) -> int:
    """Bits a second, from 500000, 500k, 1.5M or 2 Mbit/s."""
    match = re.fullmatch(
        r"(\d+\.?\d*|\.\d+)(e\+?\d{1,2})? ?([km]?)(?:bps|bit(?:/s)?)?", str(value).strip().lower()
    )
    if not match or re.search("Bps", str(value)):  # with a capital, that is bytes
        raise ValueError("must be bits a second, like 500k or 2M")
    return round(float(match[1] + (match[2] or "")) * {"": 1, "k": 1e3, "m": 1e6}[match[3]])


@dataclass(frozen=True, kw_only=True)
class VideoSettings(Settings):
    codec: str = setting("h264", "The video codec.", choices=LIVE_CODECS)
    bitrate: int = setting(
        1_000_000,
        "Bits a second, like 500k or 2M.",
        between=BITRATES,
        parse=parse_bitrate,
        live=True,
    )
    encoder: str = setting(
        "auto", "auto takes NVENC where it opens.", choices=("auto", "software", "nvenc")
    )


@dataclass(frozen=True, kw_only=True)
class FileVideoSettings(VideoSettings):
    codec: str = setting("h264", "The video codec; ffv1 is lossless.", choices=FILE_CODECS)
