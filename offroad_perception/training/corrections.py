"""Training labels, put right: errors left out, and people and vehicles told from obstacles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from offroad_perception.arrays import Mask, Picture
from offroad_perception.segmentation.classes import UNLABELLED
from offroad_perception.training.datasets import Dataset
from offroad_perception.training.recipe import Recipe

Box = tuple[str, int, int, int, int]  # a class's name; left, top, right, bottom


@dataclass(frozen=True)
class Corrected(Dataset):
    """Both tables go by the name of a pair."""

    wrong: Mapping[str, Sequence[int]] = field(default_factory=dict)
    boxes: Mapping[str, Sequence[Box]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Dataset, recipe: Recipe) -> "Corrected":
        """Only the train split is touched: the others are what a model is scored on."""
        wrong = {
            pair.name: list(map(data.classes.id, recipe.mislabelled_in(pair.image)))
            for pair in data.pairs
            if pair.split == "train"
        }
        return cls(**vars(data), wrong=wrong)

    def with_boxes(self, boxes: Mapping[str, Sequence[Box]]) -> "Corrected":
        return replace(self, boxes=boxes)

    def read(self, index: int) -> tuple[Picture, Mask]:
        picture, labels = super().read(index)
        name = self.pairs[index].name
        for id_ in self.wrong.get(name, ()):
            labels[labels == id_] = UNLABELLED
        for kind, left, top, right, bottom in self.boxes.get(name, ()):
            inside = labels[top:bottom, left:right]
            outlined = inside == self.classes.id("obstacle")
            if outlined.any():
                inside[outlined] = self.classes.id(kind)
            elif not np.any(inside == self.classes.id(kind)):
                # Overlooked, and must not be learnt as a bush.
                inside[self.classes.table("role")[inside] != "hazard"] = UNLABELLED
        return picture, labels
