"""The losses. Each is worked out in float32, and is zero where no pixel is labelled."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from offroad_perception.segmentation.classes import UNLABELLED

CAL_EPSILON = 1e-6
OHEM_EASY = 0.7  # a pixel whose true class has this probability is easy
OHEM_FEWEST = 1 / 16  # but this share of the pixels is always kept
FOCAL_GAMMA = 2
TVERSKY_MISS_WEIGHT = 0.7


@dataclass(frozen=True)
class Prediction:
    """A batch's predictions beside its labels: what all the losses share."""

    log_probabilities: Tensor  # n, classes, height, width
    truth: Tensor  # n, height, width; 0 where unlabelled
    labelled: Tensor  # n, height, width; 1.0 or 0.0
    confusion: Tensor  # training pixels counted by true class (row) and predicted class (column)

    @classmethod
    def of(cls, logits: Tensor, labels: Tensor, confusion: Tensor) -> "Prediction":
        labelled = labels != UNLABELLED
        truth = labels.long() * labelled
        return cls(logits.float().log_softmax(1), truth, labelled.float(), confusion.float())

    @property
    def surprise(self) -> Tensor:
        """Each pixel's cross-entropy."""
        return -self.log_probabilities.gather(1, self.truth[:, None])[:, 0]

    def mean(self, losses: Tensor, weights: Tensor | float = 1.0) -> Tensor:
        weights = self.labelled * weights
        return (losses * weights).sum() / weights.sum().clamp(min=1e-6)


def cross_entropy(batch: Prediction) -> Tensor:
    return batch.mean(batch.surprise)


def confusion_aware(batch: Prediction) -> Tensor:
    """Equations 1 to 3 of the spatial-overlay paper; "ce+cal" is its equation 4."""
    rates = batch.confusion / batch.confusion.sum(1, keepdim=True).clamp(min=1)
    weights = rates.fill_diagonal_(0)[batch.truth].permute(0, 3, 1, 2)
    penalties = -torch.log(1 - batch.log_probabilities.exp() + CAL_EPSILON)
    return batch.mean((penalties * weights).sum(1))


def ohem(batch: Prediction) -> Tensor:
    """Online hard example mining: cross-entropy over the hard pixels only."""
    surprise = batch.surprise * batch.labelled
    hardest = (
        surprise.detach().flatten().topk(math.ceil(surprise.numel() * OHEM_FEWEST), sorted=False)
    )
    return batch.mean(surprise, surprise >= hardest.values.min().clamp(max=-math.log(OHEM_EASY)))


def balanced_cross_entropy(batch: Prediction) -> Tensor:
    """Each class weighted by the inverse of its share of the training pixels."""
    counts = batch.confusion.sum(1)
    weights = torch.where(counts > 0, counts.sum() / counts.clamp(min=1), 1.0)
    return batch.mean(batch.surprise, weights[batch.truth])


def focal(batch: Prediction) -> Tensor:
    surprise = batch.surprise
    return batch.mean((1 - torch.exp(-surprise)) ** FOCAL_GAMMA * surprise)


def tversky(batch: Prediction, miss_weight: float = TVERSKY_MISS_WEIGHT) -> Tensor:
    """One minus the Tversky index, averaged over the classes that the batch holds."""
    predicted = batch.log_probabilities.exp() * batch.labelled[:, None]
    true = torch.zeros_like(predicted).scatter_(1, batch.truth[:, None], batch.labelled[:, None])
    hits, claimed, actual = (each.sum((0, 2, 3)) for each in (predicted * true, predicted, true))
    index = hits / (miss_weight * actual + (1 - miss_weight) * claimed).clamp(min=1e-6)
    present = actual > 0
    return ((1 - index) * present).sum() / present.sum().clamp(min=1)


def dice(batch: Prediction) -> Tensor:
    return tversky(batch, miss_weight=0.5)


LOSSES: dict[str, Callable[[Prediction], Tensor]] = {
    "ce": cross_entropy,
    "cal": confusion_aware,
    "ohem": ohem,
    "balanced": balanced_cross_entropy,
    "focal": focal,
    "dice": dice,
    "tversky": tversky,
}


def segmentation_loss(names: str, batch: Prediction) -> Tensor:
    """The sum of the losses in `names`, such as "ce+cal"."""
    return torch.stack([LOSSES[name](batch) for name in names.split("+")]).sum()


def distillation_loss(logits: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """KL divergence from `teacher`, whose probabilities are all zero where it has no say."""
    teacher = teacher.float()
    heard = (teacher.sum(1) > 0.5).float()
    softened = teacher ** (1 / temperature)
    softened = softened / softened.sum(1, keepdim=True).clamp(min=1e-12)
    student = (logits.float() / temperature).log_softmax(1)
    divergence = (torch.xlogy(softened, softened) - softened * student).sum(1)
    # The square keeps the gradients' size the same at any temperature.
    return temperature**2 * (divergence * heard).sum() / heard.sum().clamp(min=1)
