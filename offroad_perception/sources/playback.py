"""Any source, played as a camera would: in real time, and through its failures."""

import time
from collections.abc import Callable, Generator
from threading import Event

from offroad_perception.errors import InputError
from offroad_perception.sources.source import Frame, Source

RETRY_S = 0.5
MOST_LAG_S = 0.1  # further behind than this, playback slips instead of catching up in a burst


def play(
    source: Source, loop: bool, stop: Event, report: Callable[[str], None]
) -> Generator[Frame, None, None]:
    """Frames as they fall due, until `stop`. A live source's failures go to `report`."""
    start = time.monotonic()
    while not stop.is_set():
        due = start
        try:
            for frame in source.frames():
                due = start + frame.time_s
                start += max(0, time.monotonic() - due - MOST_LAG_S)
                if stop.wait(0 if source.live else due - time.monotonic()):
                    return
                yield frame
            if source.live:
                raise InputError("the stream has ended")
        except InputError as error:
            if not source.live:
                raise
            report(str(error))
            stop.wait(RETRY_S)
        if not (loop or source.live):
            return
        start = due + 1 / source.frame_rate
