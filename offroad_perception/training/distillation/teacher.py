"""Any model, speaking the student's classes."""

from functools import cached_property

import cv2
import numpy as np
import torch

from offroad_perception.arrays import Array, Picture
from offroad_perception.errors import InputError
from offroad_perception.files import fingerprint, shipped
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet
from offroad_perception.segmentation.cuda import TorchRuntime
from offroad_perception.segmentation.lookup import find_model
from offroad_perception.segmentation.mapping import read_translation
from offroad_perception.segmentation.settings import ModelSettings


class Teacher:
    def __init__(self, name: str, classes: ClassSet, mapping: str) -> None:
        self._model = find_model(ModelSettings(model=name or str(shipped("models", "teacher"))))
        own = self._model.classes
        stranger = "obstacle" if "obstacle" in classes.names else ""
        table = read_translation(own, classes, mapping, stranger)[: len(own)]
        if (table == UNLABELLED).all():
            raise InputError("the mapping leaves the teacher no class")
        self._merge = (np.arange(len(classes))[:, None] == table).astype(np.float32)
        self.identity = fingerprint(self._model.checksums, self._model.design, table.tolist())

    @cached_property
    def _runtime(self) -> TorchRuntime:
        return TorchRuntime(self._model, "cuda" if torch.cuda.is_available() else "cpu")

    def __call__(self, picture: Picture, size: tuple[int, int]) -> Array:
        """Probabilities (classes, height, width). What it maps to no class is spread evenly."""
        merged = np.tensordot(self._merge, np.exp(self._runtime.log_probabilities(picture)), 1)
        merged += (1 - merged.sum(0)).clip(0) / len(merged)
        return resize_planes(merged, size)


def resize_planes(planes: Array, size: tuple[int, int]) -> Array:
    return np.stack([cv2.resize(plane, size) for plane in planes])
