"""The command's entry point. Verbs import their work only when run, so that help is instant."""

import argparse
import importlib
from collections.abc import Sequence
from typing import NoReturn

from offroad_perception.errors import redacted
from offroad_perception.program import run_plainly

VERBS = (
    "run",
    "segment",
    "process",
    "compare",
    "record",
    "train",
    "distill",
    "dataset",
    "evaluate",
    "export",
    "doctor",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(redacted(message))  # it repeats what it did not expect


def main(argv: Sequence[str] | None = None) -> int:
    return run_plainly("offroad-perception", lambda: _run_verb(argv))


def _run_verb(argv: Sequence[str] | None) -> int | None:
    parser = _Parser(
        prog="offroad-perception",
        description="Off-road terrain segmentation: video to steer by, costs to plan on.",
    )
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    for name in VERBS:
        verb = importlib.import_module(f"offroad_perception.cli.{name}")
        verb_parser = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__)
        verb.add_arguments(verb_parser)
        verb_parser.set_defaults(verb=verb.main)
    arguments = parser.parse_args(argv)
    return arguments.verb(arguments)
