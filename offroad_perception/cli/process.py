"""Run the live path offline: the same overlay and encoder, into a video file."""

import argparse

from offroad_perception.cli.options import add_settings, chosen, user_path
from offroad_perception.errors import InputError
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.settings import PacedSettings
from offroad_perception.sources.settings import RecordingSettings
from offroad_perception.video.settings import FileVideoSettings

SETTINGS = (RecordingSettings, PacedSettings, OverlaySettings, FileVideoSettings)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=user_path, help="A video, a bag or a folder of images.")
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="A .mp4, .mkv, .mov or .webm file."
    )
    for settings in SETTINGS:
        add_settings(parser, settings)


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.concurrency import ahead
    from offroad_perception.overlay.offline import compose_all
    from offroad_perception.progress import progress
    from offroad_perception.segmentation.segmenter import Segmenter
    from offroad_perception.sources.opening import open_recording
    from offroad_perception.video.writer import video_file

    paced = chosen(arguments, PacedSettings)
    overlay = chosen(arguments, OverlaySettings)
    video = chosen(arguments, FileVideoSettings)
    source = open_recording(arguments.input, chosen(arguments, RecordingSettings))
    output = arguments.output
    if output.exists() and output.samefile(arguments.input):
        raise InputError(f"{output} is the input: choose another output")
    count = 0
    with video_file(output, video, source.frame_rate) as write:
        frames = compose_all(ahead(source.frames()), Segmenter(paced), overlay, paced.mask_rate)
        for frame in progress(ahead(frames), "processing", source.length):
            write(frame.picture, frame.time_s)
            count += 1
    rate = output.stat().st_size * 8 / (frame.time_s + 1 / source.frame_rate) / 1000
    print(f"Wrote {count} frames to {output}, at {rate:.0f} kbit/s")
    source.require_whole()
