"""Scoring a model on labelled images, at the labels' own size, through the runtime users get."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.progress import progress
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet
from offroad_perception.segmentation.mapping import translation
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.training.datasets import Dataset
from offroad_perception.training.metrics import (
    Scores,
    calibration_error,
    confusion_of,
    count_pairs,
    mean_of,
)

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Evaluation:
    subject: str
    classes: ClassSet
    scores: Scores
    calibration_error: float
    mean_confidence: float
    wrong_shares: dict[str, float]  # of each image's labelled pixels
    note: str = ""

    def as_json(self) -> dict[str, Any]:
        def by_class(values: Array) -> dict[str, float | None]:
            known = (None if np.isnan(value) else round(float(value), 2) for value in values)
            return dict(zip(self.classes.names, known, strict=True))

        return {
            "version": FORMAT_VERSION,
            "data": self.subject,
            "note": self.note,
            "miou": round(self.scores.miou, 2),
            "mean_pixel_accuracy": round(mean_of(self.scores.accuracy), 2),
            "mean_f1": round(mean_of(self.scores.f1), 2),
            "calibration_error": round(self.calibration_error, 4),
            "iou": by_class(self.scores.iou),
            "pixel_accuracy": by_class(self.scores.accuracy),
            "f1": by_class(self.scores.f1),
            "confusion": self.scores.confusion.tolist(),
            "worst_images": self.worst(10),
        }

    def worst(self, count: int) -> list[str]:
        return sorted(self.wrong_shares, key=lambda name: -self.wrong_shares[name])[:count]

    def __str__(self) -> str:
        scores, width = self.scores, max(map(len, [*self.classes.names, "mean"]))
        columns = scores.iou, scores.accuracy, scores.f1
        rows: list[Any] = [
            *zip(self.classes.names, *columns, strict=True),
            ("mean", *map(mean_of, columns)),
        ]
        lines = [self.subject, f"{'':{width}}       IoU  accuracy        F1"]
        for name, *values in rows:
            cells = ("absent" if np.isnan(value) else f"{value:.1f}" for value in values)
            lines.append(f"{name:{width}}" + "".join(f"{cell:>10}" for cell in cells))
        right = scores.confusion.trace() / max(1, scores.confusion.sum())
        lines += [
            f"expected calibration error {self.calibration_error:.3f}",
            f"mean confidence {self.mean_confidence:.1%}, with {right:.1%} of pixels right",
            self.note,
        ]
        return "\n".join(lines).rstrip()


def predictor(segmenter: Segmenter, classes: ClassSet) -> Callable[[Picture], tuple[Mask, Array]]:
    """Gives a picture's mask in `classes`, and its confidence, at the picture's size."""
    table = translation(segmenter.classes, classes)

    def predict(picture: Picture) -> tuple[Mask, Array]:
        result = segmenter(picture, (picture.shape[1], picture.shape[0]))
        return cv2.LUT(result.mask, table), result.confidence

    return predict


def evaluate(segmenter: Segmenter, data: Dataset) -> Evaluation:
    classes = len(data.classes)
    confusion = np.zeros((classes, classes + 1), np.int64)
    wrong_and_right = np.zeros((2, 256), np.int64)
    wrong_shares, predict = {}, predictor(segmenter, data.classes)
    for index, pair in enumerate(progress(data.pairs, "scoring")):
        picture, labels = data.read(index)
        mask, confidence = predict(picture)
        counts = confusion_of(labels, mask, classes)
        confusion += counts
        wrong_shares[pair.name] = float((counts.sum() - counts.trace()) / max(1, counts.sum()))
        right = np.where(labels == UNLABELLED, np.uint8(2), mask == labels)
        wrong_and_right += count_pairs(right, confidence)[:2]
    subject = f"{data.layout}, {len(data)} images of {' and '.join(data.splits)}"
    error, levels = calibration_error(wrong_and_right), wrong_and_right.sum(0)
    mean_confidence = float(levels @ np.linspace(0, 1, 256) / max(1, levels.sum()))
    return Evaluation(
        subject, data.classes, Scores(confusion), error, mean_confidence, wrong_shares
    )
