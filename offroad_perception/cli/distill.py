"""Adapt the model to your terrain from footage, with no labels. Run it again to resume."""

import argparse

from offroad_perception.cli.options import add_settings, chosen, user_path
from offroad_perception.training.distillation.settings import DistillSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "footage", type=user_path, nargs="+", help="Videos, bags, or folders of those or of images."
    )
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="The model folder to make."
    )
    add_settings(parser, DistillSettings)


def main(arguments: argparse.Namespace) -> None:
    settings = chosen(arguments, DistillSettings)
    if settings.crf:
        import pydensecrf  # noqa: F401  (missing, it should stop us before the teacher has worked)

    from offroad_perception.training.distillation.distill import distill

    agreement = distill(arguments.footage, arguments.output, settings)
    print(f"Agreement with the teacher on frames kept back: {agreement:.1f} (mean IoU).")
    print(f"The teacher can be wrong: look at {arguments.output / 'report' / 'contact-sheet.png'}")
    print(f"Use it with model:={arguments.output.resolve()}")
