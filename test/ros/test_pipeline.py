"""The whole job: every node a process, started as users start them."""

import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from harness import wait_for
from nav_msgs.msg import OccupancyGrid
from scenes import difference, read_video, write_video
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from offroad_perception.ros.messages import seconds
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.sources.encodings import to_picture
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.terrain.calibration import Calibration, calibration_entries

SMALL = {"image_width": 640, "image_height": 360, "frame_rate": 10}
# Patient, so that a busy machine slows these tests but does not fail them.
PATIENT = {"console_port": 0, "mask_timeout_s": 5, "max_mask_age_s": 10}


def cells(grid):
    """Each cell's centre and its cost."""
    info = grid.info
    rows, columns = np.indices((info.height, info.width)).reshape(2, -1)
    corner = info.origin.position.x, info.origin.position.y
    return (np.column_stack([columns, rows]) + 0.5) * info.resolution + corner, np.array(grid.data)


def cheap(costs):
    return (costs >= 0) & (costs <= 15)


def shared_memory(processes):
    maps = (each.path for process in processes for each in process.memory_maps())
    return {Path(path) for path in maps if re.fullmatch("/dev/shm/fastrtps_[0-9a-f]+", path)}


def nodes_of(program):
    children = psutil.Process(program.process.pid).children()
    return {child.cmdline()[3]: child for child in children if child.cmdline()[1:2] == ["-m"]}


def test_the_simulated_drive_arrives_with_its_stamps_and_costs_and_stops_cleanly(ros):
    topics = {
        "camera/image_raw": Image,
        "segmentation/mask": Image,
        "overlay/image": Image,
        "video/encoded": CompressedImage,
        "operator/image": Image,
        "terrain/costmap": OccupancyGrid,
    }
    heard = {topic: ros.collect(kind, f"front/{topic}", most=30) for topic, kind in topics.items()}
    infos = ros.collect(CameraInfo, "front/camera/camera_info", 100, most=10_000)
    demo = ros.run("demo", namespace="front", **SMALL, **PATIENT)
    wait_for(lambda: all(len(messages) == 30 for messages in heard.values()), "every topic")
    nodes = nodes_of(demo).values()
    segments = shared_memory(nodes)
    assert demo.interrupt() == 0
    assert not any(node.is_running() for node in nodes)
    # A segment goes with its last user, which may be this test.
    assert not any(map(Path.exists, segments - shared_memory([psutil.Process()])))

    stamps = {seconds(info.header.stamp) for info in infos}
    for topic, messages in heard.items():
        assert np.mean([seconds(each.header.stamp) in stamps for each in messages]) > 0.8, topic

    sent = {seconds(each.header.stamp): to_picture(each) for each in heard["camera/image_raw"]}
    shown = {seconds(each.header.stamp): to_picture(each) for each in heard["operator/image"]}
    trail, treetops = np.s_[280:, 240:400], np.s_[40:120, :100]
    errors = [
        [difference(sent[stamp][area], shown[stamp][area]) for area in (trail, treetops)]
        for stamp in sent.keys() & shown.keys()
    ]
    assert np.min(errors, 0)[0] < 6 < np.median(errors, 0)[1], "the trail is sharp, the rest soft"

    centres, costs = cells(heard["terrain/costmap"][-1])
    truth = np.array(shipped_classes().names)[SimulatedDrive().world.labels_at(centres, 0)]
    assert cheap(costs[np.char.endswith(truth, "trail")]).sum() > 1000
    assert cheap(costs[np.char.endswith(truth, "vegetation")]).mean() < 0.01


