"""An evaluation, written out for people and for programs."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from offroad_perception.arrays import shrink
from offroad_perception.files import atomically
from offroad_perception.segmentation.classes import UNLABELLED
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.settings import Settings
from offroad_perception.training.datasets import Dataset
from offroad_perception.training.evaluation import Evaluation, predictor
from offroad_perception.training.plots import plot_curves, plot_matrix, plot_sheet
from offroad_perception.training.recipe import FORMAT_VERSION

WORST_SHOWN = 6


def write_record(
    path: Path, settings: Settings, history: list[dict[str, Any]], measure: str
) -> None:
    """How a model was made: its settings at `path`, and its epochs in report/ beside that."""
    path.write_text(
        yaml.safe_dump({"version": FORMAT_VERSION, **settings.as_mapping()}, sort_keys=False)
    )
    report = path.parent / "report"
    plot_curves(history, measure, report / "curves.png")
    content = {"version": FORMAT_VERSION, "score": measure, "epochs": history}
    (report / "history.json").write_text(json.dumps(content, indent=1))


def write_report(evaluation: Evaluation, segmenter: Segmenter, data: Dataset, folder: Path) -> None:
    for name, text in (
        ("scores.json", json.dumps(evaluation.as_json(), indent=1)),
        ("scores.txt", evaluation),
    ):
        with atomically(folder / name) as partial:
            partial.write_text(f"{text}\n")

    confusion = evaluation.scores.confusion
    shares = 100 * confusion[:, :-1] / confusion.sum(1, keepdims=True).clip(min=1)
    title = "Percent of each true class (row) by predicted class (column)"
    plot_matrix(shares, data.classes.names, title, folder / "confusion.png")

    rows, names = {}, [pair.name for pair in data.pairs]
    predict = predictor(segmenter, data.classes)
    for name in evaluation.worst(WORST_SHOWN):
        picture, labels = data.read(names.index(name))
        predicted, _ = predict(picture)
        truth = np.where((labels == UNLABELLED)[..., None], np.uint8(0), data.classes.paint(labels))
        size = 480, max(1, 480 * picture.shape[0] // picture.shape[1])
        panels = [shrink(each, size) for each in (picture, truth, data.classes.paint(predicted))]
        rows[f"{name}: {evaluation.wrong_shares[name]:.0%} wrong"] = panels
    plot_sheet(rows, ("image", "labels", "predicted"), data.classes, folder / "worst.png")
