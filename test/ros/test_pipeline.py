"""The whole job: every node a process, started as users start them."""

import re
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from harness import wait_for
from nav_msgs.msg import OccupancyGrid
from scenes import BARS, difference, read_video, write_video
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from offroad_perception.ros.messages import seconds
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.sources.encodings import to_picture
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.calibration_file import calibration_entries
from offroad_perception.video.link.marking import is_marked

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
    nodes = demo.nodes().values()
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


def test_a_phones_video_reaches_the_operator_upright_and_in_its_colours(ros, tmp_path):
    clip = write_video(
        tmp_path / "phone.mov",
        [BARS, BARS + 1],
        rate=10,
        prepare=lambda stream: stream.set_display_rotation(-90),
        **{"pix_fmt": "yuv420p10le", "colorspace": 1, "color_range": 2},
    )
    shown = ros.collect(Image, "operator/image")
    ros.run("demo", source=clip, style="camera", **PATIENT)
    live = wait_for(lambda: [each for each in list(shown) if not is_marked(each)][5:])
    assert np.abs(to_picture(live[-1])[16::32, 32].astype(int) - BARS[32, 16::32]).max() <= 6


@pytest.mark.skipif(any(Path("/dev").glob("video*")), reason="this machine has a camera")
def test_teleop_never_shows_the_simulation_for_a_missing_camera(ros):
    images = ros.collect(Image, "camera/image_raw")
    ros.run("teleop")
    status, _ = ros.diagnosis("camera", "no camera found")
    assert status.level == status.ERROR and not images
