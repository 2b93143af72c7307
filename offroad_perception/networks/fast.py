"""Our own networks, for one CPU thread: MobileNetV3, slimmed or whole, under a feature pyramid."""

from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn

from offroad_perception.errors import loading
from offroad_perception.networks.base import Network, conv_block, resize, separable_block

BACKBONE = "mobilenetv3_large_100.ra_in1k"
TAPS = {5: 160, 4: 112, 2: 40, 1: 24}  # stage: channels, from stride 32 down to stride 4
PYRAMID = (64, 64, 48, 24)


class Backbone(nn.ModuleList):
    def __init__(self, pretrained: bool, whole: bool) -> None:
        with loading(f"timm/{BACKBONE}"):
            mobilenet = timm.create_model(BACKBONE, pretrained=pretrained)
        first, *stages = mobilenet.blocks[: max(TAPS) + 1]
        for stage in [] if whole else stages:
            for block in stage:
                _slim(block, kept=0.5)
        super().__init__([nn.Sequential(mobilenet.conv_stem, mobilenet.bn1, first), *stages])

    def forward(self, images: Tensor) -> list[Tensor]:
        stages = [images]
        for stage in self:
            stages.append(stage(stages[-1]))
        return [stages[tap + 1] for tap in TAPS]


class Pyramid(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        deepest, *finer = TAPS.values()
        self.context = nn.Conv2d(deepest, PYRAMID[0], 1)
        self.top = conv_block(deepest, PYRAMID[0])
        self.lateral = nn.ModuleList(map(conv_block, finer, PYRAMID[1:]))
        widths = pairwise((*PYRAMID[1:], PYRAMID[-1]))
        self.merge = nn.ModuleList(separable_block(*pair) for pair in widths)
        self.classify = nn.Conv2d(PYRAMID[-1], classes, 1)

    def forward(self, taps: list[Tensor]) -> Tensor:
        merged = self.top(taps[0]) + self.context(taps[0].mean((2, 3), keepdim=True))
        for tap, lateral, merge in zip(taps[1:], self.lateral, self.merge, strict=True):
            merged = merge(resize(merged, tap.shape) + lateral(tap))
        return self.classify(merged)


class FastNetwork(Network):
    def __init__(self, classes: int, pretrained: bool, whole: bool = False) -> None:
        super().__init__()
        self.backbone, self.decoder = Backbone(pretrained, whole), Pyramid(classes)
        self.whole = whole

    def forward(self, images: Tensor) -> Tensor:
        return self.decoder(self.backbone(images))


@torch.no_grad()
def _slim(block: Any, kept: float) -> None:
    """Keep the expanded channels that contribute most to an inverted residual block's output."""
    strength = block.bn2.weight.abs() * block.conv_pwl.weight.flatten(1).norm(dim=0)
    count = 8 * round(len(strength) * kept / 8)  # whole SIMD registers
    channels = strength.topk(count).indices.sort().values
    producers = [block.conv_pw, block.bn1, block.conv_dw, block.bn2]
    consumers = [block.conv_pwl]
    if not isinstance(block.se, nn.Identity):
        producers.append(block.se.conv_expand)
        consumers.append(block.se.conv_reduce)
    for layer in producers:
        for tensor in (*layer.parameters(), *layer.buffers()):
            if tensor.ndim:
                tensor.data = tensor.data[channels]
        layer.out_channels = layer.num_features = count
    for layer in consumers:
        layer.weight.data = layer.weight.data[:, channels]
        layer.in_channels = count
    block.conv_dw.in_channels = block.conv_dw.groups = count
