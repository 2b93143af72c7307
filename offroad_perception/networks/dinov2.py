"""The teacher: a frozen DINOv2 from the hub under a small head, which is all that is stored."""

from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from offroad_perception.errors import loading
from offroad_perception.networks.base import WEIGHTS, Network, conv_block, resize, separable_block

PATCH = 14
LAYERS = (3, 6, 9, 12)
WIDTH = 192

transformers.logging.disable_progress_bar()


class DinoNetwork(Network):
    backbone: Any

    def __init__(self, size: str, classes: int) -> None:
        super().__init__()
        with loading(f"facebook/dinov2-{size}"):
            self.backbone = transformers.Dinov2Model.from_pretrained(
                f"facebook/dinov2-{size}", dtype=torch.float32
            ).requires_grad_(False)
        self.head = nn.Sequential(
            nn.Dropout2d(0.1),
            conv_block(len(LAYERS) * self.backbone.config.hidden_size, WIDTH),
            separable_block(WIDTH, WIDTH),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            separable_block(WIDTH, WIDTH // 2),
            nn.Conv2d(WIDTH // 2, classes, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        rows, columns = (max(1, round(side / PATCH)) for side in images.shape[-2:])
        patches = resize(images, (rows * PATCH, columns * PATCH))
        states = self.backbone(patches, output_hidden_states=True).hidden_states
        tokens = torch.cat([self.backbone.layernorm(states[layer][:, 1:]) for layer in LAYERS], 2)
        return self.head(tokens.unflatten(1, (rows, columns)).permute(0, 3, 1, 2))

    def save(self, folder: Path) -> None:
        save_model(self.head, str(folder / WEIGHTS))

    def load(self, folder: Path) -> None:
        load_model(self.head, folder / WEIGHTS)
