"""The verbs that need neither ROS nor torch, through the real command."""

import json
import os
import shutil
import signal
import sys

import av
import cv2
import numpy as np
import pytest
import yaml
from harness import COMMAND, command, finish, refused, wait_for
from PIL import Image
from scenes import BARS, SIZE, difference, read_video, scene, write_video

from offroad_perception.files import shipped
from offroad_perception.recording.recorder import Take
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.terrain.calibration_file import read_calibration
from offroad_perception.video.settings import LIVE_CODECS


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    pictures = [scene(index / 15)[0] for index in range(12)]
    return write_video(tmp_path_factory.mktemp("clip") / "my drive.mp4", pictures)


def test_segment_numbers_a_videos_masks(clip, tmp_path):
    assert command("segment", clip, "-o", tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"{n:06}.png" for n in range(12)]
    with Image.open(tmp_path / "000000.png") as mask:
        assert mask.mode == "P" and mask.size == SIZE
        assert (np.asarray(mask) == scene(0)[1]).mean() > 0.7
        assert np.array_equal(
            np.asarray(mask.convert("RGB"))[..., ::-1], shipped_classes().paint(np.asarray(mask))
        )


def test_segment_replaces_its_own_masks_and_tells_of_those_left_over(clip, tmp_path):
    command("segment", clip, "-o", tmp_path)
    result = command("segment", write_video(tmp_path / "a.mp4", [scene(9)[0]] * 2), "-o", tmp_path)
    assert result.returncode == 0 and "10 more there, from 000002.png on" in result.stdout


def test_segment_names_masks_after_images_and_never_overwrites_one(tmp_path):
    images = tmp_path / "images"
    (images / "day 2").mkdir(parents=True)
    cv2.imwrite(str(images / "a.b.png"), scene(0)[0])
    cv2.imwrite(str(images / "day 2" / "c.JPG"), cv2.resize(scene(0)[0], (641, 481)))
    assert command("segment", images, "-o", tmp_path / "masks").returncode == 0
    assert cv2.imread(str(tmp_path / "masks/day 2/c.png")).shape == (481, 641, 3)
    assert (tmp_path / "masks/a.b.png").exists()

    assert refused(command("segment", images, "-o", images), "would overwrite")
    assert np.array_equal(cv2.imread(str(images / "a.b.png")), scene(0)[0])
    cv2.imwrite(str(images / "a.b.jpg"), scene(0)[0])
    assert refused(command("segment", images / "a.b.jpg", "-o", images), "a.b.png is no mask")
    assert refused(command("segment", images, "-o", tmp_path / "masks"), "share its name")


@pytest.mark.parametrize(
    ("codec", "name"), [("h264", "a.mp4"), ("h265", "a.mov"), ("av1", "a.mp4"), ("vp9", "a.webm")]
)
def test_process_keeps_every_frame_its_time_and_the_trail(clip, tmp_path, codec, name):
    result = command("process", clip, "-o", tmp_path / name, "--codec", codec, "--bitrate", "2M")
    assert result.returncode == 0, result.stderr
    with av.open(str(tmp_path / name)) as container:
        assert [frame.time for frame in container.decode()] == pytest.approx(
            np.arange(12) / 30, abs=1e-3
        )
    ahead = np.s_[130:, 120:200]
    assert difference(read_video(tmp_path / name)[-1][ahead], read_video(clip)[-1][ahead]) < 7


def test_process_is_lossless_in_ffv1(clip, tmp_path):
    command("process", clip, "-o", tmp_path / "a.mkv", "--codec", "ffv1", "--style", "camera")
    assert np.array_equal(read_video(tmp_path / "a.mkv"), read_video(clip))


