"""The station's settings, and what it may ask of the robot."""

import json
from dataclasses import asdict, dataclass

from offroad_perception.errors import InputError
from offroad_perception.settings import Settings, setting
from offroad_perception.video.settings import BITRATES, parse_bitrate


@dataclass(frozen=True, kw_only=True)
class ReceiverSettings(Settings):
    summary_period_s: float = setting(
        0.0, "Log frame rate, bitrate and latency this often; 0 for never.", between=(0, 3600)
    )


def _style(value: object) -> str:
    """Which styles exist is for the robot's overlay to say."""
    if not (isinstance(value, str) and value.isascii() and value.isalpha() and len(value) <= 16):
        raise ValueError("must be the name of a style")
    return value


@dataclass(frozen=True, kw_only=True)
class Wish(Settings):
    """All that the station can change on the robot."""

    style: str | None = setting(None, "The overlay's style.", parse=_style)
    bitrate: int | None = setting(None, "The link's cap.", between=BITRATES, parse=parse_bitrate)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Wish":
        try:
            return cls.from_mapping(json.loads(text))
        except (ValueError, OverflowError, RecursionError):
            raise InputError('expected JSON, like {"style": "soft", "bitrate": "500k"}') from None

    def to_json(self) -> str:
        return json.dumps(asdict(self))
