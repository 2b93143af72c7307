"""What segmenting a frame gives."""

from dataclasses import dataclass

import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.segmentation.classes import ClassSet


@dataclass(frozen=True)
class Segmentation:
    """Three uint8 images of one size, each covering the whole frame."""

    mask: Mask
    confidence: Array  # how likely the mask's class is, 255 for certain
    concern: Array  # how likely route or hazard is, whichever class won


def concerning(classes: ClassSet) -> Array:
    """1.0 for each class that counts towards `concern`."""
    return np.array([each.role in ("route", "hazard") for each in classes], np.float32)