def test_a_phones_4k_video_comes_out_upright_in_its_colours(tmp_path):
    bars = cv2.resize(BARS, (3840, 2160), interpolation=cv2.INTER_NEAREST)

    def as_a_phone_does(stream):
        stream.set_display_rotation(-90)
        stream.options["preset"] = "ultrafast"

    clip = write_video(
        tmp_path / "in.mov", [bars], prepare=as_a_phone_does, pix_fmt="yuv420p10le", colorspace=1
    )
    result = command("process", clip, "-o", tmp_path / "out.mp4", "--style", "camera")
    assert result.returncode == 0, result.stderr
    [picture] = read_video(tmp_path / "out.mp4")
    assert picture.shape == (3840, 2160, 3)
    assert np.abs(picture[480::960, 1080].astype(int) - BARS[32, 16::32]).max() <= 6


@pytest.mark.parametrize("codec", LIVE_CODECS)
@pytest.mark.parametrize("name", ["atv_chase_b", "forest_road_10hz"])
def test_process_keeps_to_the_bitrate_on_hard_footage(data, tmp_path, name, codec):
    clip, output = data / "video" / f"{name}.mp4", tmp_path / "a.mp4"
    command("process", clip, "-o", output, "--bitrate=400k", "--style=camera", f"--codec={codec}")
    with av.open(str(output)) as container:
        assert container.streams.video[0].bit_rate == pytest.approx(400_000, rel=0.1)


def test_segment_refuses_weights_that_are_not_the_models_own(clip, tmp_path):
    model = shutil.copytree(shipped("models", "offroad"), tmp_path / "model")
    with (model / "cpu.onnx").open("ab") as weights:
        weights.write(b"\0")
    assert refused(command("segment", clip, "-o", tmp_path / "masks", "--model", model), "cpu.onnx")


def test_segment_refuses_more_classes_than_a_mask_can_hold(clip, tmp_path):
    classes = tmp_path / "classes.yaml"
    classes.write_text(yaml.safe_dump({"classes": [{"name": f"c{n}"} for n in range(256)]}))
    assert refused(command("segment", clip, "-o", tmp_path, "--classes", classes), "2 to 255")


def test_process_refuses_mistakes_and_leaves_nothing(clip, tmp_path):
    before = clip.read_bytes()
    assert refused(command("process", clip, "-o", clip), "is the input")
    assert refused(
        command("process", clip, "-o", tmp_path / "a.mp4", "--codec", "ffv1"), "end in .mkv"
    )
    assert refused(command("process", clip, "-o", tmp_path / "a.mp4", "--style", "sof"), "'soft'")
    assert refused(
        command("process", clip, "-o", tmp_path / "a.mp4", "--model", tmp_path), "not a model"
    )
    assert clip.read_bytes() == before and not list(tmp_path.iterdir())


def test_compare_gives_both_scorings_at_the_rates_achieved(clip, tmp_path):
    result = command("compare", clip, "-o", tmp_path, "--codecs", "h264", "--bitrates", "150k, 20M")
    assert result.returncode == 0, result.stderr
    folder = tmp_path / "my drive"
    results = json.loads((folder / "results.json").read_text())
    trials = {(trial["style"], trial["asked"]): trial for trial in results["trials"]}
    flat, plain = trials["flat", 20_000_000], trials["camera", 20_000_000]
    assert flat["composite"]["background"] > flat["camera"]["background"] + 10
    assert plain["camera"] == plain["composite"] and plain["camera"]["vmaf"] > 90
    assert plain["camera"]["region"] > trials["camera", 150_000]["camera"]["region"] + 5
    assert trials["semantic", 20_000_000]["achieved"] < 10_000_000
    assert (
        results["lossless"]["semantic"]
        < results["lossless"]["flat"]
        < results["lossless"]["camera"]
    )
    assert all(
        title in result.stdout
        for title in ("Against the camera", "Against the composite", "BD-rates")
    )
    assert cv2.imread(str(folder / "side-by-side.png")).shape[1] > 2 * SIZE[0]
    assert (folder / "curves.png").exists()


