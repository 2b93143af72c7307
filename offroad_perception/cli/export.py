"""Write a model folder with its CPU form, checked against torch, for a robot that has no torch."""

import argparse

from offroad_perception.cli.options import add_settings, chosen, user_path
from offroad_perception.segmentation.settings import ModelSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", help="A model folder, or a transformers model's folder or hub name."
    )
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="The model folder to make."
    )
    add_settings(parser, ModelSettings, without=["model"])


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.files import atomically, refuse_existing
    from offroad_perception.segmentation.lookup import find_model
    from offroad_perception.segmentation.saving import TOLERANCE, copy_with_cpu_form

    refuse_existing(arguments.output)
    model = find_model(chosen(arguments, ModelSettings))
    with atomically(arguments.output.resolve()) as folder:
        copy_with_cpu_form(model, folder)
    print(f"Wrote {arguments.output}; its probabilities are within {TOLERANCE} of torch's.")
