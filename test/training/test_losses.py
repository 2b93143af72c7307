import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from offroad_perception.training.losses import (
    LOSSES,
    Prediction,
    distillation_loss,
    segmentation_loss,
)
from offroad_perception.training.recipe import LOSS_NAMES

# Three pixels, the last unlabelled. Class 2 is absent from the training data.
PROBABILITIES = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]])
LOGITS = PROBABILITIES.log().T.reshape(1, 3, 1, 3)
LABELS = torch.tensor([[[0, 1, 255]]], dtype=torch.uint8)
CONFUSION = torch.tensor([[60, 30, 10], [5, 15, 0], [0, 0, 0]])

CE = -(math.log(0.5) + math.log(0.8)) / 2
CAL = -(0.3 * math.log(0.700001) + 0.1 * math.log(0.800001) + 0.25 * math.log(0.900001)) / 2
BY_HAND = {
    "ce": CE,
    "cal": CAL,
    "ce+cal": CE + CAL,
    "ohem": -math.log(0.5),
    "balanced": -(1.2 * math.log(0.5) + 6 * math.log(0.8)) / 7.2,
    "focal": -(0.25 * math.log(0.5) + 0.04 * math.log(0.8)) / 2,
    "dice": 1 - (2 * 0.5 / 1.6 + 2 * 0.8 / 2.1) / 2,
    "tversky": 1 - (0.5 / (0.5 + 0.3 * 0.1 + 0.7 * 0.5) + 0.8 / (0.8 + 0.3 * 0.3 + 0.7 * 0.2)) / 2,
}


def loss(name, logits=LOGITS, labels=LABELS, confusion=CONFUSION):
    return segmentation_loss(name, Prediction.of(logits, labels, confusion))


def test_recipes_can_name_every_loss():
    assert set(LOSS_NAMES) == set(LOSSES)


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 1e-6), (torch.float16, 1e-3), (torch.bfloat16, 1e-2)]
)
@pytest.mark.parametrize("name", BY_HAND)
def test_matches_the_value_worked_out_by_hand(name, dtype, tolerance):
    assert loss(name, LOGITS.to(dtype)).item() == pytest.approx(BY_HAND[name], abs=tolerance)


def test_cal_matches_the_papers_equations_written_as_loops():
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(0, 3, (2, 5, 4, 3)), rng.choice([0, 1, 2, 3, 4, 255], (2, 4, 3))
    confusion = rng.integers(0, 100, (5, 5)) * np.array([1, 1, 1, 0, 1])[:, None]
    terms = []
    for (image, row, column), truth in np.ndenumerate(labels):
        if truth != 255:
            p = np.exp(logits[image, :, row, column])
            p /= p.sum()
            rates = confusion[truth] / max(1, confusion[truth].sum())
            terms.append(-sum(math.log(1 - p[j] + 1e-6) * rates[j] for j in range(5) if j != truth))
    actual = loss("cal", *map(torch.from_numpy, (logits, labels, confusion)))
    assert actual.item() == pytest.approx(np.mean(terms), rel=1e-4)


@pytest.mark.parametrize("name", LOSSES)
def test_stays_finite_when_certain_and_wrong_in_half_precision_and_is_zero_with_no_labels(name):
    logits = (
        torch.tensor([-60.0, 60, 0]).reshape(1, 3, 1, 1).repeat(1, 1, 1, 3).half().requires_grad_()
    )
    value = loss(name, logits)
    value.backward()
    assert value > 0 and value.isfinite() and logits.grad.isfinite().all()
    assert not logits.grad[..., 2].any()
    assert loss(name, labels=torch.full_like(LABELS, 255)) == 0


def test_ohem_keeps_the_hardest_when_all_are_easy():
    labels = torch.tensor([[[255, 1, 255]]])
    assert loss("ohem", labels=labels).item() == pytest.approx(-math.log(0.8))


def test_distillation_is_kl_at_a_temperature_where_the_teacher_speaks():
    student, teacher = torch.randn(2, 1, 4, 1, 3, generator=torch.Generator().manual_seed(0))
    expected = functional.kl_div(
        (student[..., :2] / 2).log_softmax(1), (teacher[..., :2] / 2).softmax(1), reduction="sum"
    )
    heard = teacher.softmax(1) * torch.tensor([1, 1, 0])
    assert distillation_loss(student, heard, 2).item() == pytest.approx(
        4 * expected.item() / 2, rel=1e-4
    )
