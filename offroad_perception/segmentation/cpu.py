"""Segmentation on the CPU, through OpenVINO. Imports no torch."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import openvino

from offroad_perception.arrays import Array, Picture, shrink
from offroad_perception.errors import InputError, loading
from offroad_perception.segmentation.folder import CPU_FORM, MANIFEST, ModelFolder
from offroad_perception.segmentation.result import Segmentation, concerning

# Log probabilities are enlarged as bytes, which is several times as fast as floats.
STEPS_PER_NAT = 24
_PROBABILITY = np.round(255 * np.exp((np.arange(256) - 255) / STEPS_PER_NAT)).astype(np.uint8)


def compile_for_cpu(path: Path, threads: int, exact: bool = False) -> Any:
    """An inference request. Unless `exact`, it uses bfloat16 where the processor has it."""
    # Pinning would tie every node's model to the same core.
    options: dict[str, Any] = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    if exact:
        options["INFERENCE_PRECISION_HINT"] = "f32"
    with loading(path):
        return openvino.Core().compile_model(str(path), "CPU", options).create_infer_request()


class CpuRuntime:
    def __init__(self, model: ModelFolder, threads: int) -> None:
        self._request = compile_for_cpu(model.path / CPU_FORM, threads)
        self._size, self._concerning = model.design.size, concerning(model.classes)
        self._input = self._request.get_input_tensor().data[0]
        stored = self._input.shape[1::-1], self._request.get_output_tensor().shape[1]
        if stored != (self._size, len(model.classes)):
            raise InputError(
                f"{model.path / MANIFEST} must give the size {stored[0]} and {stored[1]} classes, "
                "as its weights do"
            )

    def log_probabilities(self, picture: Picture) -> Array:
        """(classes, rows, columns) at the network's own stride; valid until the next call."""
        cv2.cvtColor(shrink(picture, self._size), cv2.COLOR_BGR2RGB, dst=self._input)
        self._request.infer(share_outputs=True)
        return self._request.get_output_tensor().data[0]

    def segment(self, picture: Picture, size: tuple[int, int]) -> Segmentation:
        scores = self.log_probabilities(picture)
        planes = cv2.convertScaleAbs(
            np.maximum(scores, -255 / STEPS_PER_NAT).reshape(len(scores), -1),
            alpha=STEPS_PER_NAT,
            beta=255,
        ).reshape(scores.shape)
        mask, best = np.zeros((2, size[1], size[0]), np.uint8)
        # A class that is nowhere near winning a cell cannot win between cells either.
        margins = (planes.max(0) - planes).reshape(len(planes), -1).min(1)
        for id_ in np.flatnonzero(margins < STEPS_PER_NAT):
            plane = cv2.resize(planes[id_], size)
            won = cv2.bitwise_and(cv2.compare(plane, best, cv2.CMP_GT), (int(id_),))
            cv2.max(mask, won, dst=mask)  # ids rise, so a later winner replaces an earlier one
            cv2.max(best, plane, dst=best)
        concern = np.exp(scores[self._concerning > 0]).sum(0)
        concern = cv2.resize(cv2.convertScaleAbs(concern, alpha=255), size)
        return Segmentation(mask, cv2.LUT(best, _PROBABILITY), concern)
