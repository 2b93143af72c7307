"""The upright things in one view. Each is a sprite on a card that turns to face the camera."""

from collections.abc import Iterator

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.sources.simulation.sprites import LEVELS, STEP, Sprites
from offroad_perception.sources.simulation.texture import ramp
from offroad_perception.sources.simulation.trail import wrapped
from offroad_perception.sources.simulation.view import Card, View
from offroad_perception.sources.simulation.world import Kind, World

# Things fade in over the last quarter of this many times their height, when small and hazy.
_SIGHT_IN_HEIGHTS = 28
_SIGHT_M = 64.0
_SHADOW_M = 1.2  # a walker out of sight may still cast a shadow into it


class Uprights:
    """`things` from far to near, with `offsets` (x, y) from the eye, `distance` and `opacity`."""

    def __init__(self, world: World, sprites: Sprites, view: View, time_s: float) -> None:
        self._sprites, self._view = sprites, view
        things = np.concatenate([world.fixtures, world.walkers(time_s)])
        offsets = np.column_stack([wrapped(things["x"] - view.eye[0]), things["y"] - view.eye[1]])
        distance = np.hypot(*offsets.T)
        sight = np.minimum(things["height"] * _SIGHT_IN_HEIGHTS, _SIGHT_M)
        sight[things["kind"] == Kind.ROCK] *= 2
        near = np.flatnonzero((distance < sight) & (distance > 1e-3))
        middles = np.column_stack([offsets[near], things["height"][near] / 2 - view.eye[2]])
        reach = np.hypot(things["spread"][near], things["height"][near] / 2)
        near = near[view.may_see(middles, reach + _SHADOW_M)]
        order = near[np.argsort(-distance[near])]
        self.things, self.distance, self.offsets = things[order], distance[order], offsets[order]
        self.opacity = ramp(self.distance / sight[order], 1, 0.75)

    def cards(self) -> Iterator[tuple[int, Card, Array]]:
        """Each thing that shows: its place in `things`, its card and its sprite."""
        view, things = self._view, self.things
        numbers = self._sprites.numbers(things)
        depth = np.maximum(self.offsets @ view.ahead[:2], 0.7 * self.distance)
        texels = self._sprites.sizes[numbers, 0, 1] / things["height"] * depth / view.focal
        levels = np.clip(np.log(texels) / np.log(STEP) + 0.6, 0, LEVELS - 1).astype(int)
        for index, card in view.cards(self._frames(), self._sprites.sizes[numbers, levels]):
            yield index, card, self._sprites.images[numbers[index]][levels[index]]

    def _frames(self) -> Array:
        things, eye = self.things, self._view.eye
        right = self.offsets[:, ::-1] * (1, -1) * (things["spread"] / self.distance)[:, None]
        # The card stands at the footprint's middle. Sunk this far, its foot is seen at the front.
        radius = np.where(things["kind"] == Kind.WALKER, 0, things["radius"])
        sunk = radius * max(eye[2], 0) / np.maximum(self.distance - radius, radius + 1e-3)
        frames = np.zeros((len(things), 3, 3))
        frames[:, :2, 0] = 2 * right
        frames[:, 2, 1] = -things["height"] - sunk
        frames[:, :2, 2] = eye[:2] + self.offsets - right
        frames[:, 2, 2] = things["height"]
        return frames

    def depth(self, indices: Array, x: Array, y: Array, z: Array) -> Array:
        """How far along rays (`x`, `y`, `z`) they meet the things at `indices`.

        A thing is a dome on its footprint. Whatever overhangs the dome lies on the card.
        """
        radius, height = 0.95 * self.things["radius"], self.things["height"]
        # Stretched so that the dome is a sphere, about a centre that is measured from the eye.
        squash = radius / height
        below = -self._view.eye[2] * squash
        outside = self.distance**2 + below**2 - radius**2
        table = np.array([*self.offsets.T, below, squash, outside, self.distance**2], np.float32)
        to_x, to_y, to_z, stretch, beyond, range_squared = table.take(indices, axis=1)
        z = z * stretch
        level = x * to_x + y * to_y
        along, length = level + z * to_z, x * x + y * y + z * z
        chord = along * along - length * beyond
        on_dome = (along - np.sqrt(np.abs(chord))) / length
        on_card = range_squared / np.maximum(level, 1e-6)
        hit = (chord > 0) & (on_dome > 0) & (on_dome < on_card)
        return np.asarray(np.where(hit, on_dome, on_card))
