"""Compare the losses, or the networks, by training on YCOR and scoring on its valid split.

Finished runs are kept in the output folder, so an interrupted comparison carries on.
"""

import argparse
import json
import logging
import statistics
from pathlib import Path
from typing import Any

from benchmarks.timing import data, print_table
from offroad_perception.training.recipe import Recipe
from offroad_perception.training.train import train

LOSSES = ("ce", "ce+cal", "focal", "balanced", "dice", "tversky")
SEEDS = (10, 42, 100)
PRETRAINED = {
    "fast": True,
    "efficientnet-b0-unet": True,
    "segformer-b0": False,
    "efferdeepnet": False,
}
# Small enough for two CPU cores.
COMMON = {"width": 192, "height": 112, "batch_size": 8, "augment": 0.6, "degraded_share": 0}
FIRST_PHASE = {"loss": "ohem", "epochs": 6, "learning_rate": 0.002}
SECOND_PHASE = {"epochs": 1, "learning_rate": 0.0003}


def miou(model: Path, **recipe: Any) -> float:
    if not model.exists():
        train(data("ycor"), model, Recipe.from_mapping(COMMON | recipe))
    return json.loads((model / "report" / "scores.json").read_text())["miou"]


def first_phase(folder: Path, network: str) -> float:
    return miou(
        folder / network, network=network, pretrained=PRETRAINED[network], phases=[FIRST_PHASE]
    )


def compare_networks(folder: Path) -> None:
    rows = [
        [name, "ImageNet" if pretrained else "none", first_phase(folder, name)]
        for name, pretrained in PRETRAINED.items()
    ]
    print_table(["Network", "Pretrained", "mIoU"], rows)


def compare_losses(folder: Path) -> None:
    trials = [("fast", loss, SEEDS) for loss in LOSSES] + [
        ("segformer-b0", loss, SEEDS[:1]) for loss in LOSSES[:2]
    ]
    rows = []
    for network, loss, seeds in trials:
        before = first_phase(folder, network)
        further = {"start_from": str(folder / network), "phases": [SECOND_PHASE | {"loss": loss}]}
        mious = [miou(folder / f"{network}-{loss}-{seed}", seed=seed, **further) for seed in seeds]
        spread = statistics.stdev(mious) if len(mious) > 1 else ""
        rows.append(
            [
                network,
                before,
                loss,
                ", ".join(f"{each:.1f}" for each in mious),
                statistics.mean(mious),
                spread,
            ]
        )
    print_table(["Network", "After phase 1", "Then", "mIoU by seed", "Mean", "Deviation"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", choices=["losses", "networks"])
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/comparisons"))
    arguments = parser.parse_args()
    log = logging.getLogger("offroad_perception")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    compare = compare_losses if arguments.comparison == "losses" else compare_networks
    compare(arguments.output.resolve())


if __name__ == "__main__":
    main()
