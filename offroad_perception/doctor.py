"""Checks of this machine. Each imports what it checks, so one broken package stops no other."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from offroad_perception.errors import InputError, one_line
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.settings import CameraSettings
from offroad_perception.video.settings import LIVE_CODECS, VideoSettings

PACKAGES = {"numpy": "numpy", "cv2": "opencv-python-headless", "av": "av", "openvino": "openvino"}
LEAST_SHARED_MB = 60
IMPORT_TIMEOUT_S = 120


@dataclass(frozen=True)
class Finding:
    subject: str
    state: str  # ok, note (something optional is missing) or FAIL
    detail: str
    fix: str = ""


def examine(camera: CameraSettings, model: SegmenterSettings) -> Iterator[Finding]:
    checks: dict[str, tuple[Callable[[], Iterator[Finding]], str]] = {
        "ROS": (_ros, ""),
        "packages": (_packages, ""),
        "GPU": (lambda: _gpu(model.device), "use device:=cpu, or mend the driver and torch"),
        "encoders": (_encoders, "install PyAV's wheel: pip install --force-reinstall av"),
        "shared memory": (_shared_memory, "mount a tmpfs at /dev/shm"),
        "camera": (lambda: _camera(camera), ""),
        "model": (lambda: _model(model), "copy the whole model folder again, or reinstall"),
    }
    for subject, (check, fix) in checks.items():
        try:
            yield from check()
        except (InputError, OSError) as error:
            yield Finding(subject, "FAIL", one_line(error), fix)
        except ImportError as error:
            yield Finding(subject, "FAIL", f"not checked: {error.name} cannot load", "see packages")


def _import(module: str, python: str = sys.executable) -> tuple[bool, str]:
    """Its version, or why it cannot load. In another process, since a mismatch can crash."""
    code = f"import offroad_perception, {module} as m; print(getattr(m, '__version__', ''))"
    try:
        result = subprocess.run(
            [python, "-c", code], capture_output=True, text=True, timeout=IMPORT_TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        return False, f"still loading after {IMPORT_TIMEOUT_S} s"
    if result.returncode == 0:
        return True, result.stdout.strip()
    return False, (result.stderr.strip().splitlines() or ["it crashed"])[-1]


def _ros() -> Iterator[Finding]:
    works, detail = _import("rclpy.node")
    if not works:
        yield Finding("ROS", "FAIL", detail, "source /opt/ros/jazzy/setup.bash, or use `make demo`")
        return
    yield Finding("ROS", "ok", os.environ.get("ROS_DISTRO", "rclpy, with no ROS 2 sourced"))
    for module, fix in (
        ("launch_ros", "for the launch files, source a full ROS 2; `run` works without"),
        ("tf2_ros", "for poses from tf, install ros-jazzy-tf2-ros-py; odometry works without"),
    ):
        if not _import(module)[0]:
            yield Finding("ROS", "note", f"no {module}", fix)
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(":")):
        if (node := Path(prefix, "lib/offroad_perception/segmentation")).exists():
            python = node.read_text().splitlines()[0].removeprefix("#!")
            if missing := [
                each
                for each in ("openvino", "torch")
                if _import(each)[0] and not _import(each, python)[0]
            ]:
                detail = f"launched nodes run {python}, which has no {' or '.join(missing)}"
                yield Finding(
                    "ROS", "FAIL", detail, f"build again with {sys.executable} -m colcon build"
                )


def _packages() -> Iterator[Finding]:
    for module, package in PACKAGES.items():
        works, detail = _import(module)
        if works:
            yield Finding("packages", "ok", f"{module} {detail}")
        else:
            mismatch = module != "numpy" and "numpy" in detail.lower()
            fix = "pip install 'numpy<2'" if mismatch else f"pip install {package}"
            yield Finding("packages", "FAIL", f"{module}: {detail}", fix)
    works, detail = _import("torchvision")
    fix = "" if works else "for training and CUDA, pip install '.[torch]'"
    yield Finding("packages", "ok" if works else "note", f"torchvision {detail}", fix)


def _gpu(wanted: str) -> Iterator[Finding]:
    from offroad_perception.segmentation.segmenter import choose_device

    device, warning = choose_device("cuda" if wanted == "cuda" else "auto")
    if warning:
        yield Finding("GPU", "FAIL", warning, "install the torch build for this GPU's driver")
    else:
        yield Finding(
            "GPU", "ok", "torch can use it" if device == "cuda" else "none; using the CPU"
        )


def _encoders() -> Iterator[Finding]:
    import numpy as np

    from offroad_perception.video.encoder import Encoder

    for codec in LIVE_CODECS:
        encoder = Encoder(VideoSettings(codec=codec))
        encoder.encode(np.zeros((360, 640, 3), np.uint8), 0)
        yield Finding("encoders", "ok", f"{codec} through {encoder.name}")


def _shared_memory() -> Iterator[Finding]:
    free_mb = shutil.disk_usage("/dev/shm").free >> 20
    fix = "with no node running, `fastdds shm clean`; give a container --shm-size=512m"
    enough = free_mb >= LEAST_SHARED_MB
    yield Finding(
        "shared memory", "ok" if enough else "FAIL", f"{free_mb} MB free", "" if enough else fix
    )


def _camera(settings: CameraSettings) -> Iterator[Finding]:
    from offroad_perception.sources.opening import calibration_of, open_source

    size = None
    try:
        source = open_source(settings)
        size = next(source.frames()).size
        yield Finding("camera", "ok", "{}x{} frames".format(*size))
    except InputError as error:
        yield Finding("camera", "FAIL", str(error), "check the camera or file, or give --source")
    fix = "calibrate with ROS's camera_calibration, and give its file as --calibration"
    try:
        if (calibration := calibration_of(source if size else None, settings)) is None:
            yield Finding("calibration", "note", "none given, so there will be no costmap", fix)
        else:
            calibration.for_frames(*size or (calibration.width, calibration.height))
            yield Finding(
                "calibration",
                "ok",
                f"{calibration.model}, {calibration.width}x{calibration.height}",
            )
    except InputError as error:
        yield Finding("calibration", "FAIL", str(error), fix)


def _model(settings: SegmenterSettings) -> Iterator[Finding]:
    import numpy as np

    from offroad_perception.segmentation.segmenter import Segmenter

    if settings.device == "cuda":  # a missing GPU has been reported, and is not the model's fault
        settings = replace(settings, device="auto")
    segmenter = Segmenter(settings)
    segmenter(np.zeros((360, 640, 3), np.uint8))
    network, classes = segmenter.model.design.network, len(segmenter.classes)
    yield Finding("model", "ok", f"{network}, {classes} classes, on {segmenter.device}")
