"""Tables and plots of rate against quality, for each style and codec."""

import argparse
import itertools

from offroad_perception.cli.options import add_settings, chosen, user_path
from offroad_perception.comparison.settings import CompareSettings
from offroad_perception.errors import InputError
from offroad_perception.overlay.settings import OverlaySettings
from offroad_perception.segmentation.settings import PacedSettings
from offroad_perception.sources.settings import RecordingSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "videos", type=user_path, nargs="+", help="Videos, bags or folders of images."
    )
    parser.add_argument(
        "-o",
        "--output",
        type=user_path,
        default="comparison",
        help="Gets a folder for each video. Default: comparison.",
    )
    for settings in (CompareSettings, RecordingSettings, PacedSettings, OverlaySettings):
        add_settings(parser, settings, without=["style"])


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.comparison.clip import Clip
    from offroad_perception.comparison.compare import compare
    from offroad_perception.comparison.report import write_report
    from offroad_perception.files import refuse_inside
    from offroad_perception.segmentation.segmenter import Segmenter
    from offroad_perception.sources.opening import open_recording

    settings, paced = chosen(arguments, CompareSettings), chosen(arguments, PacedSettings)
    recording = chosen(arguments, RecordingSettings)
    sources = {path.resolve().stem: open_recording(path, recording) for path in arguments.videos}
    for name, path in itertools.product(sources, arguments.videos):
        if path.is_dir():
            refuse_inside(arguments.output / name, path)
    if len(sources) < len(arguments.videos):
        raise InputError("two of the videos have the same name, and so would their results")
    segmenter = Segmenter(paced)
    for name, source in sources.items():
        clip = Clip(
            source, settings.frames, segmenter, chosen(arguments, OverlaySettings), paced.mask_rate
        )
        tables = write_report(compare(name, clip, settings), arguments.output / name)
        print(f"{tables}\nWrote {arguments.output / name}")
