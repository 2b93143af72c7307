"""Compare the losses, or the networks, by training on YCOR and scoring on its valid split.

Finished runs are kept in the output folder, so an interrupted comparison carries on.
"""

import argparse
import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from benchmarks.timing import data, print_table

LOSSES = ("ce", "ce+cal", "focal", "balanced", "dice", "tversky")
SEEDS = (10, 42, 100)
PRETRAINED = {
    "fast": True,
    "efficientnet-b0-unet": True,
    "segformer-b0": False,
    "efferdeepnet": False,
}
FIRST_PHASE = {"loss": "ohem", "epochs": 6, "learning_rate": 0.002}
SECOND_PHASE = {"epochs": 1, "learning_rate": 0.0003}
# Small enough for two CPU cores.
COMMON = {"width": 192, "height": 112, "batch_size": 8, "augment": 0.6, "degraded_share": 0}


class Runs:
    def __init__(self, folder: Path, jobs: int, workers: int) -> None:
        self.folder, self._jobs, self._workers = folder, jobs, workers
        folder.mkdir(parents=True, exist_ok=True)

    def scores(self, recipes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        with ThreadPoolExecutor(self._jobs) as pool:
            return dict(zip(recipes, pool.map(self._train, recipes, recipes.values()), strict=True))

    def first_phase(self, networks: list[str]) -> dict[str, dict[str, Any]]:
        return self.scores(
            {
                name: {"network": name, "pretrained": PRETRAINED[name], "phases": [FIRST_PHASE]}
                for name in networks
            }
        )

    def _train(self, name: str, recipe: dict[str, Any]) -> dict[str, Any]:
        model = self.folder / name
        if not model.exists():
            path = self.folder / f"{name}.yaml"
            path.write_text(yaml.safe_dump(COMMON | recipe | {"workers": self._workers}))
            command = ["train", data("ycor"), "-o", model, "--recipe", path]
            with (self.folder / f"{name}.log").open("a") as log:
                subprocess.run(
                    [sys.executable, "-m", "offroad_perception", *map(str, command)],
                    stdout=log,
                    stderr=log,
                    check=True,
                )
        return dict(json.loads((model / "report" / "scores.json").read_text()))


def compare_networks(runs: Runs) -> None:
    rows = [
        [name, "ImageNet" if PRETRAINED[name] else "none", scores["miou"]]
        for name, scores in runs.first_phase(list(PRETRAINED)).items()
    ]
    print_table(["Network", "Pretrained", "mIoU"], rows)


def compare_losses(runs: Runs) -> None:
    before = runs.first_phase(["fast", "segformer-b0"])
    trials = [("fast", loss, SEEDS) for loss in LOSSES]
    trials += [("segformer-b0", loss, SEEDS) for loss in LOSSES[:2]]
    after = runs.scores(
        {
            f"{network}-{loss}-{seed}": {
                "start_from": str(runs.folder / network),
                "seed": seed,
                "phases": [SECOND_PHASE | {"loss": loss}],
            }
            for network, loss, seeds in trials
            for seed in seeds
        }
    )
    rows: list[list[object]] = []
    for network, loss, seeds in trials:
        mious = [after[f"{network}-{loss}-{seed}"]["miou"] for seed in seeds]
        mean, each = statistics.mean(mious), ", ".join(f"{miou:.1f}" for miou in mious)
        rows.append(
            [network, loss, each, mean, statistics.stdev(mious), mean - before[network]["miou"]]
        )
    print_table(["Network", "Loss", "mIoU by seed", "Mean", "Deviation", "Over phase 1"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", choices=["losses", "networks"])
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/comparisons"))
    parser.add_argument("--jobs", type=int, default=1, help="Runs at a time.")
    parser.add_argument("--workers", type=int, default=0, help="Loading processes for each run.")
    arguments = parser.parse_args()
    compare = compare_losses if arguments.comparison == "losses" else compare_networks
    compare(Runs(arguments.output.resolve(), arguments.jobs, arguments.workers))


if __name__ == "__main__":
    main()
