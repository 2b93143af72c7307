import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import BARS, difference, scene, write_video

from offroad_perception.errors import InputError, without_secrets
from offroad_perception.launching.plan import make_plan
from offroad_perception.sources.opening import open_recording, open_source
from offroad_perception.sources.playback import play
from offroad_perception.sources.settings import CameraSettings


def pictures(path):
    return [frame.picture for frame in open_recording(path).frames()]


@pytest.mark.parametrize("colorspace", [1, 6], ids=["BT.709", "BT.601"])
@pytest.mark.parametrize("color_range", [1, 2], ids=["limited", "full"])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
def test_colours_survive(tmp_path, colorspace, color_range, pix_fmt):
    path = write_video(
        tmp_path / "a.mkv",
        [BARS] * 2,
        pix_fmt=pix_fmt,
        colorspace=colorspace,
        color_range=color_range,
    )
    assert np.abs(pictures(path)[0][32, 16::32].astype(int) - BARS[32, 16::32]).max() <= 4


def test_phone_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", [BARS], prepare=lambda s: s.set_display_rotation(-90))
    assert difference(pictures(path)[0], cv2.rotate(BARS, cv2.ROTATE_90_CLOCKWISE)) < 5


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(BARS[..., ::-1]).save(tmp_path / "a.JPG", exif=exif, quality=95)
    assert difference(pictures(tmp_path)[0], cv2.rotate(BARS, cv2.ROTATE_90_CLOCKWISE)) < 5


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times = [0, 0.1, 0.5, 0.6]
    source = open_recording(write_video(tmp_path / "a.mkv", [BARS] * 4, times_s=times))
    assert [frame.time_s for frame in source.frames()] == pytest.approx(times, abs=0.002)


def test_a_cut_off_ending_gives_what_is_there(tmp_path):
    path = write_video(tmp_path / "a.mkv", [scene(n)[0] for n in range(10)], max_b_frames=0)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 3 <= len(pictures(path)) < 10


def test_a_folder_plays_in_natural_order_past_strays_and_damage(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), np.full((8, 8, 3), number, np.uint8))
    for name in ("._frame1.png", "notes.txt", "frame3.png"):
        (tmp_path / name).write_text("not a picture")
    source = open_recording(tmp_path)
    assert [frame.picture[0, 0, 0] for frame in source.frames()] == [1, 2, 10]
    with pytest.raises(InputError, match="1 of 4 images"):
        source.require_whole()


def test_bad_recordings_are_named(tmp_path):
    (tmp_path / "text.mp4").write_text("hello")
    (tmp_path / "empty").mkdir()
    Image.new("1", (9000, 10)).save(tmp_path / "wide.png")
    for name, message in [
        ("missing.mp4", "does not exist"),
        ("text.mp4", "as video"),
        ("empty", "holds no images"),
        ("wide.png", "1 to 8192"),
    ]:
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            pictures(tmp_path / name)


def test_playback_loops_only_when_asked(tmp_path):
    source = open_recording(write_video(tmp_path / "a.mkv", [BARS] * 3, rate=100))
    assert len(list(play(source, False, threading.Event(), pytest.fail))) == 3
    looping = play(source, True, threading.Event(), pytest.fail)
    assert [round(100 * next(looping).time_s) for _ in range(5)] == [0, 1, 2, 0, 1]


def test_a_missing_camera_is_reported_and_awaited():
    stop, problems = threading.Event(), []

    def report(problem):
        problems.append(problem)
        stop.set()

    assert not list(play(open_source(CameraSettings(source=97)), True, stop, report))
    assert problems == ["no camera at /dev/video97"]


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@cam:554/live",
        "rtsp://admin:hun@ter2@cam/live",
        "rtsp://admin:hunter2/x@cam/live",
        "rtsp://cam/user=admin&password=hunter2",
        "http://cam?pwd=x@hunter2",
    ],
)
def test_a_password_is_never_shown(url):
    assert "ter2" not in without_secrets(url) and without_secrets(url).startswith(url[:7])
    for misplaced in (
        lambda: open_recording(Path(url)),
        lambda: make_plan("teleop", {"image_topic": url}),
    ):
        with pytest.raises(InputError, match=url[:7]) as refusal:
            misplaced()
        assert "ter2" not in str(refusal.value)
