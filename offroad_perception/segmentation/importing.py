"""Turning a transformers segmentation model into a model folder."""

from pathlib import Path
from typing import Any

import numpy as np
import transformers

from offroad_perception.errors import loading
from offroad_perception.networks.names import IMPORTED
from offroad_perception.networks.segformer import load_transformers
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.folder import Design
from offroad_perception.segmentation.saving import save_model


def import_transformers(source: str, classes: ClassSet, folder: Path) -> None:
    with loading(source):
        network = load_transformers(source)
        processor = transformers.AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
        save_model(network, _design_of(processor), classes, folder)


def _design_of(processor: Any) -> Design:
    """Read a processor's size, scaling and colour order off what it does to three plain frames.

    That holds for every kind of processor, whatever its options are called. Where it would crop,
    we stretch instead, because a mask must cover the whole frame.
    """
    frames = [np.full((720, 1280, 3), rgb, np.uint8) for rgb in (0, 255, (255, 0, 0))]
    images = np.asarray(processor(images=frames, return_tensors="pt")["pixel_values"], float)
    height, width = images.shape[2:]
    black, white, red = images[:, :, height // 2, width // 2]
    std = 255 / (white - black)
    return Design(
        network=IMPORTED,
        width=width,
        height=height,
        channels="rgb" if np.argmax(red - black) == 0 else "bgr",
        mean=tuple(-black * std),
        std=tuple(std),
    )
