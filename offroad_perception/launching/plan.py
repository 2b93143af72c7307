"""From launch arguments to the nodes to start."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, unknown
from offroad_perception.files import shipped
from offroad_perception.launching.nodes import NODE_SETTINGS, settings_of
from offroad_perception.launching.params_file import private_params_file, read_params_file
from offroad_perception.settings import Setting, Settings, setting
from offroad_perception.sources.settings import (
    FIRST_CAMERA,
    SIMULATED,
    SIMULATED_MOUNT_HEIGHT_M,
    SIMULATED_MOUNT_PITCH_DEG,
    info_topic,
)
from offroad_perception.terrain.settings import MountSettings

RESTART_DELAY_S = 0.5
# Before each node's command: even if the launcher is killed, no node lives on.
FOLLOW_LAUNCHER = ("setpriv", "--pdeathsig", "TERM")
ROBOT = ("camera", "segmentation", "overlay", "transport", "costmap")
STATION = ("receiver", "console")


@dataclass(frozen=True)
class Launch:
    nodes: tuple[str, ...]
    rviz_layout: str
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where they differ from the nodes'


LAUNCHES = {
    "teleop": Launch(ROBOT, "robot", {"source": FIRST_CAMERA}),
    "navigation": Launch(("camera", "segmentation", "costmap"), "robot", {"source": FIRST_CAMERA}),
    "operator": Launch(STATION, "station"),
    "demo": Launch(ROBOT + STATION, "station", {"source": SIMULATED, "summary_period_s": 3}),
}


def _ros_name(value: Any) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/|$))*", str(value), re.ASCII):
        raise ValueError("must be a ROS name: letters, digits and underscores between slashes")
    return str(value).removesuffix("/")


@dataclass(frozen=True, kw_only=True)
class LaunchSettings(Settings):
    image_topic: str = setting(
        "", "A running driver's image topic, to use in place of `source`.", parse=_ros_name
    )
    camera_info_topic: str = setting(
        "", "That driver's calibration; empty for the one beside it.", parse=_ros_name
    )
    params_file: str = setting("", "A ROS parameter file. Arguments overrule it.")
    namespace: str = setting("", "For all the nodes and their topics.", parse=_ros_name)
    use_sim_time: bool = setting(False, "Take the time from /clock.")
    rviz: bool = setting(False, "Open RViz too.")


@dataclass(frozen=True)
class NodeStart:
    name: str
    parameters: dict[str, Any]
    remappings: dict[str, str]

    @cached_property
    def params_file(self) -> str:
        return private_params_file(self.parameters)


@dataclass(frozen=True)
class Plan:
    namespace: str
    nodes: list[NodeStart]
    rviz_layout: Path | None
    use_sim_time: bool


def arguments_of(launch: str) -> dict[str, Setting]:
    """Every setting of every node that a launch starts is an argument too."""
    arguments = {each.name: each for each in LaunchSettings.describe()}
    for node in LAUNCHES[launch].nodes:
        arguments |= settings_of(node)
    return arguments


def make_plan(launch_name: str, arguments: Mapping[str, str]) -> Plan:
    """Checks every value. An empty argument counts as not given."""
    launch, known = LAUNCHES[launch_name], arguments_of(launch_name)
    for name in arguments.keys() - known.keys():
        raise unknown("argument", name, known)
    given = {name: known[name].check(value) for name, value in arguments.items() if value != ""}
    own = LaunchSettings.pick(given)
    from_file = {}
    if own.params_file:
        only_arguments = {each.name for each in LaunchSettings.describe()} - {"use_sim_time"}
        file = Path(own.params_file).expanduser()
        from_file = read_params_file(file, own.namespace, only_arguments)
    if own.image_topic and (clash := given.keys() & {"source", "calibration"}):
        raise InputError(f"give image_topic or {min(clash)}, not both: the driver supplies that")

    nodes = []
    for node in launch.nodes:
        if not (node == "camera" and own.image_topic):
            values = {**launch.defaults, **from_file.get(node, {}), **given}
            nodes.append(NodeStart(node, _parameters(node, values, known), _driver_topics(own)))
    _agree_on_model(nodes)
    _follow_simulation(nodes)
    layout = shipped("config", f"{launch.rviz_layout}.rviz") if own.rviz else None
    return Plan(f"/{own.namespace.strip('/')}", nodes, layout, own.use_sim_time)


def _parameters(
    node: str, values: Mapping[str, Any], known: Mapping[str, Setting]
) -> dict[str, Any]:
    checked = {
        name: known[name].check(values[name])
        for name in (*settings_of(node), "use_sim_time")
        if name in values
    }
    for kind in NODE_SETTINGS[node]:  # which may also hold one value against another
        kind.pick(checked)
    return {name: value for name, value in checked.items() if value is not None}


def _agree_on_model(nodes: list[NodeStart]) -> None:
    """Whoever reads masks must know the segmenting model's classes, however that was chosen."""
    chosen = next((node.parameters for node in nodes if node.name == "segmentation"), {})
    for node in nodes:
        for name in {"model", "classes"} & settings_of(node.name).keys() & chosen.keys():
            node.parameters.setdefault(name, chosen[name])


def _follow_simulation(nodes: list[NodeStart]) -> None:
    """Simulated pictures go with the simulated vehicle's pose and mount, never a real one's."""
    named = {node.name: node for node in nodes}
    if "camera" in named and named["camera"].parameters["source"] == SIMULATED:
        costmap = named["costmap"]
        for each in MountSettings.describe():
            costmap.parameters.pop(each.name, None)
        costmap.parameters["mount_height_m"] = SIMULATED_MOUNT_HEIGHT_M
        costmap.parameters["mount_pitch_deg"] = SIMULATED_MOUNT_PITCH_DEG
        costmap.remappings["odom"] = "simulation/odom"


def _driver_topics(own: LaunchSettings) -> dict[str, str]:
    if not own.image_topic:
        return {}
    info = own.camera_info_topic or info_topic(own.image_topic)
    return {"camera/image_raw": own.image_topic, "camera/camera_info": info}
