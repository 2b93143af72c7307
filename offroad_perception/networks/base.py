"""What every network has in common."""

from collections.abc import Sequence
from pathlib import Path

from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = "model.safetensors"


class Network(nn.Module):
    """Normalised RGB images of any size in; class logits out, at that size or a fraction of it."""

    backbone: nn.Module  # the part that may come pretrained

    def save(self, folder: Path) -> None:
        save_model(self, str(folder / WEIGHTS))

    def load(self, folder: Path) -> None:
        load_model(self, folder / WEIGHTS)

    def for_inference(self) -> nn.Module:
        """The same function, rearranged to run faster. This network is left as it was."""
        return self


def conv_block(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def separable_block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv_block(inputs, inputs, 3, groups=inputs), conv_block(inputs, outputs))


def resize(features: Tensor, size: Sequence[int]) -> Tensor:
    return functional.interpolate(features, list(size[-2:]), mode="bilinear")
