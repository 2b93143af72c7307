"""Reading what users write, writing what they keep, and finding what the package ships."""

import contextlib
import hashlib
import io
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from offroad_perception.errors import InputError, naming, one_line

MAX_YAML_BYTES = 1 << 20


def shipped(*parts: str) -> Path:
    """A path under config/ or models/: inside the package once installed, beside it in a clone."""
    package = Path(__file__).resolve().parent
    return (package if (package / "config").is_dir() else package.parent).joinpath(*parts)


def shipped_or_own(name: str, folder: str) -> Path:
    """The YAML file called `name` in config/`folder`, or else the user's file at that path."""
    ours = {path.stem: path for path in sorted(shipped("config", folder).glob("*.yaml"))}
    path = ours.get(name, Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"'{name}' is neither a file nor one of {', '.join(ours)}")
    return path


class _StrictLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys without a word; that is ambiguous, so refuse."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1} repeats '{key.value}'")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _opencv_matrix(loader: _StrictLoader, node: Any) -> dict[Any, Any]:
    return loader.construct_mapping(node, deep=True)


_StrictLoader.add_constructor("tag:yaml.org,2002:opencv-matrix", _opencv_matrix)


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping that a YAML file holds."""
    with naming(path):
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size > MAX_YAML_BYTES:
                    raise InputError("larger than the 1 MB allowed for a YAML file")
                text = io.BytesIO(file.read().replace(b"%YAML:1.0", b"", 1))  # OpenCV's first line
                text.name = path.name
                content = yaml.load(text, _StrictLoader)
        except OSError as error:
            raise InputError(error.strerror) from None
        except yaml.YAMLError as error:
            raise InputError(f"not valid YAML: {one_line(error)}") from None
        if not isinstance(content, dict):
            raise InputError("expected 'key: value' lines")
        return content


def check_version(content: dict[Any, Any], supported: int) -> None:
    """Take the `version` field out of a stored format, refusing one from a later release."""
    version = content.pop("version", 1)
    if str(version) != str(supported):
        raise InputError(f"format version {version!r}, but this release reads {supported}")


@contextlib.contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A hidden path to write a file or folder at. It takes `path`'s name only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def refuse_existing(folder: Path) -> None:
    """For outputs that took long to make, and so are never replaced."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists: choose another output, or move it away")


def refuse_inside(output: Path, source: Path) -> None:
    """For outputs that are images: they would replace a folder's own, or be taken for them."""
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output} would overwrite or add to the input: choose another output")


def natural_order(path: Path) -> list[Any]:
    """A sort key that puts frame2 before frame10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def visible_files(folder: Path) -> list[Path]:
    """All files below `folder` in natural order, without what systems and editors leave about.

    Links are followed, unless they lead back up.
    """
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [
            name
            for name in folders
            if not (name.startswith((".", "__MACOSX")) or _leads_back_up(Path(parent, name)))
        ]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found, key=natural_order)


def _leads_back_up(folder: Path) -> bool:
    return folder.is_symlink() and any(map(folder.samefile, folder.parents))


def cache_folder(*parts: str) -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root, "offroad_perception", *parts)


def fingerprint(*things: object) -> str:
    """A short name that changes when any of `things` does; a path counts by its size and date."""
    facts = [
        (thing.resolve(), thing.stat().st_size, thing.stat().st_mtime_ns)
        if isinstance(thing, Path)
        else thing
        for thing in things
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
