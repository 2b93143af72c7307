"""The figures of the model card, through the CPU runtime that users get."""

import argparse
import math
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.timing import data, print_table
from offroad_perception.arrays import Mask, Picture, shrink
from offroad_perception.segmentation.classes import UNLABELLED
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.images import read_picture
from offroad_perception.training.augment import View
from offroad_perception.training.datasets import Dataset, open_dataset
from offroad_perception.training.degradations import DEGRADATIONS
from offroad_perception.training.evaluation import evaluate
from offroad_perception.training.metrics import mean_of
from offroad_perception.training.objects import read_photos
from offroad_perception.training.recipe import Recipe

TRAILS = ("smooth_trail", "rough_trail")
THINGS = ("person", "vehicle", "obstacle")
STRENGTH = 0.6
VIEWS = {
    "15° of roll": View(roll_rad=math.radians(15)),
    "a wider lens": View(barrel=0.25),
    "a longer lens": View(zoom=1.6),
    "a lower mount": View(keystone=-0.25),
    "a higher mount": View(keystone=0.25),
}


@dataclass(frozen=True)
class Altered(Dataset):
    change: str = ""

    def read(self, index: int) -> tuple[Picture, Mask]:
        picture, labels = super().read(index)
        size = labels.shape[::-1]
        if view := VIEWS.get(self.change):
            return view.of_picture(picture, size), view.of_labels(labels, size)
        half = shrink(picture, (size[0] // 2, size[1] // 2))  # or shrinking would hide it
        degraded = DEGRADATIONS[self.change](half, STRENGTH, np.random.default_rng(index))
        return shrink(degraded, size), labels


def water_slice() -> Dataset:
    train, recipe = open_dataset(data("ycor", "train")), Recipe.load("shipped")
    return train.only(pair for pair in train.pairs if recipe.sets_aside(pair.image))


def ycor_rows(segmenter: Segmenter) -> list[tuple[str, object]]:
    valid = open_dataset(data("ycor", "valid"))
    evaluation, ids = evaluate(segmenter, valid), valid.classes.id
    iou, confusion = evaluation.scores.iou, evaluation.scores.confusion
    trails = list(map(ids, TRAILS))
    hits, true, claimed = (
        each.sum()
        for each in (confusion[np.ix_(trails, trails)], confusion[trails], confusion[:, trails])
    )
    set_aside = water_slice()
    return [
        ("mIoU", evaluation.scores.miou),
        ("mIoU without water", mean_of(np.delete(iou, ids("water")))),
        *((f"IoU of {name}", float(iou[ids(name)])) for name in valid.classes.names),
        ("IoU of both trails as one", float(100 * hits / (true + claimed - hits))),
        (
            "trail called person, vehicle or obstacle, %",
            float(100 * confusion[trails, ids("obstacle")].sum() / true),
        ),
        ("expected calibration error", f"{evaluation.calibration_error:.3f}"),
        (
            f"IoU of water on {len(set_aside)} images set aside",
            float(evaluate(segmenter, set_aside).scores.iou[ids("water")]),
        ),
    ]


def people_rows(segmenter: Segmenter) -> list[tuple[str, object]]:
    things = list(map(segmenter.classes.id, THINGS))
    people, elsewhere = [], []
    for photo in read_photos(data("coco_objects", "instances.json")):
        if photo.set_aside:
            picture = read_picture(photo.path)
            mask = segmenter(picture, (picture.shape[1], picture.shape[0])).mask
            elsewhere.append(
                np.isin(mask[photo.read(segmenter.classes)[1] == UNLABELLED], things).mean()
            )
            for outline in photo.outlines:
                inside = outline.fill(picture.shape) > 0
                height = inside.any(1).sum() * segmenter.model.design.height / len(picture)
                if outline.name == "person" and height >= 32:
                    people.append(
                        (np.isin(mask[inside], things).mean(), (mask[inside] == things[0]).mean())
                    )
    seen, named = (np.array(people) > 0.5).sum(0)
    return [
        ("people mostly called person, vehicle or obstacle", f"{seen} of {len(people)}"),
        ("people mostly called person", f"{named} of {len(people)}"),
        ("the rest of those photos called one of the three, %", 100 * float(np.mean(elsewhere))),
    ]


def freiburg_miou(segmenter: Segmenter) -> float:
    """Over trail, grass, vegetation and sky."""
    test = open_dataset(data("freiburg_forest", "test"))
    return mean_of(np.delete(evaluate(segmenter, test).scores.iou, test.classes.id("obstacle")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="")
    segmenter = Segmenter(SegmenterSettings(model=parser.parse_args().model, device="cpu"))
    rows = [
        *ycor_rows(segmenter),
        *people_rows(segmenter),
        ("mIoU on Freiburg Forest", freiburg_miou(segmenter)),
    ]
    print_table(["", "measured"], rows)
    valid = Altered(**vars(open_dataset(data("ycor", "valid"))))
    changes = [*DEGRADATIONS, *VIEWS]
    print_table(
        changes,
        [[evaluate(segmenter, replace(valid, change=change)).scores.miou for change in changes]],
    )


if __name__ == "__main__":
    main()
