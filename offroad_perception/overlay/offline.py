"""The overlay on a recording, with masks as frequent as they would be live."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from offroad_perception.overlay.composer import Composer
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.pace import Pace
from offroad_perception.segmentation.segmenter import Segmenter
from offroad_perception.sources.source import Frame


def compose_all(
    frames: Iterable[Frame], segmenter: Segmenter, settings: OverlaySettings, mask_rate: float
) -> Iterator[Frame]:
    composer, pace = Composer(segmenter.classes, settings), Pace()
    segmentation, mask_time_s = None, 0.0
    for frame in frames:
        if settings.style != "camera" and pace.due(frame.time_s, mask_rate):
            segmentation, mask_time_s = segmenter(frame.picture), frame.time_s
        age_s = abs(frame.time_s - mask_time_s)
        yield replace(
            frame, picture=composer.compose(frame.picture, frame.time_s, segmentation, age_s)
        )
