"""SegFormer, and any other semantic-segmentation model of the transformers library."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from offroad_perception.errors import InputError, loading
from offroad_perception.networks.base import Network, resize

WIDE = [64, 128, 320, 512]
SIZES = {  # channels and blocks of each stage, and the decoder's channels
    "b0": ([32, 64, 160, 256], [2, 2, 2, 2], 256),
    "b1": (WIDE, [2, 2, 2, 2], 256),
    "b2": (WIDE, [3, 4, 6, 3], 768),
    "b3": (WIDE, [3, 4, 18, 3], 768),
    "b4": (WIDE, [3, 8, 27, 3], 768),
    "b5": (WIDE, [3, 6, 40, 3], 768),
}

transformers.logging.disable_progress_bar()


class TransformersNetwork(Network):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @property
    def backbone(self) -> nn.Module:  # type: ignore[override]
        return self.model.base_model

    def forward(self, images: Tensor) -> Tensor:
        return self.model(pixel_values=images).logits

    def save(self, folder: Path) -> None:
        # The library renames its weights between releases, and converts only what it saved.
        self.model.save_pretrained(folder)

    def for_inference(self) -> nn.Module:
        return FoldedSegformer(self.model) if self.model.config.model_type == "segformer" else self


class FoldedSegformer(nn.Module):
    """SegFormer with its head folded into one small convolution a stage.

    Projection, upsampling, fusing and batch norm are all linear, so the fusing can be done first,
    at each stage's own low resolution, instead of on four stacked maps at the highest.
    """

    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        super().__init__()
        head = model.decode_head
        self.encoder, self.classify = model.segformer, head.classifier
        fuse = nn.utils.fuse_conv_bn_eval(head.linear_fuse, head.batch_norm)
        projections = [layer for layer in head.modules() if isinstance(layer, nn.Linear)]
        shares = fuse.weight.flatten(1).chunk(len(projections), 1)[::-1]  # deepest comes first
        self.stages = nn.ModuleList()
        for projection, share in zip(projections, shares, strict=True):
            folded = nn.Conv2d(projection.in_features, fuse.out_channels, 1)
            folded.weight = nn.Parameter((share @ projection.weight)[..., None, None])
            folded.bias = nn.Parameter(share @ projection.bias + fuse.bias / len(projections))
            self.stages.append(folded)

    def forward(self, images: Tensor) -> Tensor:
        features = self.encoder(images, output_hidden_states=True).hidden_states
        fused = self.stages[0](features[0])
        for stage, coarse in zip(self.stages[1:], features[1:], strict=True):
            fused = fused + resize(stage(coarse), fused.shape)
        return self.classify(fused.relu())


def new_segformer(size: str, classes: int, pretrained: bool) -> TransformersNetwork:
    channels, blocks, decoder = SIZES[size]
    config = transformers.SegformerConfig(
        hidden_sizes=channels, depths=blocks, decoder_hidden_size=decoder, num_labels=classes
    )
    kind: Any = transformers.SegformerForSemanticSegmentation
    if not pretrained:
        return TransformersNetwork(kind(config))
    with loading(f"nvidia/mit-{size} (or train with --pretrained false)"):
        return TransformersNetwork(kind.from_pretrained(f"nvidia/mit-{size}", config=config))


def load_transformers(source: Path | str) -> TransformersNetwork:
    """A whole segmentation model, from a folder or by its name on the hub."""
    model, report = transformers.AutoModelForSemanticSegmentation.from_pretrained(
        source, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
    )
    if missing := sorted(report["missing_keys"]):  # the library would leave these random
        raise InputError(
            f"{source} is not a trained segmentation model: "
            f"it lacks {len(missing)} weights, such as {missing[0]}"
        )
    return TransformersNetwork(model)
