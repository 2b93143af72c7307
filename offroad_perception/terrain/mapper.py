"""The terrain map: frames in, costs out."""

from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.errors import InputError
from offroad_perception.segmentation.classes import LETHAL, ClassSet
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.costs import UNKNOWN, CostGrid, Costs, widen_hazards
from offroad_perception.terrain.fan import Fan
from offroad_perception.terrain.grid import NOTHING, Layer, window_about
from offroad_perception.terrain.ground import Ground
from offroad_perception.terrain.lens import lens_of
from offroad_perception.terrain.points import points_of
from offroad_perception.terrain.pose import Pose
from offroad_perception.terrain.projection import project
from offroad_perception.terrain.relief import Relief
from offroad_perception.terrain.settings import CostmapSettings

_LETHAL_COSTS = np.arange(256) == LETHAL


@dataclass(frozen=True)
class View:
    """One frame, and where it was taken from. Its images each cover the whole frame."""

    time_s: float
    mask: Mask
    confidence: Array
    calibration: Calibration
    vehicle: Pose  # in the grid's frame, with its origin on the ground
    camera: Pose  # the optical frame, in the grid's
    depth: Array | None = None  # float metres or integer millimetres


class TerrainMap:
    def __init__(
        self, classes: ClassSet, settings: CostmapSettings, bonnet: Picture | None = None
    ) -> None:
        """`bonnet` is the camera's view at any size, white on the vehicle itself."""
        self._classes = classes
        self._bonnet = None if bonnet is None else (bonnet.max(axis=2) > 127).astype(np.float32)
        self._in_the_clear = np.ones((0, 0), bool)
        self.configure(settings)
        self.clear()

    def configure(self, settings: CostmapSettings) -> None:
        """Cells hold classes, so new costs apply to all that is already mapped."""
        self._costs, self._settings = Costs(self._classes, settings), settings

    def clear(self) -> None:
        settings = self._settings
        window = window_about(np.zeros(2), settings.cells_a_side, settings.grid_resolution_m)
        # Apart, so that a class which looks drivable cannot clear a ditch that depth found.
        self._surface, self._relief = Layer(window), Layer(window)
        self._ground = Ground(settings.max_rocking_deg)

    def update(self, view: View) -> CostGrid:
        """Raises InputError for a view that says nothing about the ground."""
        settings, costs = self._settings, self._costs
        window = window_about(
            view.vehicle[:2, 3], settings.cells_a_side, settings.grid_resolution_m
        )
        self._surface, self._relief = self._surface.moved_to(window), self._relief.moved_to(window)

        ground = self._ground.beneath(view.vehicle, view.camera, view.time_s)
        lens, mask = lens_of(view.calibration), view.mask
        fan = Fan(lens, mask.shape, view.camera, ground, settings.sight_range_m, window)
        confidence = self._off_bonnet(view.confidence)
        if view.depth is None:
            surface = project(fan, mask, confidence, costs, self._surface)
        else:
            points = points_of(view.depth, view.calibration, fan)
            relief = Relief(points, fan, mask, confidence, costs, settings)
            off_plane = relief.off_plane(mask.shape)
            surface = project(fan, mask, confidence, costs, self._surface, off_plane)
            relief.place_classes(surface)
            self._relief.add(relief.sighting(self._relief), _LETHAL_COSTS)
        if (surface.labels == NOTHING).all():
            raise InputError("the camera sees no ground: is it blocked, or its mount wrong?")
        self._surface.add(surface, costs.lethal)
        return CostGrid(window, self._joined_costs(), costs.unseen)

    def _joined_costs(self) -> Array:
        costs = cv2.LUT(self._surface.labels, self._costs.of_label)
        relief = self._relief.labels.view(np.int8)  # in which NOTHING reads as UNKNOWN
        np.maximum(costs, relief, out=costs, where=(costs != UNKNOWN) | (relief == LETHAL))
        widen_hazards(costs)
        return costs

    def _off_bonnet(self, confidence: Array) -> Array:
        if self._bonnet is None:
            return confidence
        if self._in_the_clear.shape != confidence.shape:
            size = confidence.shape[::-1]
            self._in_the_clear = cv2.resize(self._bonnet, size, interpolation=cv2.INTER_AREA) == 0
        return confidence * self._in_the_clear
