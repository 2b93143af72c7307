"""What to compare."""

from dataclasses import dataclass
from typing import Any

from offroad_perception.settings import Settings, setting
from offroad_perception.video.settings import LIVE_CODECS, FileVideoSettings, VideoSettings

BITRATES = (250_000, 500_000, 1_000_000, 2_000_000, 4_000_000)


def _parts(value: Any) -> list[Any]:
    return (
        list(value)
        if isinstance(value, tuple)
        else [part.strip() for part in str(value).split(",")]
    )


def _codecs(value: Any) -> tuple[str, ...]:
    codecs = tuple(FileVideoSettings(codec=part).codec for part in _parts(value))
    if "ffv1" in codecs:
        raise ValueError("must be lossy ones; FFV1 has a table of its own")
    return codecs


def _bitrates(value: Any) -> tuple[int, ...]:
    return tuple(sorted({VideoSettings(bitrate=part).bitrate for part in _parts(value)}))


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    codecs: tuple[str, ...] = setting(LIVE_CODECS, "With commas between.", parse=_codecs)
    bitrates: tuple[int, ...] = setting(BITRATES, "With commas between.", parse=_bitrates)
    frames: int = setting(150, "How many frames, from the start of each clip.", between=(2, 10_000))
    vmaf: bool = setting(True, "Measure VMAF too, which takes half the time.")
