"""Train a network on labelled images. Run it again to resume."""

import argparse

from offroad_perception.cli.options import add_settings, given, user_path
from offroad_perception.training.recipe import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=user_path, help="A folder of labelled images.")
    parser.add_argument(
        "-o", "--output", type=user_path, required=True, help="The model folder to make."
    )
    parser.add_argument(
        "--recipe",
        default="default",
        help="A recipe, by name or file. The options below overrule it, and it their defaults.",
    )
    parser.add_argument(
        "--epochs", type=int, help="Epochs in all, shared among the recipe's phases."
    )
    add_settings(parser, Recipe, without=["phases"])


def main(arguments: argparse.Namespace) -> None:
    recipe = Recipe.load(arguments.recipe, given(arguments, Recipe))
    if arguments.epochs is not None:
        recipe = recipe.lasting(arguments.epochs)

    from offroad_perception.training.train import train

    if evaluation := train(arguments.data, arguments.output, recipe):
        print(f"{evaluation}\nUse it with model:={arguments.output.resolve()}")
