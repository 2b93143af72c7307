"""Starting, restarting and stopping the nodes, under `run` and under the real `ros2 launch`."""

import importlib.util
import re
import shutil
import socket
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from harness import alive, console_gives, finish, launch_arguments, wait_for
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from offroad_perception.ros.messages import seconds

SIMULATED = {"source": "sim", "image_width": 320, "image_height": 180, "frame_rate": 10}
PATIENT = {"max_mask_age_s": 10}  # so that a busy machine fails no test


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    if not (importlib.util.find_spec("launch_ros") and all(map(shutil.which, ("ros2", "colcon")))):
        pytest.skip("needs launch_ros, ros2 and colcon from a ROS 2 installation")
    folder = tmp_path_factory.mktemp("workspace")
    strays = shutil.ignore_patterns(".*", "runs", "*.egg-info", "build")
    shutil.copytree(Path(__file__).parents[2], folder / "src", ignore=strays)
    # With this interpreter, since colcon writes its own into each node's first line.
    built = finish(sys.executable, shutil.which("colcon"), "build", cwd=folder)
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture(params=["run", "ros2 launch"])
def launch(request):
    if request.param == "run":
        return request.getfixturevalue("ros").run
    folder, ros = request.getfixturevalue("workspace"), request.getfixturevalue("ros")
    shell = "bash", "-c", 'cd "$0" && . install/setup.bash && exec "$@"', folder
    ros2_launch = *shell, sys.executable, shutil.which("ros2"), "launch", "offroad_perception"
    return lambda name, **arguments: ros.program(
        *ros2_launch, f"{name}.launch.py", *launch_arguments(**arguments)
    )


def stamps(messages):
    return [seconds(message.header.stamp) for message in list(messages)]


def test_each_killed_node_comes_back_and_nav2_gets_nothing_old_as_new(ros, launch):
    frames = ros.collect(CameraInfo, "camera/camera_info", 100, most=10**5)
    clouds = ros.collect(PointCloud2, "terrain/hazards", 100, most=10**5)
    shown = ros.collect(Image, "operator/image", most=1)
    robot = launch("teleop", **SIMULATED, **PATIENT)
    station = launch("operator", console_port=0)

    def all_is_newer_than(time_s):
        for name, messages in (("picture", shown), ("cloud", clouds)):
            wait_for(lambda got=messages: max(stamps(got), default=0) > time_s, f"a new {name}")

    all_is_newer_than(0)
    wait_for(lambda: frames)
    heard_from_s = stamps(frames)[0]
    assert len(robot.nodes()) == 5 and len(station.nodes()) == 2
    for end in (robot, station):
        for name, node in end.nodes().items():
            node.kill()
            wait_for(lambda node=node: not alive(node))
            wait_for(lambda end=end, name=name: name in end.nodes(), f"{name} to come back")
            all_is_newer_than(time.time())
    wait_for(lambda: station.output.count("the console is at") == 2)
    port = re.findall(r"http://127.0.0.1:(\d+)/", station.output)[-1]
    wait_for(lambda: console_gives(port, "/picture?0"), "the console's picture")

    nodes = robot.children() + station.children()
    assert [robot.interrupt(), station.interrupt()] == [0, 0]
    assert not any(map(alive, nodes))
    fed = np.array(stamps(clouds))
    assert (np.diff(fed) > 0).all(), "nothing is sent twice"
    assert np.isin(fed[fed >= heard_from_s], stamps(frames)).mean() > 0.7, "nor stamped afresh"


def parameters(ros, node, *names):
    values = ros.call(GetParameters, f"{node}/get_parameters", names=names).values
    return [parameter_value_to_python(value) for value in values]


@pytest.mark.parametrize("bitrate", ["2M", "2000000"])
def test_values_are_taken_as_people_type_and_save_them(ros, launch, tmp_path, bitrate):
    text = "/**:\r\n  ros__parameters:\r\n    camera_frame: '007'\r\n    tint: 1  # forêt\r\n"
    (tmp_path / "my robot.yaml").write_bytes(text.encode("utf-8-sig"))
    mount = {"mount_height_m": 1, "mount_pitch_deg": 0}
    launch("teleop", source=97, bitrate=bitrate, params_file=tmp_path / "my robot.yaml", **mount)
    ros.diagnosis("camera", "no camera at /dev/video97")
    assert parameters(ros, "camera", "camera_frame") == ["007"]
    assert parameters(ros, "overlay", "tint") == parameters(ros, "costmap", "mount_height_m") == [1]
    assert parameters(ros, "transport", "bitrate") == [2_000_000]


def test_a_password_in_the_parameter_file_is_in_no_log_or_command_line(ros, launch, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"rtsp://admin:hunter2@127.0.0.1:{deaf.getsockname()[1]}/live"
        file = tmp_path / "robot.yaml"
        file.write_text(f"camera:\n  ros__parameters:\n    source: {url}\n")
        ros.environment["TMPDIR"] = str(tmp_path)
        navigation = launch("navigation", params_file=file)
        ros.diagnosis("camera", "cannot open rtsp://127.0.0.1")
        assert "hunter2" not in str([each.cmdline() for each in navigation.children()])
        assert navigation.interrupt() == 0
    left = (path for path in tmp_path.rglob("*") if path.is_file() and path != file)
    assert not any(b"hunter2" in path.read_bytes() for path in left)


def test_no_node_outlives_a_killed_launcher(ros, launch):
    navigation = launch("navigation", namespace="rear", **SIMULATED)
    ros.diagnosis("rear/segmentation")
    nodes = wait_for(lambda: len(found := navigation.nodes()) == 3 and found).values()
    navigation.process.kill()
    wait_for(lambda: not any(map(alive, nodes)))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"source": "/nowhere/clip.mp4"}, "/nowhere/clip.mp4 does not exist"),
        ({"source": "sim", "mask_rate": "fast"}, "mask_rate must be a number"),
        ({"grid_size_m": 200, "grid_resolution_m": 0.02}, "must be 10 to 2000 cells"),
        ({"source": "sim", "namspace": "front"}, "did you mean 'namespace'"),
    ],
    ids=["found by a node", "found before any starts", "past a limit", "misspelt"],
)
def test_a_mistake_stops_everything_with_its_message(launch, mistake, message):
    navigation = launch("navigation", **mistake)
    assert navigation.wait() == (1 if "[launch]" in navigation.output else 2)
    assert navigation.output.count(message) == 1
