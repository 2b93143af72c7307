import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from offroad_perception.training.metrics import Scores, calibration_error, confusion_of, mean_of


@given(st.integers(0, 1000))
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(np.uint8([0, 1, 3, 255]), (9, 11))
    predicted = np.where(
        rng.random(truth.shape) < 0.5, truth, rng.choice(np.uint8([0, 1, 2, 3, 255]), truth.shape)
    )
    scores = Scores(confusion_of(truth, predicted, 4))
    pixels = truth[truth != 255], predicted[truth != 255]
    for ours, theirs in [
        (scores.iou, metrics.jaccard_score),
        (scores.f1, metrics.f1_score),
        (scores.accuracy, metrics.recall_score),
    ]:
        assert np.isnan(ours[2])
        assert ours[[0, 1, 3]] == pytest.approx(
            100 * theirs(*pixels, labels=[0, 1, 3], average=None)
        )
        assert mean_of(ours) == pytest.approx(
            100 * theirs(*pixels, labels=[0, 1, 3], average="macro")
        )


def test_calibration_error_is_the_weighted_gap():
    counts = np.zeros((2, 256))
    counts[:, 255] = 10, 30  # certain, and right three times in four
    counts[:, 51] = 48, 12  # 0.2, and rightly so
    assert calibration_error(counts) == pytest.approx(0.4 * 0.25)
