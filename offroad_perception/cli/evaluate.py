"""Score a model on labelled images."""

import argparse
from dataclasses import replace

from offroad_perception.cli.options import add_settings, given, user_path
from offroad_perception.segmentation.settings import SegmenterSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=user_path, help="A folder of labelled images.")
    parser.add_argument(
        "-o",
        "--output",
        type=user_path,
        help="A folder for JSON, the confusion plot and the worst images.",
    )
    parser.add_argument("--split", help="Default: valid, else test, else train.")
    parser.add_argument(
        "--mapping", default="", help="A YAML file of 'data class: model class' lines."
    )
    add_settings(parser, SegmenterSettings)


def main(arguments: argparse.Namespace) -> None:
    from offroad_perception.segmentation.segmenter import Segmenter
    from offroad_perception.training.datasets import open_dataset
    from offroad_perception.training.evaluation import evaluate

    settings = SegmenterSettings.from_mapping({"threads": 0} | given(arguments, SegmenterSettings))
    data = open_dataset(arguments.data, settings.classes)
    preferred = [name for name in ("valid", "test", "train") if name in data.splits]
    data = data.split(arguments.split or (preferred or data.splits)[0])
    segmenter = Segmenter(settings)
    # Scores are in the coarser set: the other can be merged into it, but not the reverse.
    if arguments.mapping or len(segmenter.classes) <= len(data.classes):
        data = data.in_classes(segmenter.classes, arguments.mapping)
    evaluation = evaluate(segmenter, data)
    if data.splits == ["train"]:
        evaluation = replace(
            evaluation, note="If the model learnt from these images, the scores flatter it."
        )
    print(evaluation)
    if arguments.output:
        from offroad_perception.training.report import write_report

        write_report(evaluation, segmenter, data, arguments.output)
