"""The terrain map: frames in, costs out."""

from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.errors import InputError
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.terrain.calibration import Calibration
from offroad_perception.terrain.costs import CostGrid, Costs, widen_hazards
from offroad_perception.terrain.fan import Fan
from offroad_perception.terrain.grid import NOTHING, Layer, window_about
from offroad_perception.terrain.ground import Ground
from offroad_perception.terrain.lens import lens_of
from offroad_perception.terrain.pose import Pose
from offroad_perception.terrain.projection import project
from offroad_perception.terrain.settings import CostmapSettings


@dataclass(frozen=True)
class View:
    """One frame, and where it was taken from. Its images each cover the whole frame."""

    time_s: float
    mask: Mask
    confidence: Array
    calibration: Calibration
    vehicle: Pose  # in the grid's frame, with its origin on the ground
    camera: Pose  # the optical frame, in the grid's


class TerrainMap:
    def __init__(
        self, classes: ClassSet, settings: CostmapSettings, bonnet: Array | None = None
    ) -> None:
        """`bonnet` is an image of any size, true on the vehicle itself."""
        self._classes, self._bonnet = classes, bonnet
        self.configure(settings)
        self.clear()

    def configure(self, settings: CostmapSettings) -> None:
        """Cells hold classes, so new costs apply to all that is already mapped."""
        self._costs, self._settings = Costs(self._classes, settings), settings

    def clear(self) -> None:
        settings = self._settings
        window = window_about(np.zeros(2), settings.cells_a_side, settings.grid_resolution_m)
        self._surface = Layer(window)
        self._ground = Ground(settings.max_rocking_deg)

    def update(self, view: View) -> CostGrid:
        """Raises InputError for a view that says nothing about the ground."""
        settings, costs = self._settings, self._costs
        window = window_about(
            view.vehicle[:2, 3], settings.cells_a_side, settings.grid_resolution_m
        )
        if window != self._surface.window:
            self._surface = self._surface.moved_to(window)

        ground = self._ground.beneath(view.vehicle, view.camera, view.time_s)
        fan = Fan(lens_of(view.calibration), view.camera, ground, settings.sight_range_m, window)
        sighting = project(fan, view.mask, self._off_bonnet(view.confidence), costs, self._surface)
        if (sighting.labels == NOTHING).all():
            raise InputError("the camera sees no ground: is it blocked, or its mount wrong?")
        self._surface.add(sighting, costs.lethal, settings.hazard_confidence)

        cells = cv2.LUT(self._surface.labels, costs.of_label)
        widen_hazards(cells)
        return CostGrid(window, cells, costs.unseen)

    def _off_bonnet(self, confidence: Array) -> Array:
        if self._bonnet is None:
            return confidence
        if self._bonnet.shape != confidence.shape:
            share = cv2.resize(
                self._bonnet.astype(np.float32),
                confidence.shape[::-1],
                interpolation=cv2.INTER_AREA,
            )
            self._bonnet = share > 0
        return confidence * ~self._bonnet