def test_compare_puts_no_pictures_among_its_input(tmp_path):
    (tmp_path / "frames").mkdir()
    cv2.imwrite(str(tmp_path / "frames" / "curves.png"), scene(0)[0])
    assert refused(command("compare", tmp_path / "frames", "-o", tmp_path), "would overwrite")
    assert np.array_equal(cv2.imread(str(tmp_path / "frames" / "curves.png")), scene(0)[0])


def test_record_is_lossless_keeps_a_short_clip_marked_and_adds_to_a_folder(clip, tmp_path):
    for _ in range(2):
        assert command("record", "--source", clip, "-o", tmp_path, "--clip-s", 0.3).returncode == 0
    assert np.array_equal(
        read_video(tmp_path / "clip-0003.mkv") + read_video(tmp_path / "clip-0004.mkv"),
        read_video(clip),
    )
    whole, short = (yaml.safe_load((tmp_path / f"clip-000{n}.yaml").read_text()) for n in (1, 2))
    assert (
        whole["version"] == 1 and len(whole["stamps_s"]) == 9 and "cut short" not in whole["faults"]
    )
    assert len(short["stamps_s"]) == 3 and "cut short" in short["faults"]


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
def test_however_record_ends_its_clips_play_and_carry_their_calibration(programs, tmp_path, end):
    options = "record --source sim --image-width 320 --image-height 180 --clip-s 0.5"
    recorder = programs.program(*COMMAND, *options.split(), "-o", tmp_path)
    wait_for(lambda: any(tmp_path.glob(".clip-0002.*.partial.mkv")))
    recorder.process.send_signal(end)
    recorder.wait()
    clips = sorted(tmp_path.glob("clip-*.mkv"))
    assert len(clips) >= 1 + (end == signal.SIGINT) and all(map(read_video, clips))
    lenses = [read_calibration(path) for path in tmp_path.glob("clip-*.yaml")]
    assert lenses and all(lens.fx == pytest.approx(160) for lens in lenses)


def test_a_disk_that_takes_no_more_is_one_line_and_spares_earlier_clips(clip, tmp_path):
    import resource

    command("record", "--source", clip, "-o", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = command(
        *("record", "--source", clip, "-o", tmp_path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert refused(result, "File too large")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("take", "faults"),
    [
        (Take(3, 10, [0, 0, 0], [0, 0.1, 0.2], 0.305), []),
        (Take(3, 10, [0, 0, 0], [0, 0.1, 0.2], 0.309), ["overran its length by 3.0%"]),
        (Take(3, 10, [0, 0], [0, 0.1, 0.2], 0.3), ["dropped 1 frames with the buffer full"]),
        (Take(3, 10, [0, 0, 0], [0, 0.1, 0.4], 0.3), ["the source dropped 2 frames"]),
    ],
)
def test_a_clips_faults(take, faults):
    assert take.faults == faults


@pytest.mark.parametrize("verb", ["segment", "process"])
def test_needs_no_ros_or_torch_and_opens_no_connection(clip, tmp_path, verb):
    program = f"""
import os, sys
sys.modules.update(dict.fromkeys(["rclpy", "sensor_msgs", "torch"]))
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork", "subprocess.Popen"):
        print(event, arguments, flush=True)
        os._exit(9)
sys.addaudithook(refuse)
from offroad_perception.cli.main import main
sys.exit(main({[verb, str(clip), "-o", str(tmp_path / "out.mp4"), "--device", "cpu"]}))
"""
    # With no consent file at home and no CI variable, OpenVINO would report its import.
    environment = {"HOME": str(tmp_path), "PATH": os.defpath, "PYTHONPATH": ":".join(sys.path)}
    assert finish(sys.executable, "-c", program, env=environment).returncode == 0


def test_a_verb_that_needs_torch_names_the_extra(tmp_path):
    program = f"""
import sys
sys.modules["torch"] = None
from offroad_perception.cli.main import main
sys.exit(main(["train", ".", "-o", {str(tmp_path)!r}]))
"""
    result = finish(sys.executable, "-c", program)
    assert refused(result, "pip install '.[torch]'")
