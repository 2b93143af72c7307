import threading
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from harness import command, refused
from PIL import Image
from scenes import BARS, difference, read_video, scene, write_hdr_video, write_video

from offroad_perception.errors import InputError, without_secrets
from offroad_perception.launching.plan import make_plan
from offroad_perception.sources.opening import open_recording, open_source
from offroad_perception.sources.playback import play
from offroad_perception.sources.settings import CameraSettings
from offroad_perception.video.colour import HDR


def process(path):
    """Losslessly, into a file beside it."""
    output = Path(f"{path}.out.mkv")
    return command("process", path, "-o", output, "--codec=ffv1", "--style=camera"), output


def pictures(path):
    result, output = process(path)
    assert result.returncode == 0, result.stderr
    return read_video(output)


def error_in_bars(picture):
    return np.abs(picture[32, 16::32].astype(int) - BARS[32, 16::32]).max()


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
    assert error_in_bars(pictures(path)[0]) <= 4


@pytest.mark.parametrize("transfer", HDR, ids=["HLG", "PQ"])
def test_colours_survive_hdr(tmp_path, transfer):
    [picture] = pictures(write_hdr_video(tmp_path / "a.mov", scene(0)[0], transfer))
    assert difference(picture, scene(0)[0]) < 4


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_phone_video_is_turned_upright(tmp_path, turns, mirrored):
    def hold(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    [frame] = open_recording(write_video(tmp_path / "a.mp4", [scene(0)[0]], prepare=hold)).frames()
    assert difference(frame.picture, np.rot90(scene(0)[0], turns)[:, :: 1 - 2 * mirrored]) < 5


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(BARS[..., ::-1]).save(tmp_path / "a.JPG", exif=exif, quality=95)
    assert difference(pictures(tmp_path)[0], cv2.rotate(BARS, cv2.ROTATE_90_CLOCKWISE)) < 5


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times = [0, 0.1, 0.5, 0.6]
    _, output = process(write_video(tmp_path / "a.mkv", [BARS] * 4, times_s=times))
    with av.open(str(output)) as container:
        assert [frame.time for frame in container.decode()] == pytest.approx(times, abs=0.002)


@pytest.mark.parametrize("second_starts_s", [0, 5000])
def test_time_runs_on_through_files_that_were_joined(tmp_path, second_starts_s):
    parts = (
        write_video(tmp_path / "part.ts", [BARS] * 15, times_s=list(start_s + np.arange(15) / 30))
        for start_s in (0, second_starts_s)
    )
    (tmp_path / "joined.ts").write_bytes(b"".join(map(Path.read_bytes, parts)))
    with av.open(str(process(tmp_path / "joined.ts")[1])) as container:
        times = [frame.time for frame in container.decode()]
    assert times == pytest.approx(np.arange(30) / 30, abs=0.002)


def cut_off(path):
    write_video(path, [scene(n)[0] for n in range(10)], max_b_frames=0)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.avi"])
def test_a_cut_off_ending_gives_what_is_there(tmp_path, name):
    assert 3 <= len(pictures(cut_off(tmp_path / name))) < 10


def test_a_folder_plays_in_natural_order_past_strays_and_damage(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), np.full((8, 8, 3), number, np.uint8))
    for name in ("._frame1.png", "notes.txt", "frame3.png", "frame4.HEIC", "thumbnails.db3"):
        (tmp_path / name).write_text("not a picture")
    (tmp_path / "loop").symlink_to(".")
    result, output = process(tmp_path)
    assert [picture[0, 0, 0] for picture in read_video(output)] == [1, 2, 10]
    assert refused(result, "1 of 4 images") and "frame4.HEIC" in result.stderr


def test_bad_recordings_are_named(tmp_path):
    for name in ("text.mkv", "photo.heic"):
        (tmp_path / name).write_text("hello")
    cut_off(tmp_path / "cut.mp4")
    write_video(tmp_path / "wide.mkv", [np.zeros((16, 8200, 3), np.uint8)])
    (tmp_path / "empty").mkdir()
    Image.new("1", (9000, 10)).save(tmp_path / "wide.png")
    for name, message in [
        ("missing.mp4", "does not exist"),
        ("text.mkv", "as video"),
        ("cut.mp4", "if it was cut off, it lacks the index"),
        ("photo.heic", "export it as JPEG"),
        ("wide.mkv", "1 to 8192"),
        ("empty", "holds no images"),
        ("wide.png", "1 to 8192"),
    ]:
        result, output = process(tmp_path / name)
        assert refused(result, message) and name in result.stderr and not output.exists()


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
        "rtsp://admin:my 'hunter2'@cam/live",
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


@pytest.mark.parametrize(
    "words",
    [
        *("URL", "run URL", "run teleop URL", "segment URL -o a", "process a.mp4 -o URL"),
        *("record URL", "record xURL", "record --source admin:hunter2@127.0.0.1/live"),
    ],
)
def test_a_url_in_the_wrong_place_on_the_command_line_is_not_repeated(tmp_path, words):
    url = "rtsp://admin:hunter2@127.0.0.1/a.mp4"
    result = command(*words.replace("URL", url).split(), cwd=tmp_path)
    assert refused(result, "127.0.0.1") and "hunter2" not in result.stderr + result.stdout
