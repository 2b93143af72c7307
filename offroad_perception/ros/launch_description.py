"""A plan as a description for `ros2 launch`."""

import sys
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from offroad_perception.errors import InputError, refuse_near_miss
from offroad_perception.launching.plan import (
    FOLLOW_LAUNCHER,
    LAUNCHES,
    RESTART_DELAY_S,
    arguments_of,
    make_plan,
)
from offroad_perception.program import BAD_INPUT


def describe(launch: str) -> LaunchDescription:
    declarations = []
    for name, each in arguments_of(launch).items():
        default = LAUNCHES[launch].defaults.get(name, each.default)
        usual = "" if default in ("", None) else f" Left empty, it is {default}."
        declarations.append(
            DeclareLaunchArgument(name, default_value="", description=each.description + usual)
        )
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes, args=[launch])])


def _nodes(context: LaunchContext, launch: str) -> list[Node]:
    # A launch file that includes this one may have arguments of its own, however like ours.
    if {"offroad_perception", f"{launch}.launch.py"} <= set(sys.argv):
        known = {name for each in LAUNCHES for name in arguments_of(each)}
        refuse_near_miss("argument", context.launch_configurations, known)
    plan = make_plan(
        launch, {name: context.launch_configurations[name] for name in arguments_of(launch)}
    )
    namespace = plan.namespace.lstrip("/") or None  # relative, so that an including file's applies
    nodes = [
        Node(
            package="offroad_perception",
            executable=node.name,
            name=node.name,
            namespace=namespace,
            exec_name=node.name,  # or the log would call each one setpriv
            parameters=[node.params_file],
            remappings=list(node.remappings.items()),
            prefix=[
                " ".join(FOLLOW_LAUNCHER),
                " ",
                LaunchConfiguration("launch-prefix", default=""),
            ],
            output="screen",
            respawn=True,
            respawn_delay=RESTART_DELAY_S,
            on_exit=_stop_if_misconfigured,
        )
        for node in plan.nodes
    ]
    if plan.rviz_layout:
        nodes.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(plan.rviz_layout)],
                parameters=[{"use_sim_time": plan.use_sim_time}],
            )
        )
    return nodes


def _stop_if_misconfigured(event: Any, context: LaunchContext) -> None:
    """Only an exception makes `ros2 launch` end with a failing status."""
    if event.returncode == BAD_INPUT:
        raise InputError(f"{event.process_name} cannot start as configured: its message is above")
