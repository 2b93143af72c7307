"""Size and speed of every network, each through the CPU runtime in a process of its own."""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from benchmarks.timing import data, median_ms, print_table
from offroad_perception.networks.names import NETWORKS
from offroad_perception.training.recipe import Recipe


def export(name: str, folder: Path) -> None:
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from offroad_perception.networks.catalogue import build_network
    from offroad_perception.segmentation.classes import shipped_classes
    from offroad_perception.segmentation.folder import Design
    from offroad_perception.segmentation.saving import save_model

    recipe, classes = Recipe.load("default"), shipped_classes()
    network = build_network(name, len(classes), pretrained=False).eval()
    # The counter sees attention only when it is written out as products.
    with (
        FlopCounterMode(display=False) as counter,
        torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH),
    ):
        network(torch.zeros(1, 3, recipe.height, recipe.width))
    save_model(
        network, Design(network=name, width=recipe.width, height=recipe.height), classes, folder
    )
    parameters = sum(each.numel() for each in network.parameters())
    sizes = (
        parameters / 1e6,
        counter.get_total_flops() / 1e9,
        (folder / "cpu.onnx").stat().st_size / 1e6,
    )
    (folder / "sizes.json").write_text(json.dumps(sizes))


def run(folder: Path, threads: int) -> list[float]:
    from offroad_perception.segmentation.segmenter import Segmenter
    from offroad_perception.segmentation.settings import SegmenterSettings
    from offroad_perception.sources.opening import open_recording

    source = open_recording(data("video", "rocky_trail_720p30.mp4")).frames()
    frames = [next(source).picture for _ in range(3)]
    segmenter = Segmenter(SegmenterSettings(model=str(folder), device="cpu", threads=threads))
    runs = max(5, round(1000 / median_ms(segmenter, frames, 1)))
    return [median_ms(segmenter, frames, runs), round(psutil.Process().memory_info().rss / 1e6)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    students = [name for name in NETWORKS if not name.startswith("dinov2")]
    parser.add_argument("networks", nargs="*", default=students)
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/networks"))
    arguments, rows = parser.parse_args(), []
    for name in arguments.networks:
        if not (arguments.output / name / "sizes.json").exists():
            export(name, arguments.output / name)
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name in arguments.networks:
            folder = arguments.output / name
            one, two = (pool.submit(run, folder, threads).result() for threads in (1, 2))
            rows.append([name, *json.loads((folder / "sizes.json").read_text()), *one, *two])
    header = ["Network", "Parameters, M", "GFLOPs", "Size, MB"]
    print_table([*header, "ms, 1 thread", "MB, 1 thread", "ms, 2 threads", "MB, 2 threads"], rows)


if __name__ == "__main__":
    main()
