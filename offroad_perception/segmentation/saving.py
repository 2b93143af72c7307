"""Writing model folders, with a CPU form that has been checked against torch."""

import logging
import warnings
from pathlib import Path

import cv2
import numpy as np
import torch

from offroad_perception.errors import InputError
from offroad_perception.networks.base import Network
from offroad_perception.segmentation.classes import ClassSet
from offroad_perception.segmentation.folder import CPU_FORM, Design, ModelFolder
from offroad_perception.segmentation.scoring import Scorer, stored_network

TOLERANCE = 0.01  # in probability


def save_model(
    network: Network,
    design: Design,
    classes: ClassSet,
    folder: Path,
    cpu_form: bool = True,
    half: bool = False,
) -> ModelFolder:
    folder.mkdir(parents=True, exist_ok=True)
    network = network.cpu().eval()
    for tensor in (*network.parameters(), *network.buffers()):
        tensor.data = tensor.data.contiguous()  # training keeps them channels-last
        if half and tensor.ndim > 1:
            tensor.data = tensor.data.half()
    network.save(folder)
    network.float()
    if cpu_form:
        _export(Scorer(network.for_inference(), design).eval(), folder / CPU_FORM)
        _verify(Scorer(network, design), folder / CPU_FORM)
    return ModelFolder.seal(folder, design, classes)


def copy_with_cpu_form(model: ModelFolder, folder: Path) -> ModelFolder:
    return save_model(stored_network(model), model.design, model.classes, folder)


def _export(scorer: Scorer, path: Path) -> None:
    graph = torch.nn.Sequential(scorer, torch.nn.LogSoftmax(1)).eval()
    example = torch.zeros(1, scorer.design.height, scorer.design.width, 3, dtype=torch.uint8)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the exporter's notes to its own developers
        program = torch.onnx.export(
            graph,
            (example,),
            input_names=["rgb"],
            output_names=["log_probabilities"],
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of whoever exported
    program.save(path, external_data=False)


@torch.no_grad()
def _verify(scorer: Scorer, path: Path) -> None:
    from offroad_perception.segmentation.cpu import compile_for_cpu

    blotches = np.random.default_rng(0).integers(0, 256, (1, 24, 24, 3), np.uint8)
    picture = cv2.resize(blotches[0], scorer.design.size)[None]
    expected = scorer(torch.from_numpy(picture)).softmax(1).numpy()
    exported = np.exp(compile_for_cpu(path, threads=0, exact=True).infer([picture])[0])
    if not (error := np.abs(exported - expected).max()) <= TOLERANCE:
        raise InputError(f"the CPU form differs from torch by {error:.3f} in probability")
