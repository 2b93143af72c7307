"""Which layers learn, how fast, and at what precision."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from offroad_perception.errors import InputError
from offroad_perception.segmentation.scoring import Scorer
from offroad_perception.training.recipe import Recipe


def freeze(network: nn.Module, patterns: tuple[str, ...]) -> None:
    parameters = dict(network.named_parameters())
    for pattern in patterns:
        if not (names := [name for name in parameters if fnmatch(name, pattern)]):
            raise InputError(
                f"frozen: '{pattern}' matches no weights; the first are {next(iter(parameters))}"
            )
        for name in names:
            parameters[name].requires_grad_(False)
    if not any(each.requires_grad for each in parameters.values()):
        raise InputError("frozen: no weights are left to learn")


def new_optimiser(scorer: Scorer, recipe: Recipe) -> torch.optim.Optimizer:
    """Each group's `share` is its share of the learning rate."""
    backbone = set(scorer.network.backbone.parameters())  # type: ignore[union-attr]
    groups: dict[tuple[bool, float], list[Tensor]] = defaultdict(list)
    for each in scorer.parameters():
        if each.requires_grad:
            groups[each.ndim <= 1, recipe.backbone_rate if each in backbone else 1].append(each)
    return torch.optim.AdamW(
        [
            {"params": learnt, "share": share, "weight_decay": 0 if bias else recipe.weight_decay}
            for (bias, share), learnt in sorted(groups.items())
        ],
        foreach=True,
    )


@contextmanager
def learning(scorer: Scorer) -> Iterator[None]:
    """Training mode, in which frozen batch norms keep their statistics too."""
    scorer.train()
    for layer in scorer.modules():
        if isinstance(layer, nn.BatchNorm2d) and not layer.weight.requires_grad:
            layer.eval()
    slow: list[Any] = list(filter(_slow_in_bfloat16, scorer.modules()))
    for layer in slow:
        layer.forward = partial(_in_float32, layer.forward)
    try:
        yield
    finally:
        for layer in slow:
            del layer.forward


def _slow_in_bfloat16(layer: nn.Module) -> bool:
    """On a CPU, a strided or large depthwise convolution's gradient is up to 20 times as slow."""
    if not (isinstance(layer, nn.Conv2d) and layer.weight.is_cpu and layer.weight.requires_grad):
        return False
    return layer.groups > 1 and (max(layer.stride) > 1 or max(layer.kernel_size) > 3)


def _in_float32(forward: Any, features: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return forward(features.float()).to(features.dtype)