def test_real_footage_arrives_and_its_trail_is_cheap_and_its_trees_are_not(ros, data, tmp_path):
    picture = read_video(data / "video" / "forest_road_10hz.mp4")[50]
    clip = write_video(
        tmp_path / "road.mkv", [np.roll(picture, shift, 1) for shift in (0, 2, 4, 2)], rate=10
    )
    lens = Calibration(1242, 374, fx=721.5, fy=721.5, cx=609.6, cy=172.9)
    (tmp_path / "lens.yaml").write_text(yaml.safe_dump(calibration_entries(lens)))
    shown, grids = (
        ros.collect(Image, "operator/image", most=20),
        ros.collect(OccupancyGrid, "terrain/costmap"),
    )
    mount = {"mount_height_m": 1.65, "mount_pitch_deg": 0, "sight_range_m": 14}
    ros.run("demo", source=clip, calibration=tmp_path / "lens.yaml", **mount, **PATIENT)
    wait_for(lambda: len(shown) == 20 and grids, "pictures and a grid")

    road = np.s_[260:, 450:700]
    assert min(difference(to_picture(each)[road], picture[road]) for each in list(shown)) < 10
    centres, costs = cells(grids[-1])
    ahead, left = centres.T
    assert cheap(costs[(ahead > 7) & (ahead < 12) & (abs(left) < 0.8)]).mean() > 0.95
    trees = costs[(ahead > 8) & (ahead < 12) & (left > 6) & (left < 8)]
    assert not cheap(trees).any()


def test_a_killed_node_comes_back_and_none_outlives_a_killed_run(ros):
    shown = ros.collect(Image, "operator/image", most=1)
    demo = ros.run("demo", image_width=320, image_height=180, frame_rate=10, **PATIENT)
    wait_for(lambda: shown)
    before = nodes_of(demo)
    for name in ("camera", "transport"):
        before[name].kill()
        demo.wait_to_say(f"{name} ended with status -9")
    killed_at = seconds(ros.header().stamp)
    wait_for(lambda: seconds(shown[-1].header.stamp) > killed_at, "a new picture")

    nodes = nodes_of(demo).values()
    demo.process.kill()
    wait_for(
        lambda: (
            not any(node.is_running() and node.status() != psutil.STATUS_ZOMBIE for node in nodes)
        )
    )


def test_a_missing_file_stops_the_run_with_its_message(ros):
    run = ros.run("navigation", source="/nowhere/clip.mp4")
    assert run.wait() == 2 and run.output.count("/nowhere/clip.mp4 does not exist") == 1


@pytest.mark.skipif(any(Path("/dev").glob("video*")), reason="this machine has a camera")
def test_teleop_never_shows_the_simulation_for_a_missing_camera(ros):
    images = ros.collect(Image, "camera/image_raw")
    ros.run("teleop")
    status, _ = ros.diagnosis("camera", "no camera found")
    assert status.level == status.ERROR and not images


@pytest.mark.skipif(
    not (
        importlib.util.find_spec("launch_ros") and shutil.which("ros2") and shutil.which("colcon")
    ),
    reason="needs launch_ros, ros2 and colcon from a ROS 2 installation",
)
def test_the_launch_files_under_the_real_ros2_launch(ros, tmp_path):
    repository = Path(__file__).parents[2]
    shutil.copytree(
        repository, tmp_path / "src", ignore=shutil.ignore_patterns(".*", "runs", "*.egg-info")
    )
    # With this interpreter, since colcon writes its own into each node's first line.
    subprocess.run([sys.executable, shutil.which("colcon"), "build"], cwd=tmp_path, check=True)

    def launch(name, **arguments):
        script = f'cd {tmp_path} && . install/setup.bash && exec "$0" "$(which ros2)" launch "$@"'
        words = (f"{key}:={value}" for key, value in arguments.items())
        return ros.program(
            "bash", "-c", script, sys.executable, "offroad_perception", f"{name}.launch.py", *words
        )

    shown = ros.collect(Image, "operator/image", most=1)
    ends = (
        launch("teleop", source="sim", bitrate="500k", **SMALL),
        launch("operator", console_port=0),
    )
    wait_for(lambda: shown and shown[-1].width == 640, "the operator's picture")
    assert [end.interrupt() for end in ends] == [0, 0]
    assert ends[0].output.count("process has finished cleanly") == 5

    grids = ros.collect(OccupancyGrid, "rear/terrain/costmap")
    launch("navigation", source="sim", namespace="rear", max_mask_age_s=10, **SMALL)
    wait_for(lambda: grids, "a grid")

    mistaken = launch("navigation", source="/nowhere/clip.mp4")
    mistaken.wait()
    assert mistaken.output.count("/nowhere/clip.mp4 does not exist") == 1
