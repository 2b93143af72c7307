"""Say what is missing or wrong on this machine, and the fix."""

import argparse
import logging

from offroad_perception.cli.options import add_settings, chosen
from offroad_perception.doctor import examine
from offroad_perception.segmentation.settings import SegmenterSettings
from offroad_perception.sources.settings import FIRST_CAMERA, CameraSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", default=FIRST_CAMERA, help="Default: the first camera.")
    add_settings(parser, CameraSettings, without=["source", "loop", "camera_frame", "seed"])
    add_settings(parser, SegmenterSettings)


def main(arguments: argparse.Namespace) -> int:
    logging.getLogger("offroad_perception").setLevel(logging.ERROR)  # the findings say it all
    failed = False
    for each in examine(chosen(arguments, CameraSettings), chosen(arguments, SegmenterSettings)):
        print(f"{each.state:4}  {each.subject}: {each.detail}", flush=True)
        if each.fix:
            print(f"      fix: {each.fix}")
        failed |= each.state == "FAIL"
    return int(failed)
