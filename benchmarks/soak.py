"""All the nodes at 720p30 for half an hour. Exits with 1 if memory or latency is not flat."""

import argparse

import numpy as np

from benchmarks.pipeline import listening, measure, on_footage, running, warm_up
from benchmarks.timing import print_table

PARTS = 10
MEMORY, LATENCY = "Memory, MB", "Latency, median, ms"
COLUMNS = (
    "Frames a second at operator/image",
    "Grids a second",
    LATENCY,
    "Latency, 99th percentile, ms",
    MEMORY,
)
MOST_GROWTH = {MEMORY: 0.03, LATENCY: 0.25}


def soak(duration_s: float) -> tuple[list[dict[str, float]], list[dict[str, float]]]:
    """For each part of the run: the figures, and each node's memory."""
    figures, memory = [], []
    with listening() as (listener, folder), running(on_footage(folder), plain=False) as nodes:
        warm_up(listener)
        for _ in range(PARTS):
            figures.append(measure(listener, nodes, duration_s / PARTS))
            if dead := [name for name, node in nodes.items() if node.poll() is not None]:
                raise SystemExit(f"{', '.join(dead)} died")
            memory.append({name: node.memory_full_info().pss / 1e6 for name, node in nodes.items()})
    return figures, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    minutes = parser.parse_args().minutes
    figures, memory = soak(60 * minutes)
    print_table(
        ["Minute", *COLUMNS],
        [
            [f"{number * minutes / PARTS:g}", *(part[name] for name in COLUMNS)]
            for number, part in enumerate(figures, 1)
        ],
    )
    print_table(
        ["Node", "MB at first", "MB at last"],
        [[name, memory[0][name], memory[-1][name]] for name in memory[0]],
    )
    flat = True
    for name, most in MOST_GROWTH.items():
        values = [part[name] for part in figures]
        growth = np.median(values[-3:]) / np.median(values[:3]) - 1
        print(f"{name}: {growth:+.1%} from the first three parts to the last three")
        flat &= growth <= most
    if not flat:
        raise SystemExit("not flat")


if __name__ == "__main__":
    main()
