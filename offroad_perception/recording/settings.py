"""How much to record."""

from dataclasses import dataclass

from offroad_perception.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class RecordSettings(Settings):
    clip_s: float = setting(30.0, "Seconds in each clip.", between=(0.1, 86_400))
    clips: int = setting(0, "How many clips; 0 records until Ctrl-C.", between=(0, 10**6))
    buffer_mb: int = setting(
        3000, "The most memory for frames that await compression.", between=(1, 10**6)
    )
