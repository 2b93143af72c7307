"""A detector's boxes round the people and vehicles that a data set calls obstacles."""

import cv2
import torch
import transformers

from offroad_perception.arrays import Picture
from offroad_perception.errors import loading
from offroad_perception.training.corrections import Box

CLASS_OF_LABEL = {"person": "person"} | dict.fromkeys(
    ("bicycle", "car", "motorcycle", "bus", "truck"), "vehicle"
)
MIN_SCORE = 0.9
MARGIN = 0.05  # of a box's size, since outlines drawn by hand are looser than boxes
INPUT_SIZE = {"shortest_edge": 400, "longest_edge": 800}


class Detector:
    def __init__(self, name: str, device: torch.device) -> None:
        with loading(f"the detector {name}"):
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, size=INPUT_SIZE)
            self._model = transformers.AutoModelForObjectDetection.from_pretrained(name).to(device)

    @torch.inference_mode()
    def __call__(self, picture: Picture) -> list[Box]:
        """People first, so that one who stands before a vehicle stays a person."""
        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        outputs = self._model(**self._processor(rgb, return_tensors="pt").to(self._model.device))
        [found] = self._processor.post_process_object_detection(outputs, MIN_SCORE, [rgb.shape[:2]])
        boxes: list[Box] = []
        for label, corners in zip(found["labels"].tolist(), found["boxes"].float(), strict=True):
            if kind := CLASS_OF_LABEL.get(self._model.config.id2label[label]):
                margin = MARGIN * (corners[2:] - corners[:2])
                grown = (corners + torch.cat([-margin, margin])).clamp(min=0).round()
                left, top, right, bottom = grown.int().tolist()
                boxes.append((kind, left, top, right, bottom))
        return sorted(boxes)
