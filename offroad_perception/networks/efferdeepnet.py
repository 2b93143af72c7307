"""EfferDeepNet: the EfferNet backbone under ASPP and the DeepLabV3+ decoder.

The paper names the parts but gives no table of stages; docs/training.md lists what we chose.
"""

import torch
from timm.layers import EcaModule
from timm.models.ghostnet import GhostModule
from torch import Tensor, nn
from torchvision.models.segmentation.deeplabv3 import ASPP

from offroad_perception.networks.base import Network, conv_block, resize

STEM = 32
# expansion, channels, stride, blocks
FUSED_STAGES = ((1, 16, 1, 1), (4, 32, 2, 2), (4, 48, 2, 2))
GHOST_STAGES = ((4, 96, 2, 4), (6, 136, 1, 5), (6, 232, 1, 8), (6, 384, 1, 1))
SHALLOW_STAGES = 2  # the decoder's detail comes from here, at stride 4
ATROUS_RATES = (6, 12, 18)


class PyramidConv(nn.Module):
    """Half the channels see 3x3 and half 5x5, grouped so that the larger kernel costs no more."""

    def __init__(self, inputs: int, outputs: int, stride: int, depthwise: bool = False) -> None:
        super().__init__()
        self.depthwise = depthwise
        seen = inputs // 2 if depthwise else inputs
        self.levels = nn.ModuleList(
            nn.Conv2d(
                seen,
                outputs // 2,
                kernel,
                stride,
                padding=kernel // 2,
                groups=seen if depthwise else groups,
                bias=False,
            )
            for kernel, groups in ((3, 1), (5, 4))
        )
        self.finish = nn.Sequential(nn.BatchNorm2d(outputs), nn.SiLU(inplace=True))

    def forward(self, features: Tensor) -> Tensor:
        parts = features.chunk(2, 1) if self.depthwise else (features, features)
        levels = [level(part) for level, part in zip(self.levels, parts, strict=True)]
        return self.finish(torch.cat(levels, 1))


class MGPConv(nn.Module):
    """An inverted residual block with ECA. Fused, one pyramid convolution does the expanding."""

    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int, fused: bool) -> None:
        super().__init__()
        wide = inputs * expansion
        self.residual = stride == 1 and inputs == outputs
        if fused:
            self.layers = nn.Sequential(
                PyramidConv(inputs, wide, stride),
                EcaModule(wide),
                nn.Conv2d(wide, outputs, 1, bias=False),
                nn.BatchNorm2d(outputs),
            )
        else:
            self.layers = nn.Sequential(
                GhostModule(inputs, wide, act_layer=nn.SiLU),
                PyramidConv(wide, wide, stride, depthwise=True),
                EcaModule(wide),
                GhostModule(wide, outputs, act_layer=nn.Identity),
            )

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.layers(features)
        return features + change if self.residual else change


class EfferDeepNet(Network):
    backbone: nn.Sequential

    def __init__(self, classes: int) -> None:
        super().__init__()
        stem = nn.Conv2d(3, STEM, 3, 2, padding=1, bias=False)
        self.backbone = nn.Sequential(nn.Sequential(stem, nn.BatchNorm2d(STEM), nn.SiLU()))
        inputs = STEM
        for stage in FUSED_STAGES + GHOST_STAGES:
            expansion, outputs, stride, count = stage
            blocks = nn.Sequential()
            for _ in range(count):
                blocks.append(MGPConv(inputs, outputs, expansion, stride, stage in FUSED_STAGES))
                inputs, stride = outputs, 1
            self.backbone.append(blocks)
        self.aspp = ASPP(inputs, ATROUS_RATES, 256)
        self.detail = conv_block(FUSED_STAGES[SHALLOW_STAGES - 1][1], 48)
        self.decoder = nn.Sequential(
            conv_block(304, 304, 3, groups=304),
            conv_block(304, 256),
            conv_block(256, 256, 3, groups=256),
            conv_block(256, 256),
            nn.Conv2d(256, classes, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        stages = [images]
        for stage in self.backbone:
            stages.append(stage(stages[-1]))
        shallow = stages[SHALLOW_STAGES + 1]
        context = resize(self.aspp(stages[-1]), shallow.shape)
        return self.decoder(torch.cat([context, self.detail(shallow)], 1))
