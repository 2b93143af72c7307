"""Label images, as data sets store them, into class ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from offroad_perception.arrays import Array, Mask, check_size
from offroad_perception.errors import InputError, loading, naming
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet

Colour = tuple[int, ...]
_UNKNOWN = -1


@dataclass(frozen=True)
class LabelCode:
    """Which class id each stored number, and each stored colour, stands for."""

    numbers: Mapping[int, int] = field(default_factory=dict)
    colours: Mapping[Colour, int] = field(default_factory=dict)

    @classmethod
    def of(cls, classes: ClassSet) -> "LabelCode":
        """Ids or colours as the set gives them; 255, and black if it is free, are unlabelled."""
        colours = {each.colour: id_ for id_, each in enumerate(classes)}
        return cls(
            {id_: id_ for id_ in (*range(len(classes)), UNLABELLED)},
            {(0, 0, 0): UNLABELLED} | colours if len(colours) == len(classes) else {},
        )

    def read(self, path: Path) -> Mask:
        with loading(path), Image.open(path) as image, naming(path):
            check_size(*image.size)
            if image.mode in ("RGB", "RGBA"):
                return self._from_rgb(np.asarray(image.convert("RGB")))
            values = np.asarray(image.getchannel(0) if image.mode == "LA" else image)
            if image.mode == "P":
                return self._from_palette(values, np.reshape(image.getpalette() or [], (-1, 3)))
            return self._from_numbers(values)

    def _from_numbers(self, values: Array) -> Mask:
        table = np.full(256, _UNKNOWN, np.int16)
        table[list(self.numbers)] = list(self.numbers.values())
        ids = cv2.LUT(values.astype(np.uint8), table)
        if values.dtype != np.uint8:
            ids[(values < 0) | (values > 255)] = _UNKNOWN
        return _known(ids, values, "class id")

    def _from_palette(self, indices: Array, palette: Array) -> Mask:
        # Editors renumber a palette when they save, so the colours decide if they are all ours.
        if self.colours:
            ids = self._colour_ids(palette).take(indices, mode="clip")
            if ids.min() != _UNKNOWN and (ids.min() != UNLABELLED or not self.numbers):
                return ids.astype(np.uint8)
            if not self.numbers:
                return _known(ids, palette[indices], "colour")
        return self._from_numbers(indices)

    def _from_rgb(self, colours: Array) -> Mask:
        grey = np.array_equal(colours[..., :2], colours[..., 1:])
        ids = self._colour_ids(colours)
        if grey and self.numbers and (ids.min() == _UNKNOWN or ids.min() == UNLABELLED):
            return self._from_numbers(colours[..., 0])  # ids that were saved as a colour image
        return _known(ids, colours, "colour")

    def _colour_ids(self, colours: Array) -> Array:
        red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
        packed = red << 16 | green << 8 | blue
        ids = np.full(packed.shape, _UNKNOWN, np.int16)
        for (r, g, b), id_ in self.colours.items():
            ids[packed == (r << 16 | g << 8 | b)] = id_
        return ids


def _known(ids: Array, stored: Array, kind: str) -> Mask:
    if ids.min() == _UNKNOWN:
        row, column = np.argwhere(ids == _UNKNOWN)[0]
        raise InputError(f"unknown {kind} {stored[row, column].tolist()} at x={column}, y={row}")
    return ids.astype(np.uint8)
