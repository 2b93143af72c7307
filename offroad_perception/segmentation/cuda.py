"""Segmentation on a GPU: one upload of bytes, one CUDA graph, one download of bytes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from offroad_perception.arrays import Array, Picture, halvings
from offroad_perception.errors import InputError
from offroad_perception.networks.base import resize
from offroad_perception.segmentation.folder import ModelFolder
from offroad_perception.segmentation.result import Segmentation, concerning
from offroad_perception.segmentation.scoring import stored_scorer

WARM_UP_RUNS = 3  # cuDNN picks its kernels in these; it cannot while a graph is captured


@dataclass(frozen=True)
class _Plan:
    """Buffers and graph for one size of frame and one of result."""

    shapes: tuple[tuple[int, ...], tuple[int, int]]
    staged: Tensor
    frame: Tensor
    result: Tensor
    fetched: Tensor
    graph: torch.cuda.CUDAGraph | None


class TorchRuntime:
    """On the device "cpu" it does the same without a graph, and by default in float32."""

    def __init__(self, model: ModelFolder, device: str = "cuda", half: bool = False) -> None:
        self._device, self._on_gpu = device, device != "cpu"
        self._dtype = torch.float16 if half or self._on_gpu else torch.float32
        self._size = model.design.size
        self._scorer = stored_scorer(model).to(device, self._dtype)
        self._scorer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._concerning = torch.from_numpy(concerning(model.classes)).to(device)[:, None, None]
        self._plan: _Plan | None = None

    @torch.inference_mode()
    def log_probabilities(self, picture: Picture) -> Array:
        return self._scores(torch.tensor(picture, device=self._device))[0].cpu().numpy()

    @torch.inference_mode()
    def segment(self, picture: Picture, size: tuple[int, int]) -> Segmentation:
        try:
            if self._plan is None or self._plan.shapes != (picture.shape, size):
                self._plan = None  # free its memory first
                self._plan = self._make_plan(picture.shape, size)
            plan = self._plan
            np.copyto(plan.staged.numpy(), picture)
            plan.frame.copy_(plan.staged, non_blocking=True)
            if plan.graph:
                plan.graph.replay()
            else:
                plan.result.copy_(self._reduce(plan.frame, size))
            plan.fetched.copy_(plan.result)
        except torch.OutOfMemoryError:
            self._plan = None
            torch.cuda.empty_cache()
            raise InputError("the GPU is out of memory; will try again on the next frame") from None
        return Segmentation(*plan.fetched.numpy().copy())

    def _make_plan(self, shape: tuple[int, ...], size: tuple[int, int]) -> _Plan:
        staged = torch.zeros(shape, dtype=torch.uint8, pin_memory=self._on_gpu)
        frame = staged.to(self._device, copy=True)
        graph = None
        if self._on_gpu:
            with torch.backends.cudnn.flags(enabled=True, benchmark=True):
                for _ in range(WARM_UP_RUNS):
                    self._reduce(frame, size)
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    result = self._reduce(frame, size)
        else:
            result = self._reduce(frame, size)
        fetched = torch.empty(result.shape, dtype=torch.uint8, pin_memory=self._on_gpu)
        return _Plan((shape, size), staged, frame, result, fetched, graph)

    def _scores(self, frame: Tensor) -> Tensor:
        image = frame[None].permute(0, 3, 1, 2).to(self._dtype)
        for _ in range(halvings((frame.shape[1], frame.shape[0]), self._size)):
            image = resize(image, [side // 2 for side in image.shape])
        rgb = resize(image, self._size[::-1]).flip(1)
        return functional.log_softmax(self._scorer(rgb.permute(0, 2, 3, 1)), 1, dtype=torch.float32)

    def _reduce(self, frame: Tensor, size: tuple[int, int]) -> Tensor:
        scores = self._scores(frame)
        concern = (scores.exp() * self._concerning).sum(1, keepdim=True)
        enlarged = resize(torch.cat([scores, concern], 1), size[::-1])[0]
        best, mask = enlarged[:-1].max(0)
        return torch.stack([mask, 255 * best.exp(), 255 * enlarged[-1]]).round().to(torch.uint8)
