"""Drawing puddles and boulders onto terrain, because data sets label too few to learn from."""

import cv2
import numpy as np
from numpy.random import Generator

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.training.degradations import blend, blotches, plain, tone
from offroad_perception.training.pasting import Cutout, footholds, put

MUD = np.array([0.62, 0.82, 1.0])  # blue first


class Painter:
    def __init__(self, classes: ClassSet) -> None:
        self._ground = classes.table("shape") == "flat"
        self._route = classes.table("role") == "route"
        self._water, self._obstacle = classes.id("water"), classes.id("obstacle")

    def __call__(self, picture: Picture, labels: Mask, rng: Generator) -> None:
        """Changes both arrays."""
        if rng.random() < 0.35:
            for foot, drop in footholds(self._ground[labels], 4, rng):
                height = max(8, round(drop * rng.uniform(0.15, 0.6)))
                rock = _boulder(height, _colour_at(picture, foot), rng)
                _shade(picture, foot, rock.opacity.shape[1], rng)
                put(rock, np.full(rock.opacity.shape, self._obstacle), foot, picture, labels)
            return
        ground = self._route if rng.random() < 0.8 else self._ground
        for foot, drop in footholds(ground[labels], 3, rng, near=True):
            self._flood(picture, labels, foot, drop, rng)

    def _flood(
        self, picture: Picture, labels: Mask, centre: tuple[int, int], drop: int, rng: Generator
    ) -> None:
        """A puddle, or else a dry patch of sun or shade with the same kind of outline."""
        rise = max(5, round(drop * np.exp(rng.uniform(-2.1, -0.6))))
        run = round(rise * rng.uniform(1, 4.5))
        top, left = max(0, centre[1] - rise), max(0, centre[0] - run)
        box = np.s_[top : centre[1] + rise, left : centre[0] + run]
        depth = _hollow((2 * rise, 2 * run), rng)[
            top - centre[1] + rise :, left - centre[0] + run :
        ]
        depth = depth[: labels[box].shape[0], : labels[box].shape[1]] * self._ground[labels[box]]
        if rng.random() < 0.3:
            gain = np.exp(rng.choice([-1, 1]) * rng.uniform(0.3, 1.0) + rng.uniform(-0.1, 0.1, 3))
            picture[box] = blend(picture[box], tone(picture[box], gain), (depth * 12).clip(0, 1))
            return
        surface = _surface(picture, box, centre[1] - drop, _colour_at(picture, centre), rng)
        wet = tone(picture[box], np.full(3, rng.uniform(0.45, 0.95)))
        shore = rng.uniform(0.06, 0.25)
        rim = blend(picture[box], wet, (depth / shore).clip(0, 1))
        opacity = ((depth - shore) * rng.uniform(8, 40)).clip(0, rng.uniform(0.8, 1))
        picture[box] = blend(rim, surface, opacity)
        labels[box][depth > shore] = self._water


def _hollow(shape: tuple[int, int], rng: Generator) -> Array:
    """Depth, from 0 at a ragged shore to about 1."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
    bowl = (1 - down[:, None] ** 2) * (1 - across**2)
    bumps = 0.7 * blotches(shape, 5, rng) + 0.3 * blotches(shape, 16, rng)
    ridge = np.exp(-((across - rng.uniform(-0.8, 0.8) * down[:, None]) ** 2) * rng.uniform(0, 3))
    return (2 * bowl * bumps * ridge - 0.2).clip(0)


def _surface(
    picture: Picture, box: tuple[slice, slice], horizon: int, soil: Array, rng: Generator
) -> Picture:
    """Water: what stands beyond it, upside down, over its own muddy colour."""
    rows = np.arange(len(picture))[box[0]]
    line = rng.uniform(horizon, max(horizon, rows[0]))
    mirrored = np.round(line - (rows - line) * rng.uniform(1, 2.5)).clip(0, len(picture) - 1)
    shift = rng.choice([0, int(rng.integers(picture.shape[1]))])
    columns = (np.arange(picture.shape[1])[box[1]] + shift) % picture.shape[1]
    reflection = cv2.blur(
        picture[np.ix_(mirrored.astype(int), columns)], rng.integers(1, (4, 9)).tolist()
    )
    tint = rng.random()
    mud = (tint * MUD * soil.mean() * 1.2 + (1 - tint) * soil) * rng.uniform(0.6, 1.9)
    # The flatter the view, the more water reflects.
    gloss = rng.uniform(0.15, 1) * np.linspace(1, rng.uniform(0.5, 1), len(rows))[:, None]
    return blend(plain(reflection, mud), reflection, np.broadcast_to(gloss, reflection.shape[:2]))


def _boulder(height: int, soil: Array, rng: Generator) -> Cutout:
    """A lump of flat faces, lit from above."""
    width = round(height * rng.uniform(0.9, 2.2))
    angles = [*rng.uniform(-0.5, np.pi + 0.5, 9), -0.5, np.pi / 2, np.pi + 0.5]
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.8, 1, (12, 1))
    corners = (rim * (0.5, -0.68) + (0.5, 0.68)) * (width, height)
    opacity = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(opacity, cv2.convexHull(corners.astype(np.int32)), (255,), cv2.LINE_AA)
    down, across = np.ogrid[:height, :width]
    faces = rng.random((rng.integers(3, 9), 3)).astype(np.float32)
    distances = [(down / height - y) ** 2 + (across / width - x) ** 2 for x, y, _ in faces]
    lit = (1 - rng.uniform(0.3, 0.7) * faces[:, 1]) * (0.7 + 0.5 * faces[:, 2])
    light = cv2.blur(lit[np.argmin(distances, 0)], (rng.integers(1, 2 + height // 5),) * 2)
    light *= 1 - rng.uniform(0.1, 0.6) * (down / height) ** 4
    for cells in (5, max(6, height // 3), height):
        light *= 1 + rng.uniform(0.1, 0.5) * (blotches(light.shape, cells, rng) - 0.5)
    stone = soil.mean() * MUD ** rng.uniform(-0.1, 0.7) * rng.uniform(0.9, 2.0) + 20
    return Cutout((light[..., None] * stone).clip(0, 255).astype(np.uint8), opacity)


def _shade(picture: Picture, foot: tuple[int, int], width: int, rng: Generator) -> None:
    shadow = np.zeros(picture.shape[:2], np.uint8)
    centre = round(foot[0] + width * rng.uniform(-0.2, 0.2)), foot[1] - width // 16
    cv2.ellipse(shadow, centre, (width // 2, 1 + width // 10), 0, 0, 360, (255,), -1)
    dark = tone(picture, np.full(3, rng.uniform(0.35, 0.9)))
    cv2.copyTo(dark, shadow, picture)


def _colour_at(picture: Picture, spot: tuple[int, int]) -> Array:
    near = picture[max(0, spot[1] - 8) : spot[1] + 8, max(0, spot[0] - 16) : spot[0] + 16]
    return np.array(cv2.mean(near)[:3])
