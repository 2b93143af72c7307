"""Another view of the same scene, and another camera's colours."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from offroad_perception.arrays import Array, Mask, Picture, halvings, shrink
from offroad_perception.segmentation.classes import UNLABELLED
from offroad_perception.training.degradations import tone

CELL = 16  # a view is worked out every so many pixels, and interpolated


@dataclass(frozen=True)
class View:
    """A warp. Coordinates run from -1 to 1 across a picture, whatever its size."""

    mirror: bool = False
    zoom: float = 1.0
    stretch: float = 1.0  # sideways, as a frame of another shape gets when it is resized
    roll_rad: float = 0.0
    shift: tuple[float, float] = (0.0, 0.0)
    keystone: float = 0.0  # near ground wider or narrower, as from a lower or higher mount
    barrel: float = 0.0  # a wider lens

    @classmethod
    def random(cls, strength: float, rng: Generator) -> "View":
        def vary(low: float, high: float, chance: float = 1.0) -> float:
            return strength * rng.uniform(low, high) * (rng.random() < chance)

        zoom = float(np.exp(vary(-0.15, 0.6, 0.8)))
        room = max(1 - 1 / zoom, 0.1)
        return cls(
            mirror=strength > 0 and rng.random() < 0.5,
            zoom=zoom,
            stretch=float(np.exp(vary(-0.35, 0.3, 0.5))),
            roll_rad=vary(-0.3, 0.3, 0.35),
            shift=(vary(-room, room), vary(-room, room)),
            keystone=vary(-0.25, 0.25, 0.4),
            barrel=vary(-0.05, 0.25, 0.3),
        )

    def of_picture(self, picture: Picture, size: tuple[int, int]) -> Picture:
        """Black beyond the source's edge."""
        needed = round(size[0] * self.zoom), round(size[1] * self.zoom)
        if steps := halvings(picture.shape[1::-1], needed):  # type: ignore[arg-type]
            picture = shrink(picture, (picture.shape[1] >> steps, picture.shape[0] >> steps))
        return cv2.remap(picture, self._map(picture.shape, size), None, cv2.INTER_LINEAR)

    def of_labels(self, labels: Mask, size: tuple[int, int]) -> Mask:
        places = self._map(labels.shape, size)
        return cv2.remap(labels, places, None, cv2.INTER_NEAREST, borderValue=(UNLABELLED,))

    def of_planes(self, planes: Array, size: tuple[int, int]) -> Array:
        """Probabilities, by class. Zero beyond the source's edge."""
        places = self._map(planes.shape[1:], size)
        return np.stack([cv2.remap(plane, places, None, cv2.INTER_LINEAR) for plane in planes])

    def _map(self, source: tuple[int, ...], size: tuple[int, int]) -> Array:
        """For each pixel of the view, the source pixel that it shows."""
        aspect = size[0] / size[1]
        # The centres of the cells, with a ring of them outside the view to interpolate against.
        across, down = ((np.arange(side // CELL + 3) - 0.5) * CELL / side * 2 - 1 for side in size)
        x, y = np.meshgrid(across * aspect, down)
        bulge = (1 + self.barrel * ((x**2 + y**2) / aspect**2 - 0.6)) / self.zoom
        cos, sin = np.cos(self.roll_rad), np.sin(self.roll_rad)
        x, y = bulge * (cos * x - sin * y), bulge * (sin * x + cos * y)
        x = x * (1 + self.keystone * y) / (aspect * self.stretch) * (-1 if self.mirror else 1)
        coarse = (np.dstack([x, y]) + self.shift + 1) * source[1::-1] / 2 - 0.5
        fine = cv2.resize(coarse.astype(np.float32), None, fx=CELL, fy=CELL)
        return fine[CELL : CELL + size[1], CELL : CELL + size[0]]


def recolour(picture: Picture, strength: float, rng: Generator) -> Picture:
    """Another exposure, contrast, white balance and saturation."""
    gains = np.exp(strength * (rng.uniform(-0.35, 0.4) + rng.uniform(-0.1, 0.1, 3)))
    gamma = float(np.exp(strength * rng.uniform(-0.4, 0.3)))
    picture = tone(picture, gains, gamma, lift=strength * rng.uniform(-0.05, 0.05))
    saturation = np.exp(strength * rng.uniform(-0.6, 0.7))
    grey = np.tile([0.114, 0.587, 0.299], (3, 1))
    return cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) * grey)
