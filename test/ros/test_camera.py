import http.server
import threading
from functools import partial

import pytest
import yaml
from bags import info, raw, write_bag
from harness import wait_for
from scenes import SIZE, difference, scene, write_video
from sensor_msgs.msg import CameraInfo, Image

from offroad_perception.sources.encodings import to_picture


def calibration_file(folder, width, height):
    content = {
        "image_width": width,
        "image_height": height,
        "camera_matrix": {"rows": 3, "cols": 3, "data": [500, 0, 319.5, 0, 500, 179.5, 0, 0, 1]},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": [-0.1, 0, 0, 0, 0]},
        "projection_matrix": {"data": [400, 0, 319.5, 0, 0, 400, 179.5, 0, 0, 0, 1, 0]},
    }
    (folder / "camera.yaml").write_text(yaml.safe_dump(content))
    return folder / "camera.yaml"


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "my clip #1: 'a'.mkv", [scene(0)[0]] * 5)


def test_a_file_plays_with_its_calibration_scaled_to_it(ros, clip, tmp_path):
    images = ros.collect(Image, "camera/image_raw")
    infos = ros.collect(CameraInfo, "camera/camera_info")
    camera = ros.start("camera", source=clip, calibration=calibration_file(tmp_path, 640, 360))
    wait_for(lambda: len(images) > 10 and len(infos) > 10)  # so it has looped
    assert camera.interrupt() == 0

    assert difference(to_picture(images[-1]), scene(0)[0]) < 5
    info = infos[-1]
    assert (info.width, info.height) == SIZE and info.d[0] == -0.1
    assert list(info.k) == [250, 0, 159.5, 0, 250, 89.5, 0, 0, 1]
    assert list(info.p) == [200, 0, 159.5, 0, 0, 200, 89.5, 0, 0, 0, 1, 0]
    assert any(image.header == each.header for image in images for each in infos)


def test_a_calibration_of_another_shape_is_refused_while_video_carries_on(ros, clip, tmp_path):
    images = ros.collect(Image, "camera/image_raw")
    infos = ros.collect(CameraInfo, "camera/camera_info")
    ros.start("camera", source=clip, calibration=calibration_file(tmp_path, 640, 480))
    ros.diagnosis("camera", "the calibration is for 640x480")
    wait_for(lambda: images and infos)
    assert not infos[-1].k.any()


def test_a_bag_plays_with_its_calibration(ros, tmp_path):
    bag = write_bag(tmp_path / "bag", {"/front/image_raw": raw, "/front/camera_info": info})
    images = ros.collect(Image, "camera/image_raw")
    infos = ros.collect(CameraInfo, "camera/camera_info")
    ros.start("camera", source=bag)
    wait_for(lambda: len(images) > 3 and infos)
    assert min(difference(to_picture(images[-1]), scene(n)[0]) for n in range(3)) == 0
    assert (infos[-1].k[0], infos[-1].p[0]) == (200, 150)


def test_a_stream_is_awaited_and_reconnected_and_its_password_is_not_shown(ros, tmp_path):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        images = ros.collect(Image, "camera/image_raw")
        camera = ros.start(
            "camera", source=f"http://me:hunter2@127.0.0.1:{server.server_port}/a.mkv"
        )
        status, values = ros.diagnosis("camera", "404")
        write_video(tmp_path / "new.mkv", [scene(0)[0]] * 2).rename(tmp_path / "a.mkv")
        wait_for(lambda: len(images) > 2)
        server.shutdown()
    assert difference(to_picture(images[-1]), scene(0)[0]) < 5
    assert "hunter2" not in f"{camera.output}{status.message}{values}"


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("camera", {"source": "/nowhere/clip.mp4"}, "/nowhere/clip.mp4 does not exist"),
        ("camera", {"calibration": "/nowhere/a.yaml"}, "/nowhere/a.yaml: No such file"),
        ("camera", {"frame_rate": -1}, "frame_rate must be from 0.1 to 1000"),
        ("camera", {"sorce": "a.mp4"}, "did you mean 'source'"),
        ("segmentation", {"model": "/nowhere"}, "model folder /nowhere does not exist"),
        ("overlay", {"style": "sfot"}, "did you mean 'soft'"),
        ("transport", {"bitrate": "lots"}, "bitrate must be bits a second"),
        ("costmap", {"depth_topic": "front depth"}, "Invalid topic name"),
    ],
)
def test_a_mistake_in_the_set_up_is_one_line(ros, node, parameters, message):
    program = ros.start(node, **parameters)
    assert program.wait() == 2
    [line] = program.output.splitlines()
    assert message in line
