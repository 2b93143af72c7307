"""Adapt on Freiburg Forest's training images, without labels, and score on its test labels."""

import argparse
import time
from pathlib import Path
from typing import Any

from benchmarks.model import freiburg_miou, people_rows
from benchmarks.timing import data, print_table
from offroad_perception.files import shipped
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.training.distillation.distill import distill
from offroad_perception.training.distillation.settings import DistillSettings

ABLATION: dict[str, dict[str, Any]] = {
    "defaults": {},
    "no CRF": {"crf": False},
    "no KL": {"kl_weight": 0},
    "neither": {"crf": False, "kl_weight": 0},
    "entropy at most 0.25": {"max_entropy": 0.25},
    "no entropy mask": {"max_entropy": 1},
    "no guard": {"guard": "none"},
}


def scores(model: Path) -> list[object]:
    segmenter = Segmenter(SegmenterSettings(model=str(model), device="cpu", threads=0))
    return [freiburg_miou(segmenter), people_rows(segmenter)[0][1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/adaptation"))
    parser.add_argument("--only", choices=ABLATION, help="One row, in place of the whole ablation.")
    arguments = parser.parse_args()
    rows = [
        [name, *scores(shipped("models", folder)), ""]
        for name, folder in (("unadapted", "offroad"), ("teacher", "teacher"))
    ]
    for name in [arguments.only] if arguments.only else ABLATION:
        model, started = arguments.output / name, time.monotonic()
        if not model.exists():  # only the first run pays for the teacher
            settings = DistillSettings(cache=str(arguments.output / "cache"), **ABLATION[name])
            distill([data("freiburg_forest", "train", "rgb")], model, settings)
        minutes = (time.monotonic() - started) / 60
        rows.append([name, *scores(model), minutes])
    print_table(["", "mIoU", "People seen", "Minutes"], rows)


if __name__ == "__main__":
    main()
