"""Command options, derived from settings."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

from offroad_perception.errors import InputError, without_secrets
from offroad_perception.settings import Settings
from offroad_perception.sources.settings import is_stream

S = TypeVar("S", bound=Settings)


def user_path(text: str) -> Path:
    if is_stream(text):
        raise InputError(f"{without_secrets(text)} is no file: `record` saves a stream as files")
    return Path(text).expanduser()


def add_settings(
    parser: argparse.ArgumentParser, settings: type[Settings], without: Collection[str] = ()
) -> None:
    for each in settings.describe():
        if each.name not in without:
            allowed = f" One of {each.allowed}." if each.choices else ""
            default = f" Default: {each.default_text}." if each.default_text else ""
            parser.add_argument(
                f"--{each.name.replace('_', '-')}",
                default=argparse.SUPPRESS,
                help=(each.description + allowed + default).replace("%", "%%"),
            )


def chosen(arguments: argparse.Namespace, settings: type[S]) -> S:
    return settings.pick(vars(arguments))


def given(arguments: argparse.Namespace, settings: type[Settings]) -> dict[str, Any]:
    """The options that the user gave for these settings."""
    names = {each.name for each in settings.describe()}
    return {name: value for name, value in vars(arguments).items() if name in names}
