"""From labels to the numbers in an occupancy grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import naming
from offroad_perception.segmentation.classes import LETHAL, ClassSet
from offroad_perception.terrain.grid import NOTHING, Window
from offroad_perception.terrain.settings import CostmapSettings, cost_changes

UNKNOWN = -1
DEAREST = 98  # Nav2 reads 99 as all but touching an obstacle


class Costs:
    """Tables of what each of the 256 class ids means to the planner."""

    def __init__(self, classes: ClassSet, settings: CostmapSettings) -> None:
        costs, shapes = classes.table("cost"), classes.table("shape")
        with naming("class_costs"):
            for name, cost in cost_changes(settings.class_costs).items():
                costs[classes.id(name)] = cost
        self.shows_nothing = shapes == "sky"
        self.shows_nothing[NOTHING] = True
        self.lethal = (costs == LETHAL) & ~self.shows_nothing
        # Growth that may be driven through is mapped as ground, or all behind its edge is unknown.
        self.stands = self.lethal & (shapes == "upright")
        self.of_label = np.where(self.lethal, LETHAL, costs.clip(max=DEAREST)).astype(np.int8)
        self.of_label[self.shows_nothing] = UNKNOWN
        self.unseen = max(settings.unseen_cost, int(self.of_label[~self.lethal].max()))
        self._urgent_above = 255 * settings.hazard_confidence

    def is_urgent(self, confidence: Array, tall: Array | bool) -> Array:
        """A model's slips are mostly small patches, so a low thing must leave less doubt."""
        return confidence >= np.where(
            tall, self._urgent_above, 255 - (255 - self._urgent_above) / 5
        )


@dataclass(frozen=True)
class CostGrid:
    window: Window
    costs: Array  # int8, rows along y: 0 to DEAREST, LETHAL or UNKNOWN
    unseen_cost: int

    def for_planning(self) -> Array:
        """With a price on the unknown, which a lidar's rays in Nav2 would otherwise make free."""
        return np.where(self.costs == UNKNOWN, np.int8(self.unseen_cost), self.costs)

    def hazards(self) -> Array:
        """The middles (n, 2) of the lethal cells."""
        return self.window.centres(np.flatnonzero(self.costs == LETHAL))

    def at(self, points: Array) -> Array:
        cells, inside = self.window.cells(points)
        return np.where(inside, self.costs.take(cells), UNKNOWN)


def widen_hazards(costs: Array) -> None:
    """Make each at least 2x2 cells, in place: a rotated costmap can miss anything thinner."""
    lethal, block = (costs == LETHAL).view(np.uint8), np.ones((2, 2), np.uint8)
    whole_blocks = cv2.erode(lethal, block, anchor=(0, 0), borderValue=0)
    thin = lethal - cv2.dilate(whole_blocks, block, anchor=(1, 1))
    costs[cv2.dilate(thin, block, anchor=(1, 1)).view(bool)] = LETHAL
