"""What the benchmarks share: real data, a stopwatch, and the stock SegFormer they compare with."""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from offroad_perception.arrays import Array, Picture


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
    for row in (header, ["---"] * len(header), *rows):
        cells = (
            f"{cell:.{2 if abs(cell) < 10 else 1}f}" if isinstance(cell, float) else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


class StockSegformer:
    """Frame in, mask out, as transformers documents it. The weights do not affect its speed."""

    def __init__(self, size: str, input_size: tuple[int, int], device: str = "cpu") -> None:
        import transformers

        from offroad_perception.networks.segformer import new_segformer

        self.model = new_segformer(size, classes=10, pretrained=False).model.eval().to(device)
        self._shape, self._device = input_size[::-1], device
        self.processor = transformers.SegformerImageProcessor(
            size={"width": input_size[0], "height": input_size[1]}
        )

    def __call__(self, picture: Picture) -> Array:
        import cv2
        import torch

        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        with torch.inference_mode():
            outputs = self.model(**self.processor(images=rgb, return_tensors="pt").to(self._device))
            [mask] = self.processor.post_process_semantic_segmentation(outputs, [self._shape])
        return mask.cpu().numpy()
