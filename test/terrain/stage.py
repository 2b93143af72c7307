"""Scenes of boxes, ray-traced through any lens, whose geometry a test can state exactly."""

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.mapper import TerrainMap, View
from offroad_perception.terrain.pose import OPTICAL, pose_from_angles
from offroad_perception.terrain.settings import CostmapSettings

CLASSES = shipped_classes()
PINHOLE = Calibration.pinhole(320, 180, 90)
TRAIL, GRASS, LETHAL, UNKNOWN = 0, 40, 100, -1


def posed(x=0.0, y=0.0, z=0.0, roll=0.0, pitch=0.0, yaw=0.0):
    return pose_from_angles((x, y, z), *map(math.radians, (roll, pitch, yaw)))


MOUNT = posed(z=1.2, pitch=8) @ OPTICAL


@dataclass
class Box:
    name: str
    x: tuple
    y: tuple
    z: tuple = (-1, 0.002)  # a patch on the ground
    pose: np.ndarray = field(default_factory=posed)

    def reach(self, eye, rays):
        inverse = np.linalg.inv(self.pose)
        eye, rays = inverse[:3, :3] @ eye + inverse[:3, 3], inverse[:3, :3] @ rays
        low, high = np.array([self.x, self.y, self.z]).T - eye
        with np.errstate(divide="ignore", invalid="ignore"):
            one, other = low[:, None] / rays, high[:, None] / rays
        enter, leave = np.fmin(one, other).max(axis=0), np.fmax(one, other).min(axis=0)
        return np.where((enter <= leave) & (enter > 0), enter, np.inf)


def ground(name="smooth_trail", x=(-500, 500), top=0.0, **more):
    return Box(name, x, (-500, 500), (top - 50, top), **more)


def rock(x, y=0.0, name="obstacle", height=0.5, side=0.6):
    """With its near face at `x`."""
    return Box(name, (x, x + side), (y - side / 2, y + side / 2), (0, height))


@cache
def _rays(lens):
    pixels = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)))
    return lens.rays(pixels.reshape(-1, 2)).T


def render(boxes, camera, lens=PINHOLE):
    rays = camera[:3, :3] @ _rays(lens)
    reaches = np.array([box.reach(camera[:3, 3], rays) for box in boxes])
    ids = np.array([CLASSES.id(box.name) for box in boxes], np.uint8)
    depth = reaches.min(axis=0).astype(np.float32)
    mask = np.where(depth < np.inf, ids[reaches.argmin(axis=0)], np.uint8(CLASSES.id("sky")))
    return mask.reshape(lens.height, -1), depth.reshape(lens.height, -1)


def view_of(boxes, vehicle=None, time_s=0.0, mount=MOUNT, lens=PINHOLE, sure=255, depth=None):
    """`depth` turns the true depth image into the one that the view has."""
    vehicle = posed() if vehicle is None else vehicle
    mask, true_depth = render(boxes, vehicle @ mount, lens)
    confidence = np.full_like(mask, sure)
    return View(
        time_s, mask, confidence, lens, vehicle, vehicle @ mount, depth and depth(true_depth)
    )


class Mapping:
    """A terrain map that is shown one scene after another."""

    def __init__(self, bonnet=None, **settings):
        self.map, self.time_s = TerrainMap(CLASSES, CostmapSettings(**settings), bonnet), 0.0

    def see(self, boxes, vehicle=None, frames=1, **options):
        view = view_of(boxes, vehicle, **options)
        for _ in range(frames):
            self.time_s += 0.125
            self.grid = self.map.update(View(**vars(view) | {"time_s": self.time_s}))
        return self.grid


def costs_in(grid, x, y=(-0.15, 0.15)):
    """The different costs in a rectangle."""
    points = np.dstack(np.meshgrid(np.arange(*x, 0.04), np.arange(*y, 0.04)))
    return set(grid.at(points).ravel().tolist())
