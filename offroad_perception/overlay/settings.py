"""How the driver's picture is composed."""

from dataclasses import dataclass

from offroad_perception.settings import Settings, setting

STYLES = ("soft", "flat", "semantic", "camera")


@dataclass(frozen=True, kw_only=True)
class OverlaySettings(Settings):
    style: str = setting(
        "soft", "How all that need not be sharp is drawn.", choices=STYLES, live=True
    )
    tint: float = setting(0.2, "How much class colour soft mixes in.", between=(0, 1), live=True)
    hazard_margin: float = setting(
        0.02, "Kept sharp round a hazard, as a share of the width.", between=(0, 0.5), live=True
    )
    unsure_above: float = setting(
        0.25, "Keep sharp what is this likely to be route or hazard.", between=(0, 0.5), live=True
    )
    fade_s: float = setting(
        0.4, "How long a sharp region takes to fade.", between=(0, 10), live=True
    )
    mask_timeout_s: float = setting(
        0.5, "With no mask this fresh, the camera's picture is sent.", between=(0.05, 5), live=True
    )
