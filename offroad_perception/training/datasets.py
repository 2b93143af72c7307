"""Labelled images on disk. Only their paths are held in memory."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.errors import InputError, unknown
from offroad_perception.files import visible_files
from offroad_perception.progress import progress
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.mapping import read_translation
from offroad_perception.sources.images import read_picture
from offroad_perception.training.labels import LabelCode
from offroad_perception.training.layouts import LAYOUTS, Layout

log = logging.getLogger(__name__)

PROBLEMS_SHOWN = 20
SLICE_RUN = 10  # neighbouring frames look alike, so a slice takes them in runs


@dataclass(frozen=True)
class Pair:
    name: str
    image: Path
    label: Path
    split: str


@dataclass(frozen=True)
class Dataset:
    layout: str
    pairs: tuple[Pair, ...]
    classes: ClassSet
    code: LabelCode
    table: Array  # from the ids that `code` gives to those of `classes`

    def __len__(self) -> int:
        return len(self.pairs)

    def read(self, index: int) -> tuple[Picture, Mask]:
        pair = self.pairs[index]
        picture, labels = read_picture(pair.image), self.code.read(pair.label)
        if labels.shape != picture.shape[:2]:
            raise InputError(
                f"{pair.label}: is {labels.shape[1]}x{labels.shape[0]}, "
                f"but its image is {picture.shape[1]}x{picture.shape[0]}"
            )
        return picture, cv2.LUT(labels, self.table)

    @property
    def splits(self) -> list[str]:
        return sorted({pair.split for pair in self.pairs})

    def only(self, pairs: Iterable[Pair]) -> Self:
        return replace(self, pairs=tuple(pairs))

    def split(self, name: str) -> Self:
        if name not in self.splits:
            raise unknown("split", name, self.splits)
        return self.only(pair for pair in self.pairs if pair.split == name)

    def slice_off(self, share: float) -> tuple[Self, Self]:
        """The rest and a slice, the same on every call."""
        rest, slice_ = ([self.pairs[i] for i in part] for part in slice_indices(len(self), share))
        return self.only(rest), self.only(slice_)

    def in_classes(self, classes: ClassSet, mapping: str = "") -> "Dataset":
        """The same data, labelled in `classes`. `mapping` is a file of 'name: name' lines."""
        table = read_translation(self.classes, classes, mapping)
        return replace(self, classes=classes, table=table[self.table])

    def census(self) -> Array:
        """Pixels of each class in each image. Reads every file, and reports all that are wrong."""

        def count(index: int) -> Array | InputError:
            try:
                histogram = cv2.calcHist([self.read(index)[1]], [0], None, [256], [0, 256])
                return histogram.ravel()[: len(self.classes)].astype(np.int64)
            except InputError as error:
                return error.with_traceback(None)  # which would keep the image alive

        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
            counts = list(progress(pool.map(count, range(len(self))), "checking", len(self)))
        _report([str(each) for each in counts if isinstance(each, InputError)])
        return np.array(counts)


def slice_indices(count: int, share: float) -> tuple[Array, Array]:
    if count < 2:
        raise InputError("training needs at least 2 labelled images")
    period = min(count, round(1 / share))
    run = max(1, min(SLICE_RUN, count // (4 * period)))
    taken = np.arange(count) // run % period == period // 2
    return np.flatnonzero(~taken), np.flatnonzero(taken)


def open_dataset(root: Path, classes: str = "") -> Dataset:
    """The data set below `root`. `classes` describes plain folders that have no classes.yaml."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    root = root.resolve()
    files = visible_files(root)
    layout = next((each for each in LAYOUTS if each.keys(each.label, files)), None)
    if layout is None:
        raise InputError(
            f"{root} holds no labelled images: expected images/ beside masks/, "
            f"or {', '.join(each.name for each in LAYOUTS[:-1])}"
        )
    described = [
        path for path in (root / "classes.yaml", root.parent / "classes.yaml") if path.is_file()
    ]
    if not (name := layout.classes or (str(described[0]) if described else classes)):
        raise InputError(f"{root} has no classes.yaml: add one, or name a set with --classes")
    class_set = ClassSet.load(name)
    pairs = _pair_up(layout, root, files)
    return Dataset(
        layout.name, pairs, class_set, layout.code(class_set), np.arange(256, dtype=np.uint8)
    )


def _pair_up(layout: Layout, root: Path, files: list[Path]) -> tuple[Pair, ...]:
    problems = []
    images: dict[tuple[str, ...], Path] = {}
    labels: dict[tuple[str, ...], Path] = {}
    for found, pattern in ((images, layout.image), (labels, layout.label)):
        for key, file in layout.keys(pattern, files):
            if found.setdefault(key, file) != file:
                problems.append(f"{file}: has the same name as {found[key].name}")
    problems += [f"{file}: has no image" for key, file in labels.items() if key not in images]
    if not layout.sparse:
        problems += [f"{file}: has no mask" for key, file in images.items() if key not in labels]
    _report(problems)
    split_of = layout.splitter(root)
    return tuple(
        Pair(image.relative_to(root).as_posix(), image, labels[key], split_of(image))
        for key, image in images.items()
        if key in labels
    )


def _report(problems: list[str]) -> None:
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        for problem in problems[:PROBLEMS_SHOWN]:
            log.error(problem)
        raise InputError(f"{len(problems)} files cannot be used; the first: {problems[0]}")
