"""Start what a launch file starts, where `ros2 launch` is not installed."""

import argparse
import importlib.util
import os

from offroad_perception.errors import InputError, unknown
from offroad_perception.launching.plan import LAUNCHES, make_plan

REACHING_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "OFFROAD_LINK_PEER")
DEMO_DOMAIN = "83"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="[LAUNCH] name:=value",
        help=f"LAUNCH is one of {', '.join(LAUNCHES)}: teleop by default, demo for both ends on "
        "this machine. The arguments are the launch files'; docs/reference.md lists them.",
    )


def main(arguments: argparse.Namespace) -> int:
    from offroad_perception.launching.supervisor import supervise

    words = list(arguments.words)
    launch = words.pop(0) if words and "=" not in words[0] else "teleop"
    if launch not in LAUNCHES:
        raise unknown("launch", launch, LAUNCHES)
    for word in words:
        if ":=" not in word:
            raise InputError(f"write arguments as name:=value, not '{word.partition('=')[0]}'")
    plan = make_plan(launch, dict(word.split(":=", 1) for word in words))
    if not importlib.util.find_spec("rclpy"):
        raise ModuleNotFoundError(name="rclpy")
    if launch == "demo":  # its pictures and costs must not reach a real vehicle's topics
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        os.environ.setdefault("ROS_DOMAIN_ID", DEMO_DOMAIN)
        for variable in REACHING_OUT:
            os.environ.pop(variable, None)
    return supervise(plan)
