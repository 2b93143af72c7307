"""The nodes and their settings. A name means the same in every node that has it."""

from offroad_perception.console.settings import ConsoleSettings
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.settings import ModelSettings, PacedSettings
from offroad_perception.settings import Setting, Settings
from offroad_perception.sources.settings import CameraSettings
from offroad_perception.terrain.settings import CostmapSettings, MountSettings
from offroad_perception.video.link.settings import ReceiverSettings
from offroad_perception.video.settings import VideoSettings

NODE_SETTINGS: dict[str, tuple[type[Settings], ...]] = {
    "camera": (CameraSettings,),
    "segmentation": (PacedSettings,),
    "overlay": (ModelSettings, OverlaySettings),
    "costmap": (ModelSettings, MountSettings, CostmapSettings),
    "transport": (ModelSettings, VideoSettings),
    "receiver": (ReceiverSettings,),
    "console": (ConsoleSettings,),
}


def settings_of(node: str) -> dict[str, Setting]:
    return {each.name: each for kind in NODE_SETTINGS[node] for each in kind.describe()}


def parameter_names() -> set[str]:
    """Those of all the nodes."""
    return {name for node in NODE_SETTINGS for name in settings_of(node)} | {"use_sim_time"}
