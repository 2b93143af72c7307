"""Frame in to mask out on the CPU, beside stock SegFormer-B0 at the same input size and threads."""

import tempfile
from itertools import islice
from pathlib import Path

import cv2
import torch

from benchmarks.stock import StockSegformer
from benchmarks.timing import data, median_ms, print_table
from offroad_perception.networks.segformer import TransformersNetwork
from offroad_perception.segmentation.folder import Design
from offroad_perception.segmentation.lookup import find_model
from offroad_perception.segmentation.saving import save_model
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.opening import open_recording


def main() -> None:
    source = open_recording(data("video", "rocky_trail_720p30.mp4"))
    frames = [frame.picture for frame in islice(source.frames(), 0, None, 5)]
    shipped = find_model(SegmenterSettings())
    width, height = shipped.design.size
    stock, rows = StockSegformer("b0", (width, height)), []
    with tempfile.TemporaryDirectory() as folder:
        design = Design(network="segformer-b0", width=width, height=height)
        save_model(TransformersNetwork(stock.model), design, shipped.classes, Path(folder))
        for threads in (1, 2):
            torch.set_num_threads(threads)
            cv2.setNumThreads(threads)
            baseline = median_ms(stock, frames, 30)
            rows.append(["SegFormer-B0, stock transformers", threads, baseline, 1.0])
            for name, model, runs in (
                ("SegFormer-B0, our runtime", folder, 50),
                ("shipped model", "", 300),
            ):
                segmenter = Segmenter(SegmenterSettings(model=model, device="cpu", threads=threads))
                ms = median_ms(segmenter, frames, runs)
                rows.append([name, threads, ms, baseline / ms])
    print(f"720p frames, {width}x{height} input")
    print_table(["", "Threads", "ms", "Times as fast"], rows)


if __name__ == "__main__":
    main()
