"""A network together with its preprocessing, in torch: what training, CUDA and export all run."""

import torch
from torch import Tensor, nn

from offroad_perception.networks.base import Network
from offroad_perception.networks.catalogue import load_network
from offroad_perception.segmentation.folder import Design, ModelFolder


class Scorer(nn.Module):
    """RGB pictures (n, height, width, 3), from 0 to 255, in; calibrated logits out."""

    scale: Tensor
    shift: Tensor

    def __init__(self, network: nn.Module, design: Design) -> None:
        super().__init__()
        self.network, self.design = network, design
        mean, std = (torch.tensor(each)[:, None, None] for each in (design.mean, design.std))
        self.register_buffer("scale", 1 / std, persistent=False)
        self.register_buffer("shift", -mean / std, persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        images = pictures.permute(0, 3, 1, 2).to(self.scale.dtype)
        if self.design.channels == "bgr":
            images = images.flip(1)
        logits: Tensor = self.network(images * self.scale + self.shift)
        return logits / self.design.temperature


def stored_network(model: ModelFolder) -> Network:
    return load_network(model.design.network, len(model.classes), model.path)


def stored_scorer(model: ModelFolder) -> Scorer:
    """The model, ready for inference."""
    return Scorer(stored_network(model).for_inference(), model.design).eval().requires_grad_(False)
