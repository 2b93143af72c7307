"""Check and time the CUDA path, from a 720p frame on the host to a mask on the host."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.stock import StockSegformer
from benchmarks.timing import data, median_ms, print_table
from offroad_perception.arrays import Picture
from offroad_perception.networks.segformer import TransformersNetwork
from offroad_perception.segmentation.classes import shipped_classes
from offroad_perception.segmentation.cuda import TorchRuntime
from offroad_perception.segmentation.folder import Design
from offroad_perception.segmentation.saving import save_model
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.images import read_picture

HD = (1280, 720)


def measure(name: str, model: str, frames: list[Picture], checked: int) -> list[object]:
    segmenter = Segmenter(SegmenterSettings(model=model, device="cuda"))
    reference, size = TorchRuntime(segmenter.model, "cpu"), segmenter.model.design.size
    segmenter(frames[0][:481, :641])  # it must survive a change of size
    same = [
        segmenter(frame).mask == reference.segment(frame, size).mask for frame in frames[:checked]
    ]
    return [name, median_ms(segmenter, frames, 300), f"{np.mean(same):.2%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[""], help="Default: the shipped model.")
    images = sorted(data("ycor", "valid").glob("*/rgb.jpg"))[::6]
    frames = [cv2.resize(read_picture(image), HD) for image in images]
    rows = [
        measure(model or "shipped model", model, frames, len(frames))
        for model in parser.parse_args().models
    ]

    stock = StockSegformer("b3", HD, "cuda")
    rows.append(["SegFormer-B3, stock", median_ms(stock, frames, 50), ""])

    @torch.inference_mode()
    def forward(images: torch.Tensor) -> None:
        stock.model(images)
        torch.cuda.synchronize()

    images_on_gpu = [torch.randn(1, 3, *HD[::-1], device="cuda") for _ in range(4)]
    rows.append(
        ["SegFormer-B3, stock, forward pass alone", median_ms(forward, images_on_gpu, 50), ""]
    )
    with tempfile.TemporaryDirectory() as folder:
        design = Design(network="segformer-b3", width=HD[0], height=HD[1])
        save_model(
            TransformersNetwork(stock.model),
            design,
            shipped_classes(),
            Path(folder),
            cpu_form=False,
        )
        rows.append(measure("SegFormer-B3, ours (untrained weights)", folder, frames, checked=2))
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    print_table(["", "ms", "pixels as in fp32"], rows)


if __name__ == "__main__":
    main()
