"""The distillation paper's student: EfficientNet under a U-Net decoder."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from offroad_perception.errors import loading
from offroad_perception.networks.base import Network, conv_block, resize

BACKBONES = {
    "b0": "efficientnet_b0.ra_in1k",
    "b3": "efficientnet_b3.ra2_in1k",
    "b5": "tf_efficientnet_b5.ra_in1k",
    "b7": "tf_efficientnet_b7.ra_in1k",
}
DECODER = (256, 128, 64, 32)  # channels at strides 16, 8, 4 and 2


class EfficientUNet(Network):
    backbone: Any

    def __init__(self, size: str, classes: int, pretrained: bool) -> None:
        super().__init__()
        with loading(f"timm/{BACKBONES[size]}"):
            self.backbone = timm.create_model(BACKBONES[size], pretrained, features_only=True)
        deepest, *skips = reversed(self.backbone.feature_info.channels())
        self.decoder = nn.ModuleList(
            nn.Sequential(conv_block(below + skip, width, 3), conv_block(width, width, 3))
            for below, skip, width in zip((deepest, *DECODER), skips, DECODER, strict=False)
        )
        self.classify = nn.Conv2d(DECODER[-1], classes, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        features, *skips = reversed(self.backbone(images))
        for skip, block in zip(skips, self.decoder, strict=True):
            features = block(torch.cat([resize(features, skip.shape), skip], 1))
        return self.classify(features)
