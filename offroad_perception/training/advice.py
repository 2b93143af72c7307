"""What a detector and a teacher make of the training images: worked out once, and kept on disk."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from accelerate import Accelerator

from offroad_perception.arrays import Array, Picture
from offroad_perception.files import atomically, fingerprint
from offroad_perception.progress import progress
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.training.corrections import Corrected
from offroad_perception.training.datasets import Dataset
from offroad_perception.training.distillation.teacher import Teacher
from offroad_perception.training.examples import SOFT_STRIDE, Scene
from offroad_perception.training.recipe import Recipe


@dataclass(frozen=True)
class Taught:
    """Labelled images, each with a teacher's probabilities."""

    data: Dataset
    files: Sequence[Path]

    @property
    def classes(self) -> ClassSet:
        return self.data.classes

    def __len__(self) -> int:
        return len(self.data)

    def read(self, index: int) -> Scene:
        picture, labels = self.data.read(index)
        soft = np.load(self.files[index]).astype(np.float32)
        hazards = self.classes.table("role") == "hazard"
        # A teacher takes a glossy bonnet, which nobody labels, for water.
        soft[(hazards & (self.classes.table("shape") == "flat"))[: len(soft)]] = 0
        soft /= soft.sum(0).clip(min=1e-6)
        # It also misses small and rare hazards, so where one is labelled it has no say.
        silent = cv2.resize(cv2.LUT(labels, hazards.astype(np.uint8)), soft.shape[:0:-1])
        return Scene(picture, labels, soft * (1 - silent))


def with_detections(
    data: Corrected, census: Array, recipe: Recipe, folder: Path, engine: Accelerator
) -> Corrected:
    from offroad_perception.training.detecting import Detector

    detector = Detector(recipe.detector, engine.device)

    def store(picture: Picture, path: Path) -> None:
        with engine.autocast():
            path.write_text(json.dumps(detector(picture)))

    files = {
        index: _file(folder, data, index, recipe.detector).with_suffix(".json")
        for index in np.flatnonzero(census[:, data.classes.id("obstacle")]).tolist()
    }
    _work_out(data, files, store, engine, "detecting")
    return data.with_boxes(
        {data.pairs[index].name: json.loads(path.read_text()) for index, path in files.items()}
    )


def with_teaching(data: Dataset, recipe: Recipe, folder: Path, engine: Accelerator) -> Taught:
    teacher = Teacher(recipe.teacher, data.classes, mapping="")
    size = recipe.width // SOFT_STRIDE, recipe.height // SOFT_STRIDE

    def store(picture: Picture, path: Path) -> None:
        with engine.autocast():
            np.save(path, teacher(picture, size).astype(np.float16))

    files = {
        index: _file(folder, data, index, teacher.identity, size).with_suffix(".npy")
        for index in range(len(data))
    }
    _work_out(data, files, store, engine, "teaching")
    return Taught(data, list(files.values()))


def _file(folder: Path, data: Dataset, index: int, *adviser: object) -> Path:
    """Named for what goes into it, so that nothing stale is ever taken up."""
    return folder / "advice" / fingerprint(data.pairs[index].image, *adviser)


def _work_out(
    data: Dataset,
    files: dict[int, Path],
    store: Callable[[Picture, Path], None],
    engine: Accelerator,
    label: str,
) -> None:
    """Each process writes its share of the files that are missing."""
    for index in progress(list(files)[engine.process_index :: engine.num_processes], label):
        if not files[index].exists():
            with atomically(files[index]) as partial:
                store(data.read(index)[0], partial)
    engine.wait_for_everyone()
