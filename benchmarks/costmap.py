"""The figures in docs/nav2.md: python -m benchmarks.costmap drives|loop|rellis|speed|memory"""

import argparse
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.costmap_errors import Mistakes, count_outcomes, without_gaps
from benchmarks.costmap_pilot import Outcome, drive_by_grid
from benchmarks.costmap_rellis import agreement
from benchmarks.costmap_rig import MASK_SIZE, SETTINGS, STEP_S, Eyes, Rig, true_labels
from benchmarks.costmap_scoring import Score, score_drive
from benchmarks.model import water_slice
from benchmarks.timing import data, median_ms, print_table
from offroad_perception.arrays import Array, Mask
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.simulation.drive import SimulatedDrive
from offroad_perception.sources.simulation.renderer import Renderer
from offroad_perception.terrain.mapper import TerrainMap, View
from offroad_perception.terrain.pose import Pose, pose_from_angles
from offroad_perception.training.datasets import open_dataset

REPORTED_SEEDS = range(320, 330)  # tune on seeds under 100
LENGTH_M = 200.0


@cache
def segmenter() -> Segmenter:
    return Segmenter(SegmenterSettings(device="cpu"))


@cache
def real_outcomes() -> Array:
    """From ycor/valid, except for water: nearly all of its water is one image of dry leaves."""
    classes = segmenter().classes
    water = classes.id("water")
    outcomes = count_outcomes(segmenter(), open_dataset(data("ycor", "valid")))
    outcomes[:, water] = count_outcomes(segmenter(), water_slice())[:, water]
    return without_gaps(outcomes, classes)


def injected_errors(drive: SimulatedDrive) -> Eyes:
    mistakes = Mistakes(real_outcomes(), drive.world.seed)
    return lambda truth, camera, time_s: mistakes(truth, time_s)


def shipped_model(drive: SimulatedDrive) -> Eyes:
    renderer = Renderer(drive.world, drive.calibration.resized(1280, 720))
    seen: dict[float, tuple[Mask, Array]] = {}

    def look(truth: Mask, camera: Pose, time_s: float) -> tuple[Mask, Array]:
        if time_s not in seen:
            seen.clear()
            result = segmenter()(renderer.picture(camera, time_s))
            seen[time_s] = result.mask, result.confidence
        return seen[time_s]

    return look


LABELS: dict[str, Callable[[SimulatedDrive], Eyes]] = {
    "true": lambda drive: true_labels,
    "injected": injected_errors,
    "model": shipped_model,
}


def drives(seeds: Sequence[int], labels: Sequence[str]) -> None:
    scores = {(name, plain): Score() for name in labels for plain in (False, True)}
    for seed in seeds:
        drive = SimulatedDrive(seed, *MASK_SIZE)
        eyes = {name: LABELS[name](drive) for name in labels}
        rigs = [Rig(drive, eyes[name], plain) for name, plain in scores]
        score_drive(rigs, list(scores.values()), LENGTH_M)
    rows = [
        [
            name,
            "single frame" if plain else "map",
            len(score.found),
            100 * score.found_share(),
            100 * score.found_share("water"),
            100 * score.lethal_trail_share,
            100 * score.stray_trail_cells / score.trail_cells,
            *np.percentile(score.edge_errors_m, [50, 95]).tolist(),
        ]
        for (name, plain), score in scores.items()
    ]
    figures = "hazards", "found %", "puddles found %", "trail lethal %", "away from hazards %"
    print_table(["labels", "method", *figures, "edge median m", "edge 95% m"], rows)


def loop(seeds: Sequence[int], labels: Sequence[str]) -> None:
    outcomes: dict[str, list[Outcome]] = {name: [] for name in labels}
    for seed in seeds:
        drive = SimulatedDrive(seed, *MASK_SIZE)
        for name in labels:
            outcomes[name].append(drive_by_grid(Rig(drive, LABELS[name](drive)), LENGTH_M))
    rows = [
        [
            name,
            sum(each.distance_m >= LENGTH_M and not each.touched for each in runs),
            sum(each.distance_m for each in runs) / sum(each.time_s for each in runs),
            ", ".join(
                f"{seed}: {each.touched or 'out of time'} at {each.distance_m:.0f} m"
                for seed, each in zip(seeds, runs, strict=True)
                if each.touched or each.distance_m < LENGTH_M
            ),
        ]
        for name, runs in outcomes.items()
    ]
    print_table(["labels", f"arrived untouched, of {len(seeds)}", "m/s", "failures"], rows)


def rellis() -> None:
    ours, plain = (agreement(data("rellis3d"), each) for each in (False, True))
    print_table(["%", "map", "single frame"], [[name, ours[name], plain[name]] for name in ours])


def recorded_views(count: int) -> list[View]:
    drive, views = SimulatedDrive(REPORTED_SEEDS[0], *MASK_SIZE), []
    for time_s in (np.arange(count) * STEP_S).tolist():
        pose, (mask, depth) = drive.pose(time_s), drive.truth(time_s)
        sure, depth = np.full_like(mask, 255), cv2.resize(depth, (1280, 720), interpolation=0)
        views.append(View(time_s, mask, sure, drive.calibration, pose, pose @ drive.mount, depth))
    return views


def speed() -> None:
    views = recorded_views(120)
    kinds = {"mask": [replace(each, depth=None) for each in views], "mask and depth": views}
    rows = [
        [name, median_ms(TerrainMap(shipped_classes(), SETTINGS).update, each, 600)]
        for name, each in kinds.items()
    ]
    print_table(["update from", "ms"], rows)


def memory() -> None:
    """The same few views, taken ever farther along."""
    views, terrain, rows = recorded_views(8), TerrainMap(shipped_classes(), SETTINGS), []
    steps_a_km = 500
    for step in range(10 * steps_a_km + 1):
        view = views[step % len(views)]
        on = pose_from_angles((step * 1000 / steps_a_km - view.vehicle[0, 3], 0, 0))
        moved = replace(
            view, time_s=step * STEP_S, vehicle=on @ view.vehicle, camera=on @ view.camera
        )
        terrain.update(moved if step % 8 == 0 else replace(moved, depth=None))
        if step and step % steps_a_km == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            rows.append([step // steps_a_km, pages * os.sysconf("SC_PAGE_SIZE") / 1e6])
    print_table(["km", "resident MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", choices=["drives", "loop", "rellis", "speed", "memory"])
    parser.add_argument("--seeds", type=int, nargs="+", default=REPORTED_SEEDS)
    parser.add_argument("--labels", nargs="+", choices=LABELS, default=list(LABELS))
    chosen = parser.parse_args()
    cv2.setNumThreads(1)
    if chosen.figures in ("drives", "loop"):
        {"drives": drives, "loop": loop}[chosen.figures](chosen.seeds, chosen.labels)
    else:
        {"rellis": rellis, "speed": speed, "memory": memory}[chosen.figures]()
