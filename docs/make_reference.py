"""Writes reference.md from the settings' own declarations."""

from collections.abc import Iterable
from pathlib import Path

from offroad_perception.comparison.settings import CompareSettings
from offroad_perception.launching.nodes import NODE_SETTINGS, settings_of
from offroad_perception.launching.plan import LaunchSettings
from offroad_perception.recording.settings import RecordSettings
from offroad_perception.segmentation.classes import TerrainClass
from offroad_perception.segmentation.folder import Design
from offroad_perception.settings import Setting
from offroad_perception.training.distillation.settings import DistillSettings
from offroad_perception.training.recipe import Phase, Recipe

INTRODUCTION = """\
# Settings

`make docs` writes this page from the code.

A node's setting is a ROS parameter, and an argument of every launch that starts the node:
`ros2 launch offroad_perception teleop.launch.py style:=flat`. Those marked live also change with
`ros2 param set`. For a verb, write `--frame-rate` for `frame_rate`.
"""


def section(title: str, settings: Iterable[Setting]) -> str:
    lines = [f"## {title}\n", "| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
    for each in settings:
        default = f"`{each.default_text}`" if each.default_text else ""
        name = f"`{each.name}`" + " (live)" * each.live
        lines.append(f"| {name} | {default} | {each.allowed} | {each.description} |")
    return "\n".join(lines) + "\n"


def reference() -> str:
    sections = {
        "Launch arguments": LaunchSettings.describe(),
        **{f"The {node} node": settings_of(node).values() for node in NODE_SETTINGS},
        "compare": CompareSettings.describe(),
        "record": RecordSettings.describe(),
        "train, and its recipes": Recipe.describe(),
        "A recipe's phase": Phase.describe(),
        "distill": DistillSettings.describe(),
        "A class": TerrainClass.describe(),
        "model.yaml": Design.describe(),
    }
    return "\n".join([INTRODUCTION, *map(section, sections, sections.values())])


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference())
