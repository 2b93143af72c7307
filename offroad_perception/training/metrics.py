"""Scores, all from a confusion matrix of pixels by true class (row) and predicted (column)."""

from dataclasses import dataclass

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask

CALIBRATION_BINS = 15


def count_pairs(first: Mask, second: Mask) -> Array:
    """How often each pair of byte values (256, 256) occurs at the same pixel."""
    return cv2.calcHist([first, second], [0, 1], None, [256, 256], [0, 256, 0, 256]).astype(
        np.int64
    )


def confusion_of(truth: Mask, predicted: Mask, classes: int) -> Array:
    """One more column than rows: the last is for predictions outside the classes."""
    counts = count_pairs(truth, predicted)[:classes]
    return np.column_stack([counts[:, :classes], counts[:, classes:].sum(1)])


@dataclass(frozen=True)
class Scores:
    """In percent. A class that the labels never show has NaN, and counts in no mean."""

    confusion: Array

    def _per_class(self, hits_weight: int, others_weight: int) -> Array:
        hits, actual = np.diag(self.confusion), self.confusion.sum(1)
        claimed = self.confusion.sum(0)[: len(actual)]
        total = hits_weight * hits + actual - hits + others_weight * (claimed - hits)
        return np.where(actual > 0, 100 * hits_weight * hits / np.maximum(total, 1), np.nan)

    @property
    def iou(self) -> Array:
        return self._per_class(1, 1)

    @property
    def f1(self) -> Array:
        return self._per_class(2, 1)

    @property
    def accuracy(self) -> Array:
        return self._per_class(1, 0)

    @property
    def miou(self) -> float:
        return mean_of(self.iou)


def mean_of(scores: Array) -> float:
    known = scores[~np.isnan(scores)]
    return float(known.mean()) if len(known) else 0.0


def calibration_error(wrong_and_right: Array) -> float:
    """Expected calibration error, from pixels (2, 256) counted by confidence byte."""
    gap = wrong_and_right[1] - wrong_and_right.sum(0) * np.arange(256) / 255
    bins = np.bincount(np.arange(256) * CALIBRATION_BINS // 256, weights=gap)
    return float(np.abs(bins).sum() / max(1, wrong_and_right.sum()))
