"""A clip in every style, with the pixels that it is scored on. Held on disk, not in memory."""

import shutil
import tempfile
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from offroad_perception.arrays import Array, shrink
from offroad_perception.errors import InputError
from offroad_perception.overlay.offline import compose_all
from offroad_perception.overlay.settings import STYLES, OverlaySettings
from offroad_perception.segmentation.result import concerning
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.sources.source import Frame, Source


class Clip:
    def __init__(
        self,
        source: Source,
        frames: int,
        segmenter: Segmenter,
        overlay: OverlaySettings,
        mask_rate: float,
    ) -> None:
        self.frame_rate, self.size = source.frame_rate, next(source.frames()).size
        shape = min(frames, source.length or frames), self.size[1], self.size[0]
        needed = int(np.prod(shape)) * (3 * len(STYLES) + 4)
        if needed > shutil.disk_usage(tempfile.gettempdir()).free:
            raise InputError(
                f"needs {needed / 1e9:.1f} GB in {tempfile.gettempdir()}: lower --frames"
            )
        camera, self.times_s = on_disk((*shape, 3)), []
        for index, frame in enumerate(islice(source.frames(), shape[0])):
            camera[index] = shrink(frame.picture, self.size)
            self.times_s.append(frame.time_s)
        camera = camera[: len(self.times_s)]

        # The region is route and hazard as the model sees each frame, whatever the overlay keeps.
        scored = np.resize(255 * concerning(segmenter.classes), 256).astype(np.uint8)
        self.region = on_disk(camera.shape[:3])
        for index, picture in enumerate(camera):
            self.region[index] = cv2.LUT(segmenter(picture, self.size).mask, scored)
        self.styles = {"camera": camera}
        for style in (style for style in STYLES if style != "camera"):
            self.styles[style] = on_disk(camera.shape)
            stored = map(Frame, camera, self.times_s)
            for index, frame in enumerate(
                compose_all(stored, segmenter, replace(overlay, style=style), mask_rate)
            ):
                self.styles[style][index] = frame.picture

    @property
    def duration_s(self) -> float:
        return self.times_s[-1] + 1 / self.frame_rate


def on_disk(shape: tuple[int, ...]) -> Array:
    """Bytes in a file that vanishes with the array."""
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, np.uint8, "w+", shape=shape))
