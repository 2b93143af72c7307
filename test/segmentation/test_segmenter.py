import re
import shutil

import cv2
import numpy as np
import pytest
import torch
from scenes import scene

from offroad_perception.errors import InputError
from offroad_perception.files import shipped
from offroad_perception.segmentation import segmenter as module
from offroad_perception.segmentation.cuda import TorchRuntime
from offroad_perception.segmentation.pace import Pace
from offroad_perception.segmentation.segmenter import Segmenter, choose_device
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.images import read_picture
from offroad_perception.training.datasets import open_dataset
from offroad_perception.training.evaluation import evaluate

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter(SegmenterSettings(device="cpu"))


def test_the_shipped_model_scores_on_ycor_what_its_card_says(segmenter, data):
    card = shipped("models", "offroad", "README.md").read_text()
    claimed = float(re.search(r"mIoU, 8 classes \| ([\d.]+)", card)[1])
    measured = evaluate(segmenter, open_dataset(data / "ycor" / "valid")).scores.miou
    assert claimed >= 50 and measured == pytest.approx(
        claimed, abs=0.3
    )  # bfloat16 moves it a little


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
        ),
    ],
)
def test_the_torch_path_agrees_with_the_cpu_runtime_through_changes_of_size(segmenter, device):
    runtime, picture = TorchRuntime(segmenter.model, device), scene(3)[0]
    large = picture.repeat(4, 0).repeat(4, 1)
    for frame, size in ((picture, (384, 224)), (large, (641, 481)), (large[:, ::-1], (641, 481))):
        ours, reference = segmenter(frame, size), runtime.segment(frame, size)
        same = ours.mask == reference.mask  # near-ties round either way, most of all in bfloat16
        assert same.mean() > 0.95 and same[reference.confidence > 0.6 * 255].mean() > 0.999
        for part in ("confidence", "concern"):
            assert np.abs(getattr(ours, part).astype(int) - getattr(reference, part)).mean() < 4


def test_half_precision_gives_the_masks_of_float32(segmenter, data):
    half, full = (TorchRuntime(segmenter.model, "cpu", half) for half in (True, False))
    pictures = map(read_picture, sorted((data / "ycor" / "valid").glob("*/rgb.jpg"))[::72])
    masks = [[each.segment(one, (384, 224)).mask for each in (half, full)] for one in pictures]
    assert np.mean([first == second for first, second in masks]) >= 0.995


def test_running_out_of_memory_costs_one_frame(segmenter, monkeypatch):
    runtime, picture = TorchRuntime(segmenter.model, "cpu"), scene(3)[0]
    expected = runtime.segment(picture, (96, 64)).mask

    def exhausted(*arguments, **options):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(torch, "stack", exhausted)
        with pytest.raises(InputError, match="out of memory"):
            runtime.segment(picture, (96, 64))
    assert np.array_equal(runtime.segment(picture, (96, 64)).mask, expected)


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (128, 0), (15, 8)])
def test_a_blank_picture_is_never_confident(segmenter, level, noise):
    picture = (
        np.random.default_rng(0).normal(level, noise, (720, 1280, 3)).clip(0, 255).astype(np.uint8)
    )
    assert not segmenter(picture).confidence.any()


@pytest.mark.parametrize("colour", [(40, 60, 80), (110, 130, 190), (240, 235, 235), (30, 90, 40)])
def test_mud_a_hand_snow_or_a_leaf_on_the_lens_is_never_confident_trail(segmenter, colour):
    route = segmenter.classes.table("role") == "route"
    for seed in range(5):
        shades = np.random.default_rng(seed).uniform(0.5, 1, (3, 4, 1)) * colour
        covered = segmenter(cv2.resize(shades, (640, 360)).astype(np.uint8))
        assert not (route[covered.mask] & (covered.confidence > 127)).any()


def test_a_dim_picture_is_not_taken_for_blank(segmenter):
    assert segmenter(scene(0)[0] // 6).confidence.any()


@without_gpu
def test_auto_warns_of_a_gpu_it_cannot_use_and_cuda_is_an_error(monkeypatch):
    monkeypatch.setattr(module, "GPU_DEVICE_FILES", ())
    assert choose_device("auto") == ("cpu", "")
    monkeypatch.setattr(module, "GPU_DEVICE_FILES", ("null",))
    device, warning = choose_device("auto")
    assert device == "cpu" and "finds no usable NVIDIA GPU" in warning
    with pytest.raises(InputError, match="device is cuda, but"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("cpu.onnx", lambda content: content[:-1], "cpu.onnx is damaged"),
        ("model.safetensors", None, "model.safetensors is missing"),
        ("model.yaml", lambda content: content.replace(b"version: 1", b"version: 2"), "version 2"),
        (
            "model.yaml",
            lambda content: content.replace(b"width: 384", b"width: 512"),
            "must give the size",
        ),
        (
            "model.yaml",
            lambda content: content.replace(b"classes:\n", b"classes:\n- {name: x}\n"),
            "10 classes",
        ),
    ],
)
def test_a_folder_that_is_not_whole_is_refused(tmp_path, file, change, message):
    folder = shutil.copytree(shipped("models", "offroad"), tmp_path / "model")
    if change:
        (folder / file).write_bytes(change((folder / file).read_bytes()))
    else:
        (folder / file).unlink()
    with pytest.raises(InputError, match=message):
        Segmenter(SegmenterSettings(model=str(folder), device="cpu"))


@pytest.mark.parametrize(("frame_rate", "masks"), [(10, 100), (30, 160), (60, 160)])
def test_the_pace_is_the_rate_asked_for_or_every_frame(frame_rate, masks):
    pace = Pace()
    assert sum(
        pace.due(index / frame_rate, 16) for index in range(10 * frame_rate)
    ) == pytest.approx(masks, abs=1)
