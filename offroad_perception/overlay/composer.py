"""The driver's picture, from the newest frame and the newest mask, whatever their rates."""

import cv2
import numpy as np

from offroad_perception.arrays import Array, Picture
from offroad_perception.overlay import styles
from offroad_perception.overlay.regions import CELLS, SharpRegion, allow_for_age
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.result import Segmentation

HOLD = 0.3  # the share of a fade during which a cell is still wholly sharp


class Composer:
    """`settings` may be replaced at any time."""

    def __init__(self, classes: ClassSet, settings: OverlaySettings) -> None:
        self.settings = settings
        self._classes, self._find_region = classes, SharpRegion(classes)
        self._segmentation: Segmentation | None = None
        self._region = self._colours = np.empty(0, np.uint8)
        self._level = np.zeros(CELLS[::-1], np.uint8)
        self._time_s = 0.0

    def compose(
        self,
        picture: Picture,
        time_s: float,
        segmentation: Segmentation | None,
        mask_age_s: float = 0.0,
    ) -> Picture:
        """Returns `picture` itself when it is passed through. `time_s` is on any steady clock."""
        settings = self.settings
        if (
            settings.style == "camera"
            or segmentation is None
            or mask_age_s >= settings.mask_timeout_s
        ):
            self._fade(np.full_like(self._level, 255), time_s)
            return picture
        if segmentation is not self._segmentation:
            self._segmentation = segmentation
            self._region = self._find_region(segmentation, settings)
            self._colours = self._classes.paint(segmentation.mask)
        keep = self._fade(allow_for_age(self._region, mask_age_s, settings.mask_timeout_s), time_s)
        if settings.style == "soft":
            return styles.soft(picture, self._colours, keep, settings.tint)
        if settings.style == "flat":
            return styles.flat(picture, self._colours, keep)
        return styles.semantic(picture, self._colours)

    def _fade(self, region: Array, time_s: float) -> Array:
        """A cell turns sharp at once and fades slowly, so that a wavering mask does not flicker."""
        elapsed_s, self._time_s = abs(time_s - self._time_s), time_s
        step = min(255, np.ceil(255 * elapsed_s / max(self.settings.fade_s, 1e-6)))
        self._level = cv2.max(cv2.subtract(self._level, (float(step),)), region)
        return cv2.convertScaleAbs(self._level, alpha=1 / (1 - HOLD))
