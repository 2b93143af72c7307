"""People, vehicles and animals from COCO photos, which off-road data sets nearly lack."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.errors import loading
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet
from offroad_perception.sources.images import read_picture

CLASS_OF_KIND = {"person": "person", "vehicle": "vehicle", "animal": "obstacle"}
SET_ASIDE_EVERY = 3  # photos whose id divides by this are for scoring only


@dataclass(frozen=True)
class Outline:
    name: str  # its class
    polygons: tuple[Array, ...]

    def fill(self, shape: tuple[int, ...]) -> Mask:
        mask = np.zeros(shape[:2], np.uint8)
        for polygon in self.polygons:
            cv2.fillPoly(mask, [np.round(polygon - 0.5).astype(np.int32)], (255,))
        return mask


@dataclass(frozen=True)
class Photo:
    path: Path
    outlines: tuple[Outline, ...]
    set_aside: bool

    def read(self, classes: ClassSet) -> tuple[Picture, Mask]:
        """The photo, labelled on its objects only."""
        picture = read_picture(self.path)
        labels = np.full(picture.shape[:2], UNLABELLED, np.uint8)
        for outline in sorted(self.outlines, key=lambda each: each.name == "person"):
            labels[outline.fill(picture.shape) > 0] = classes.id(outline.name)
        return picture, labels

    def things(self) -> Iterator[tuple[str, Picture, Mask]]:
        picture = read_picture(self.path)
        return ((each.name, picture, each.fill(picture.shape)) for each in self.outlines)


def read_photos(instances: Path) -> list[Photo]:
    """The photos of a COCO instances.json, which lie in images/ beside it."""
    with loading(instances):
        content = json.loads(instances.read_bytes())
        names = {
            each["id"]: CLASS_OF_KIND.get(each["supercategory"]) for each in content["categories"]
        }
        outlines = defaultdict(list)
        for each in content["annotations"]:
            if (name := names[each["category_id"]]) and not each["iscrowd"]:
                polygons = tuple(np.reshape(points, (-1, 2)) for points in each["segmentation"])
                outlines[each["image_id"]].append(Outline(name, polygons))
        return [
            Photo(
                instances.parent / "images" / each["file_name"],
                tuple(outlines[each["id"]]),
                set_aside=each["id"] % SET_ASIDE_EVERY == 0,
            )
            for each in content["images"]
            if outlines[each["id"]]
        ]
