"""Frame in, mask out, on whichever device suits."""

import logging
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from offroad_perception.arrays import Array, Picture
from offroad_perception.errors import InputError
from offroad_perception.segmentation.lookup import find_model, with_cpu_form
from offroad_perception.segmentation.result import Segmentation
from offroad_perception.segmentation.settings import SegmenterSettings

log = logging.getLogger(__name__)

GPU_DEVICE_FILES = ("nvidia[0-9]*", "nvgpu", "nvhost-gpu", "dxg")  # desktop, Jetson, WSL
MIN_CONTRAST = 3.0  # grey levels of standard deviation; a lens cap or a white-out has fewer


class Runtime(Protocol):
    def log_probabilities(self, picture: Picture) -> Array: ...

    def segment(self, picture: Picture, size: tuple[int, int]) -> Segmentation: ...


class Segmenter:
    def __init__(self, settings: SegmenterSettings) -> None:
        self.model = find_model(settings)
        self.classes = self.model.classes
        self.device, self.warning = choose_device(settings.device)
        self.runtime: Runtime
        if self.device == "cuda":
            from offroad_perception.segmentation.cuda import TorchRuntime

            self.runtime = TorchRuntime(self.model)
        else:
            from offroad_perception.segmentation.cpu import CpuRuntime

            self.runtime = CpuRuntime(with_cpu_form(self.model), settings.threads)
        if self.warning:
            log.warning(self.warning)
        log.info("%s network on %s", self.model.design.network, self.device)

    def __call__(self, picture: Picture, size: tuple[int, int] | None = None) -> Segmentation:
        """`picture` segmented, at `size` (width, height) or else at the network's input size."""
        result = self.runtime.segment(picture, size or self.model.design.size)
        if is_blank(picture):  # whatever a network makes of nothing, it is not to be believed
            nothing = np.zeros_like(result.mask)
            return Segmentation(result.mask, confidence=nothing, concern=~nothing)
        return result


def is_blank(picture: Picture) -> bool:
    sample = cv2.resize(picture, (48, 32), interpolation=cv2.INTER_NEAREST)
    # Averaging takes out the noise of a sensor at full gain in the dark.
    _, deviation = cv2.meanStdDev(cv2.resize(sample, (12, 8), interpolation=cv2.INTER_AREA))
    return bool(deviation.max() < MIN_CONTRAST)


def choose_device(wanted: str) -> tuple[str, str]:
    """The device to use, and a warning if a GPU is there but cannot be used."""
    present = any(any(Path("/dev").glob(pattern)) for pattern in GPU_DEVICE_FILES)
    if wanted == "cpu" or (wanted == "auto" and not present):  # without importing torch
        return "cpu", ""
    problem = _cuda_problem()
    if not problem:
        return "cuda", ""
    if wanted == "cuda":
        raise InputError(f"device is cuda, but {problem}")
    return "cpu", f"a GPU is present, but {problem}; using the CPU"


def _cuda_problem() -> str:
    try:
        import timm  # noqa: F401
        import torch
    except ImportError as error:
        return f"{error.name} is not installed (pip install '.[torch]' in the package's folder)"
    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no usable NVIDIA GPU"
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError as error:
        return f"torch cannot run on it: {str(error).splitlines()[0]}"
    return ""
