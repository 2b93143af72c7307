"""The station: receiver and console."""

from launch import LaunchDescription
from offroad_perception.ros.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe("operator")
