"""Pasting objects onto terrain, and decoys so that a pasted edge alone gives nothing away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from offroad_perception.arrays import Array, Mask, Picture, shrink
from offroad_perception.errors import InputError
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.training.degradations import blend, tone

MIN_SOURCE_HEIGHT = 40  # pixels; smaller ones are blobs
MAX_CUTOUT_HEIGHT = 256
MAX_CUTOUTS = 2000
ODDS = {"person": 0.56, "vehicle": 0.22, "obstacle": 0.22}


@dataclass(frozen=True)
class Cutout:
    picture: Picture
    opacity: Array


class Paster:
    def __init__(self, things: Iterable[tuple[str, Picture, Mask]], classes: ClassSet) -> None:
        """Each of `things` is a class's name, a picture, and the mask of one object in it."""
        self._ground = classes.table("shape") == "flat"
        self._cutouts: dict[int, list[Cutout]] = defaultdict(list)
        for name, picture, mask in things:
            if cutout := _cut(picture, mask):
                self._cutouts[classes.id(name)].append(cutout)
            if sum(map(len, self._cutouts.values())) == MAX_CUTOUTS:
                break
        if not self._cutouts:
            raise InputError("the photos hold no whole object that is large enough to paste")
        odds = np.array([ODDS[classes.names[id_]] for id_ in self._cutouts])
        self._odds = odds / odds.sum()

    def __call__(self, picture: Picture, labels: Mask, rng: Generator) -> None:
        """Stand a few objects on the ground, smaller the further they are. Changes both arrays."""
        terrain, terrain_labels = picture.copy(), labels.copy()
        light = np.mean(cv2.mean(picture)[:3])
        for foot, drop in footholds(self._ground[labels], 5, rng):
            id_ = rng.choice(list(self._cutouts), p=self._odds)
            height = np.clip(drop * rng.uniform(0.6, 1.7), 18, len(picture))
            # Enlarged much, a cutout would be known by its blur.
            sharpness = (
                np.array([min(1, len(each.opacity) / height) for each in self._cutouts[id_]]) ** 5
            )
            source = self._cutouts[id_][rng.choice(len(sharpness), p=sharpness / sharpness.sum())]
            cutout = _vary(source, height, light, rng)
            if rng.random() < 0.7:
                put(cutout, np.full(cutout.opacity.shape, id_), foot, picture, labels)
                continue
            # The same outline, filled with terrain from beside it, and labelled as that terrain.
            rise, run = cutout.opacity.shape
            down = np.clip(
                np.arange(-rise, 0) + foot[1] + rng.integers(-20, 20), 0, len(labels) - 1
            )
            across = (np.arange(run) + rng.integers(labels.shape[1])) % labels.shape[1]
            patch = np.ix_(down, across)
            decoy = Cutout(tone(terrain[patch], np.full(3, rng.uniform(0.75, 1.3))), cutout.opacity)
            put(decoy, terrain_labels[patch], foot, picture, labels)


def footholds(
    ground: Array, most: int, rng: Generator, near: bool = False
) -> Iterator[tuple[tuple[int, int], int]]:
    """Places (column, row) on the ground, furthest first, with their rows below the horizon."""
    count = rng.integers(1, most + 1)
    rows, columns = (4 * each for each in np.nonzero(ground[::4, ::4]))
    # Most ground pixels are near, but most things are first seen far away.
    for share in np.sort(rng.random(count if len(rows) else 0) ** (1.3 if near else 2)):
        spot = int(share * len(rows))
        yield (int(columns[spot]), int(rows[spot])), int(rows[spot] - rows[0] + 8)


def labelled_things(
    picture: Picture, labels: Mask, classes: ClassSet
) -> Iterator[tuple[str, Picture, Mask]]:
    """The objects in a labelled image. One at its edge may be a whole fence or hedge."""
    for name in sorted(ODDS.keys() & set(classes.names)):
        count, parts, boxes, _ = cv2.connectedComponentsWithStats(
            cv2.compare(labels, classes.id(name), cv2.CMP_EQ)
        )
        for part in range(1, count):
            left, _, width, height, _ = boxes[part]
            if height >= MIN_SOURCE_HEIGHT and 4 < left < labels.shape[1] - width - 4:
                yield name, picture, cv2.compare(parts, part, cv2.CMP_EQ)


def _cut(picture: Picture, mask: Mask) -> Cutout | None:
    left, top, width, height = cv2.boundingRect(mask)
    box = np.s_[top : top + height, left : left + width]
    edges_touched = sum(edge.any() for edge in (mask[1], mask[-2], mask[:, 1], mask[:, -2]))
    if height < MIN_SOURCE_HEIGHT or edges_touched > 1 or mask[box].mean() < 0.3 * 255:
        return None
    scale = min(1, MAX_CUTOUT_HEIGHT / height)
    size = max(1, round(width * scale)), round(height * scale)
    return Cutout(shrink(picture[box], size), shrink(mask[box], size))


def _vary(cutout: Cutout, height: float, light: float, rng: Generator) -> Cutout:
    """There are few cutouts, so each gets another build, other clothes and the scene's light."""
    aspect = cutout.opacity.shape[1] / len(cutout.opacity) * rng.uniform(0.75, 1.2)
    height /= max(1, aspect) ** 0.5
    size = max(3, round(height * aspect)), round(height)
    picture, opacity = shrink(cutout.picture, size), shrink(cutout.opacity, size)
    if rng.random() < 0.5:
        picture, opacity = cv2.flip(picture, 1), cv2.flip(opacity, 1)
    if rng.random() < 0.5:
        neck = len(picture) // 6
        picture[neck:] = picture[neck:, :, rng.permutation(3)]
    if rng.random() < 0.25:  # drab clothes, which colour alone will not find
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    if rng.random() < 0.2:  # a dark coat, or a figure against the light
        picture[len(picture) // 7 :] //= int(rng.integers(2, 6))
        light *= 0.4
    own_light = np.mean(cv2.mean(picture, opacity)[:3]) + 1
    gain = (light / own_light) ** rng.uniform(0.2, 1) * np.exp(rng.uniform(-0.6, 0.25))
    picture = tone(picture, gain * np.exp(rng.uniform(-0.15, 0.15, 3)))
    return Cutout(picture, cv2.GaussianBlur(opacity, (0, 0), rng.uniform(0.3, 1.1)))


def put(cutout: Cutout, ids: Mask, foot: tuple[int, int], picture: Picture, labels: Mask) -> None:
    height, width = cutout.opacity.shape
    top, left = foot[1] - height, foot[0] - width // 2
    target = np.s_[max(top, 0) : foot[1], max(left, 0) : left + width]
    rows, columns = labels[target].shape
    if rows and columns:
        shown = np.s_[height - rows :, max(-left, 0) : max(-left, 0) + columns]
        opacity = cutout.opacity[shown]
        picture[target] = blend(picture[target], cutout.picture[shown], opacity / 255)
        np.copyto(labels[target], ids[shown].astype(np.uint8), where=opacity > 127)
