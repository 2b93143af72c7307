"""What the benchmarks share: real data, a stopwatch and a table."""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from offroad_perception.tables import table


def data(*parts: str) -> Path:
    if "OFFROAD_DATA" not in os.environ:
        raise SystemExit("set OFFROAD_DATA to the folder that docs/benchmarks.md describes")
    return Path(os.environ["OFFROAD_DATA"], *parts)


def median_ms(work: Callable[[Any], object], inputs: Sequence[Any], runs: int) -> float:
    """After a warm-up, and over changing inputs so that no cache flatters it."""
    times = []
    for run in range(-max(2, runs // 10), runs):
        started = time.perf_counter()
        work(inputs[run % len(inputs)])
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[-runs:])


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    print(table(header, rows, small_decimals=2), flush=True)
