"""A model's mistakes: measured on real images, and then made again on simulated labels."""

import math
from functools import cache
from statistics import NormalDist

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.training.datasets import Dataset

PATCHES = 14, 8  # across and down the picture: mistakes come in patches, not as salt and pepper
LASTING_S = 0.5  # and stay for several frames, or any vote would remove them
_LEVELS = 1024
_SIGMAS, _STEPS_A_SIGMA = 4, 4096
_LEVEL_AT = np.searchsorted(
    [NormalDist().inv_cdf(each / _LEVELS) for each in range(1, _LEVELS)],
    np.arange(-_SIGMAS, _SIGMAS, 1 / _STEPS_A_SIGMA),
).astype(np.int32)


def count_outcomes(segmenter: Segmenter, data: Dataset) -> Array:
    """Pixels by half of the picture, true class, predicted class and confidence.

    The halves are apart because far ground, in the upper one, is harder and is never mapped.
    """
    classes = segmenter.classes
    data, count = data.in_classes(classes), len(classes)
    outcomes = np.zeros((2, count, count, 256), np.int64)
    for index in range(len(data)):
        picture, truth = data.read(index)
        result = segmenter(picture, truth.shape[::-1])
        keys = (_half_and_class(truth, count) * count + result.mask) * 256 + result.confidence
        outcomes.ravel()[:] += np.bincount(keys[truth != UNLABELLED], minlength=outcomes.size)
    return outcomes


def without_gaps(outcomes: Array, classes: ClassSet) -> Array:
    """A class that one half lacks fares as in the other; one that both lack, as one it is like."""
    outcomes = outcomes + outcomes[::-1] * (outcomes.sum(axis=(2, 3), keepdims=True) == 0)
    for number, each in enumerate(classes):
        if not outcomes[:, number].any():
            like = classes.id(each.like)
            outcomes[:, number] = outcomes[:, like]
            outcomes[:, number, [number, like]] = outcomes[:, like, [like, number]]
    return outcomes


def _half_and_class(truth: Mask, count: int) -> Array:
    return truth + np.int32(count) * (np.arange(len(truth)) >= len(truth) / 2)[:, None]


def even_outcomes(classes: ClassSet, wrong_share: float) -> Array:
    """An imaginary model that is sure when right, and mistakes any class for any other."""
    count = len(classes)
    outcomes = np.zeros((count, count, 256))
    outcomes[..., 80:160] = wrong_share / (count - 1) / 80
    outcomes[range(count), range(count)] = 0
    outcomes[range(count), range(count), 200:] = (1 - wrong_share) / 56
    return np.array([outcomes] * 2)


class Mistakes:
    """Spoils true labels so that their outcomes are, over many frames, the ones given."""

    def __init__(self, outcomes: Array, seed: int) -> None:
        self._rng, self._time_s = np.random.default_rng([seed, 2]), 0.0
        self._fields = self._rng.standard_normal((2, *PATCHES[::-1]))
        self._count = outcomes.shape[1]
        tables = [_tables(each, number) for half in outcomes for number, each in enumerate(half)]
        self._right_levels, self._instead, self._confidence = map(
            np.array, zip(*tables, strict=True)
        )

    def __call__(self, truth: Mask, time_s: float) -> tuple[Mask, Array]:
        kept, self._time_s = math.exp(-abs(time_s - self._time_s) / LASTING_S), time_s
        fresh = self._rng.standard_normal(self._fields.shape)
        self._fields = kept * self._fields + math.sqrt(1 - kept**2) * fresh
        how_wrong, which = (_uniform(each, truth.shape) for each in self._fields)
        kind = _half_and_class(truth, self._count)
        instead = self._instead.take(kind * _LEVELS + which)
        mask = np.where(how_wrong < self._right_levels.take(kind), truth, instead)
        return mask, self._confidence.take((kind * self._count + mask) * _LEVELS + how_wrong)


def _tables(outcomes: Array, number: int) -> tuple[int, Array, Array]:
    """For one true class: the levels that are right, what is said instead, and how surely.

    Confidence is least at a patch's edge, and greatest far from it.
    """
    said = outcomes.sum(axis=1)
    right = round(said[number] / said.sum() * _LEVELS)
    said[number] = 0
    confidence = np.zeros((len(said), _LEVELS), np.uint8)
    confidence[:, right:] = [_quantiles(each, _LEVELS - right) for each in outcomes]
    confidence[number, :right] = _quantiles(outcomes[number], right)[::-1]
    return right, _quantiles(said, _LEVELS).astype(np.uint8), confidence


def _quantiles(counts: Array, levels: int) -> Array:
    return np.searchsorted(np.cumsum(counts), (np.arange(levels) + 0.5) / levels * counts.sum())


def _uniform(field: Array, shape: tuple[int, ...]) -> Array:
    """Independent normal values, smoothed up to `shape`, as levels that are all equally likely."""
    down, across = map(_spreading, field.shape, shape)
    steps = (down @ (field * _STEPS_A_SIGMA)).astype(np.float32) @ across.T
    return _LEVEL_AT.take((steps + _SIGMAS * _STEPS_A_SIGMA).astype(np.int32), mode="clip")


@cache
def _spreading(few: int, many: int) -> Array:
    """A matrix that interpolates, and keeps the variance."""
    weights = cv2.resize(np.eye(few, dtype=np.float32), (few, many), interpolation=cv2.INTER_CUBIC)
    return weights / np.linalg.norm(weights, axis=1, keepdims=True)
