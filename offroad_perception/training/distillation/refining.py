"""From a teacher's probabilities to labels worth learning: the dense CRF and the entropy mask."""

import cv2
import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.segmentation.classes import UNLABELLED, ClassSet

CRF_ITERATIONS = 5


def dense_crf(picture: Picture, probabilities: Array) -> Mask:
    """Krähenbühl and Koltun's fully connected CRF. `probabilities` is (classes, height, width)."""
    from pydensecrf import densecrf

    classes, height, width = probabilities.shape
    crf = densecrf.DenseCRF2D(width, height, classes)
    crf.setUnaryEnergy(-np.log(probabilities.reshape(classes, -1).clip(1e-4), dtype=np.float32))
    crf.addPairwiseGaussian(sxy=2, compat=2)
    crf.addPairwiseBilateral(sxy=width / 16, srgb=10, rgbim=np.ascontiguousarray(picture), compat=4)
    return np.argmax(crf.inference(CRF_ITERATIONS), 0).reshape(height, width).astype(np.uint8)


def refine(picture: Picture, probabilities: Array, classes: ClassSet) -> Mask:
    """The CRF's labels, except that a hazard the teacher saw stays: the CRF erases small things."""
    taught = probabilities.argmax(0).astype(np.uint8)
    return np.where(is_hazard(taught, classes), taught, dense_crf(picture, probabilities))


def entropy(probabilities: Array) -> Array:
    """0 for certain, and 1 for no idea, however many classes there are."""
    nats = -(probabilities * np.log(probabilities.clip(1e-12))).sum(0)
    return (nats / np.log(len(probabilities))).clip(0, 1)


def mask_unsure(labels: Mask, entropies: Array, most: float, classes: ClassSet) -> Mask:
    """Hazards are exempt: a small one is all edge, and edges are where entropy is high."""
    entropies = cv2.resize(entropies, labels.shape[::-1])
    return np.where((entropies > most) & ~is_hazard(labels, classes), np.uint8(UNLABELLED), labels)


def is_hazard(labels: Mask, classes: ClassSet) -> Array:
    return (classes.table("role") == "hazard")[labels]
