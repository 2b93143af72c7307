"""Training examples. Each follows from the seed and its number alone, so a run can resume."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.random import Generator

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.segmentation.classes import ClassSet, shipped_classes
from offroad_perception.segmentation.mapping import translation
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.training.augment import View, recolour
from offroad_perception.training.degradations import DEGRADATIONS, blend, blotches, dusk, tone
from offroad_perception.training.drawing import Painter
from offroad_perception.training.objects import read_photos
from offroad_perception.training.pasting import ODDS, Paster, labelled_things
from offroad_perception.training.recipe import Recipe

LABEL_STRIDE = 2  # no network here resolves more, and the loss costs a quarter as much
SOFT_STRIDE = 4
SIMULATED_SEEDS = range(1000, 1004)  # none that the demo, tests or benchmarks drive


class Scene(NamedTuple):
    picture: Picture
    labels: Mask
    soft: Array | None = None  # a teacher's probabilities, by class


class Example(NamedTuple):
    rgb: Array
    labels: Mask
    soft: Array  # zero where the teacher has no say, and empty if there is no teacher


class Labelled(Protocol):
    @property
    def classes(self) -> ClassSet: ...

    def __len__(self) -> int: ...

    def read(self, index: int) -> tuple[Picture, Mask] | Scene: ...


class Examples:
    """An endless, shuffled, augmented sequence."""

    def __init__(self, data: Labelled, recipe: Recipe, census: Array | None = None) -> None:
        self._data, self._recipe = data, recipe
        self.classes: ClassSet = data.classes
        self._pool = np.arange(len(data)) if census is None else _boosted(census, recipe.rare_boost)
        self._extras: list[tuple[float, Callable[[Generator], Scene]]] = []
        self._paster = None
        self._painter = Painter(self.classes) if recipe.drawn_share else None
        if recipe.objects:
            photos = read_photos(Path(recipe.objects).expanduser())
            self._photos = [photo for photo in photos if not photo.set_aside]
            self._paster = Paster(self._things(census), self.classes)
            self._extras.append((recipe.photo_share, self._photo))
        self._extras.append((recipe.simulated_share, self._simulated))

    @property
    def per_epoch(self) -> int:
        return len(self._pool) * self._recipe.passes

    def __getitem__(self, number: int) -> Example:
        recipe, rng = self._recipe, np.random.default_rng([self._recipe.seed, 0, number])
        picture, labels, soft = self._scene(number, rng)
        view, size = View.random(recipe.augment, rng), (recipe.width, recipe.height)
        picture, labels = view.of_picture(picture, size), view.of_labels(labels, size)
        as_taught = labels.copy()
        if self._painter and rng.random() < recipe.drawn_share:
            self._painter(picture, labels, rng)
        if self._paster and rng.random() < recipe.pasted_share:
            self._paster(picture, labels, rng)
        picture = recolour(picture, recipe.augment, rng)
        if rng.random() < recipe.degraded_share:
            for name in rng.choice(list(DEGRADATIONS), rng.integers(1, 3), replace=False):
                picture = DEGRADATIONS[name](picture, rng.uniform(0.1, 0.9), rng)
        if rng.random() < recipe.covered_share:
            picture = self._cover(picture, labels, rng)
        small = recipe.width // LABEL_STRIDE, recipe.height // LABEL_STRIDE
        return Example(
            cv2.cvtColor(picture, cv2.COLOR_BGR2RGB),
            cv2.resize(labels, small, interpolation=cv2.INTER_NEAREST_EXACT),
            self._in_view(soft, view, changed=cv2.compare(labels, as_taught, cv2.CMP_NE)),
        )

    def _in_view(self, soft: Array | None, view: View, changed: Mask) -> Array:
        size = self._recipe.width // SOFT_STRIDE, self._recipe.height // SOFT_STRIDE
        if soft is None:
            planes = len(self.classes) if self._recipe.teacher else 0
            return np.zeros((planes, *size[::-1]), np.float32)
        untouched = cv2.resize(changed, size, interpolation=cv2.INTER_AREA) == 0
        return view.of_planes(soft, size) * untouched

    def _things(self, census: Array | None) -> Iterator[tuple[str, Picture, Mask]]:
        """What may be pasted: the photos' objects, and the data's own."""
        for photo in self._photos:
            yield from photo.things()
        if census is not None:
            for index in np.flatnonzero(census[:, np.isin(self.classes.names, [*ODDS])].any(1)):
                yield from labelled_things(*self._data.read(int(index))[:2], self.classes)

    def _scene(self, number: int, rng: Generator) -> Scene:
        draw = rng.random()
        for share, make in self._extras:
            if (draw := draw - share) < 0:
                return make(rng)
        lap, place = divmod(number, len(self._pool))
        return Scene(
            *self._data.read(self._pool[_order(self._recipe.seed, lap, len(self._pool))[place]])
        )

    def _photo(self, rng: Generator) -> Scene:
        return Scene(*self._photos[rng.integers(len(self._photos))].read(self.classes))

    def _simulated(self, rng: Generator) -> Scene:
        drive, time_s = _drive(int(rng.choice(SIMULATED_SEEDS))), rng.uniform(0, 300)
        labels = translation(shipped_classes(), self.classes)[drive.truth(time_s)[0]]
        return Scene(drive.picture(time_s), labels)

    def _cover(self, picture: Picture, labels: Mask, rng: Generator) -> Picture:
        """Mud, a leaf, a hand or snow on part or all of the lens: an obstacle, never trail."""
        opacity = np.clip(8 * (blotches(picture.shape, 3, rng) - rng.uniform(-0.6, 0.6)), 0, 1)
        smear = cv2.resize(
            cv2.resize(picture, (4, 3)), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC
        )
        shade = np.exp(rng.uniform(-0.3, 0.3, 3)) * rng.uniform(0, 0.6)
        cover = tone(smear, shade, lift=rng.choice([0, rng.random()]))
        labels[opacity > 0.9] = self.classes.id("obstacle")
        return blend(picture, dusk(cover, rng.uniform(0, 0.3), rng), opacity)


def _boosted(census: Array, rare_share: float) -> Array:
    """Image numbers, each repeated as its rarest class asks (repeat-factor sampling)."""
    present = census > 0.002 * census.sum(1, keepdims=True)
    repeats = np.sqrt(rare_share / present.mean(0).clip(min=1e-9))
    return np.repeat(
        np.arange(len(census)), np.round((present * repeats).max(1).clip(min=1)).astype(int)
    )


@lru_cache(maxsize=2)
def _order(seed: int, lap: int, count: int) -> Array:
    return np.random.default_rng([seed, 1, lap]).permutation(count)


@lru_cache(maxsize=len(SIMULATED_SEEDS))
def _drive(seed: int) -> SimulatedDrive:
    return SimulatedDrive(seed, width=896, height=504)
