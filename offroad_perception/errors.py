"""The one error that users are meant to read."""

import contextlib
import difflib
import re
from collections.abc import Collection, Iterable, Iterator

# With one slash too, which is what is left of a URL that was taken for a path. Up to an @, it may
# hold spaces, as a password may.
_URL = re.compile(r"\b(?:rt[sm]p|http|srt)\w?:/(?:.*@)?\S*[^\s':,]", re.IGNORECASE)
_LOGIN = re.compile(r"[^\s'/:]{1,64}:[^\s/]{1,256}@")  # where the scheme is forgotten or misspelt


class InputError(Exception):
    """Something the user supplied cannot be used. Shown as one line, without a traceback."""

    def __init__(self, message: object) -> None:
        super().__init__(redacted(str(message)))


def redacted(text: str) -> str:
    """With each URL in it fit for a log."""
    return _LOGIN.sub("...@", _URL.sub(lambda url: without_secrets(url[0]), text))


def without_secrets(url: str) -> str:
    """A URL fit for a log: cameras take passwords before the host, in the query or in the path."""
    scheme, _, rest = url.partition(":/")
    host = re.fullmatch(r"/?+(?:[^/?#]*@)?([^/?#@]*)[^@]*", rest)  # no match if an @ comes later
    return f"{scheme}://{host[1] if host else '...'}"


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"
    return InputError(f"unknown {kind} '{name}': {advice}")


def refuse_near_miss(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Where strangers are allowed, a name that is nearly a known one is still a slip."""
    for name in names:
        if name not in known and difflib.get_close_matches(str(name), known, cutoff=0.8):
            raise unknown(kind, name, known)


def one_line(error: BaseException) -> str:
    """An error's message with the line breaks that libraries put in taken out."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return redacted(f"{error.filename}: {error.strerror}")
    return " ".join(str(error).split())


@contextlib.contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put `subject`, usually a file, in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


@contextlib.contextmanager
def loading(subject: object) -> Iterator[None]:
    """Turn a library's many ways of failing to load a file or a download into one line."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:
        raise InputError(f"cannot load {subject}: {one_line(error):.300}") from None
