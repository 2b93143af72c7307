"""Record lossless clips, each with its stamps and calibration."""

import argparse
import itertools
import signal
from threading import Event

from offroad_perception.cli.options import add_settings, chosen, user_path
from offroad_perception.errors import InputError
from offroad_perception.recording.settings import RecordSettings
from offroad_perception.sources.settings import FIRST_CAMERA, CameraSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=user_path,
        default="recordings",
        help="A folder to add the clips to. Default: recordings.",
    )
    parser.add_argument(
        "--source", default=FIRST_CAMERA, help="As the camera node's. Default: the first camera."
    )
    add_settings(parser, RecordSettings)
    add_settings(parser, CameraSettings, without=["source", "loop", "camera_frame"])


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.recording.recorder import record_clip
    from offroad_perception.sources.opening import calibration_of, open_source
    from offroad_perception.sources.playback import play

    settings, camera = chosen(arguments, RecordSettings), chosen(arguments, CameraSettings)
    source, stop = open_source(camera), Event()
    calibration = calibration_of(source, camera)
    for each in (signal.SIGINT, signal.SIGTERM):  # what is in the buffer is still written
        signal.signal(each, lambda *_: stop.set())

    def fail(problem: str) -> None:
        raise InputError(problem)

    frames = play(source, False, stop, fail)
    for _ in range(settings.clips) if settings.clips else itertools.count():
        if source.live:  # afresh: what it queued while the last clip was compressed is old
            frames.close()
            frames = play(source, False, stop, fail)
        if not (
            clip := record_clip(frames, source.frame_rate, arguments.output, settings, calibration)
        ):
            break
        path, take = clip
        print(
            f"{path}: {len(take.stamps_s)} frames, {'; '.join(take.faults) or 'no faults'}",
            flush=True,
        )
