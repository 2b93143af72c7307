"""What a camera anywhere in the world sees, and what is truly there."""

import math

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.errors import InputError
from offroad_perception.sources.simulation.ground import Ground
from offroad_perception.sources.simulation.sky import HILLS_M, Sky
from offroad_perception.sources.simulation.soil import SHADOW
from offroad_perception.sources.simulation.sprites import Sprites
from offroad_perception.sources.simulation.uprights import Uprights
from offroad_perception.sources.simulation.view import View, lay_over
from offroad_perception.sources.simulation.water import Puddle
from offroad_perception.sources.simulation.world import Kind, World
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.pose import Pose

_DRAWN_PIXELS = 640 * 360  # larger pictures are drawn at this size and enlarged
_CLEAR_AIR_M, _VISIBILITY_M = 20.0, 250.0
_PUDDLE_SIGHT_M = 45.0


class Renderer:
    """An ideal pinhole camera. `camera` is always the pose of its optical frame in the world."""

    def __init__(self, world: World, calibration: Calibration) -> None:
        if any(calibration.distortion) or calibration.model == "equidistant":
            raise InputError("the simulated camera has an ideal lens, and cannot draw distortion")
        self.world, self.calibration = world, calibration
        width, height = calibration.width, calibration.height
        scale = min(math.sqrt(_DRAWN_PIXELS / (width * height)), 1)
        self._drawn = calibration.resized(math.ceil(width * scale), math.ceil(height * scale))
        rng = np.random.default_rng([world.seed, 1])
        self._sprites = Sprites(rng)
        self._sky = Sky(rng)
        self._ground = Ground(rng, world, self._sprites)
        self._puddles = [Puddle(shore) for shore in world.puddles]

    def picture(self, camera: Pose, time_s: float) -> Picture:
        view = View(self._drawn, camera)
        canvas = np.zeros((view.height, view.width, 4), np.uint8)
        self._sky.draw(canvas, view)
        self._ground.draw(canvas, view)
        self._draw_uprights(canvas, view, time_s)
        size = self.calibration.width, self.calibration.height
        return cv2.resize(cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR), size)

    def truth(self, camera: Pose, time_s: float) -> tuple[Mask, Array]:
        """Each pixel's class id, and its depth in metres along the optical axis (inf for sky).

        The wooded hills on the horizon are high vegetation that is always 1 km off and on no map.
        Ground seen between a walker's feet is ground here, though the map calls it the walker's.
        """
        view = View(self.calibration, camera)
        rays = view.rays(slice(0, view.height))
        labels, depth = self._landscape(view, *rays)
        uprights = Uprights(self.world, self._sprites, view, time_s)
        nearest = np.full(labels.shape, -1, np.int16)
        for index, card, sprite in uprights.cards():
            if uprights.opacity[index] > 0.5:
                covered = card.warp(cv2.extractChannel(sprite, 3)) > 127
                np.copyto(nearest[card.window], index, where=covered)
        pixels = np.flatnonzero(nearest >= 0)
        indices = nearest.take(pixels).astype(np.intp)
        reach = uprights.depth(indices, *(axis.take(pixels) for axis in rays))
        above_ground = reach < depth.take(pixels)
        pixels, indices = pixels[above_ground], indices[above_ground]
        depth.ravel()[pixels] = reach[above_ground]
        labels.ravel()[pixels] = self.world.class_of_kind[uprights.things["kind"]].take(indices)
        return labels, depth

    def _landscape(self, view: View, x: Array, y: Array, z: Array) -> tuple[Mask, Array]:
        class_id = self.world.classes.id
        depth = self._sky.hill_depth(x, y, z)
        labels = np.full(depth.shape, class_id("sky"), np.uint8)
        labels[depth < np.inf] = class_id("high_vegetation")
        rows, (eye_x, eye_y, eye_z) = view.rows_looking(-1), view.eye.tolist()
        if eye_z > 0:
            reach = eye_z / np.maximum(-z[rows], eye_z / (100 * HILLS_M))
            # Doubles, because float32 is a millimetre out after 10 km.
            found = self.world.fixed_labels_at(
                (x[rows] * reach).astype(float) + eye_x, y[rows] * reach + eye_y
            )
            seen = (reach < depth[rows]) & (z[rows] < 0)
            np.copyto(labels[rows], found, where=seen)
            np.copyto(depth[rows], reach, where=seen)
        return labels, depth

    def _draw_uprights(self, canvas: Array, view: View, time_s: float) -> None:
        uprights = Uprights(self.world, self._sprites, view, time_s)
        opacities = uprights.opacity.tolist()
        distances, kinds = uprights.distance.tolist(), uprights.things["kind"].tolist()
        puddles = sorted(
            ((each.distance(view), each) for each in self._puddles), key=lambda pair: pair[0]
        )

        def draw_puddles_beyond(distance: float) -> None:
            while puddles and puddles[-1][0] >= distance:
                away, puddle = puddles.pop()
                if away < _PUDDLE_SIGHT_M:
                    puddle.draw(canvas, view, min(3 * (1 - away / _PUDDLE_SIGHT_M), 1))

        for index, card, sprite in uprights.cards():
            draw_puddles_beyond(distances[index])
            if kinds[index] == Kind.WALKER:
                _draw_shadow(canvas, view, uprights, index, sprite)
            haze = max(distances[index] - _CLEAR_AIR_M, 0) / _VISIBILITY_M
            lay_over(canvas[card.window], card.warp(sprite), opacities[index], haze)
        draw_puddles_beyond(0)


def _draw_shadow(canvas: Array, view: View, uprights: Uprights, index: int, sprite: Array) -> None:
    walker = uprights.things[index]
    across = np.array([SHADOW[1], -SHADOW[0]]) / np.hypot(*SHADOW) * 2 * walker["spread"]
    up = SHADOW * walker["height"]
    frame = np.zeros((1, 3, 3))
    foot = view.eye[:2] + uprights.offsets[index]
    frame[0, :2] = np.column_stack([across, -up, foot + up - across / 2])
    for _, card in view.cards(frame, np.array([sprite.shape[1::-1]])):
        patch = cv2.blur(card.warp(sprite), (3, 3))
        patch[..., :3] = 0
        lay_over(canvas[card.window], patch, 0.55 * uprights.opacity[index])
