"""The one error that users are meant to read."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user supplied cannot be used. Shown as one line, without a traceback."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"
    return InputError(f"unknown {kind} '{name}': {advice}")


def one_line(error: BaseException) -> str:
    """An error's message with the line breaks that libraries put in taken out."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).split())
