"""A plan as a description for `ros2 launch`."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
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
            parameters=[
                {
                    name: ParameterValue(value, value_type=type(value))
                    for name, value in node.parameters.items()
                }
            ],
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


def _stop_if_misconfigured(event: Any, context: LaunchContext) -> Shutdown | None:
    return (
        Shutdown(reason="a node cannot start as configured")
        if event.returncode == BAD_INPUT
        else None
    )
