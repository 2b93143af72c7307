"""Translating class ids from one set into another."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from offroad_perception.arrays import Array
from offroad_perception.errors import InputError, naming
from offroad_perception.files import read_yaml
from offroad_perception.segmentation.classes import (
    UNLABELLED,
    ClassSet,
    TerrainClass,
    shipped_classes,
)

IGNORE = "unlabelled"


def translation(source: ClassSet, target: ClassSet, chosen: Mapping[str, str] = {}) -> Array:
    """A table from each of `source`'s ids to `target`'s; UNLABELLED where nothing is alike.

    `chosen` maps names to names, or to "unlabelled", and overrules the search by name and `like`.
    """
    table = np.full(256, UNLABELLED, np.uint8)
    table[: len(source)] = [_nearest(each, target) for each in source]
    for name, other in chosen.items():
        table[source.id(name)] = UNLABELLED if other == IGNORE else target.id(other)
    return table


def read_translation(source: ClassSet, target: ClassSet, path: str, otherwise: str = "") -> Array:
    """`translation`, with a user's file if `path` names one, in which no class is lost unasked.

    A class with no counterpart becomes `otherwise`, or without that is an error.
    """
    chosen = read_yaml(Path(path).expanduser()) if path else {}
    with naming(path):
        table = translation(source, target, chosen)
    lost = [
        name
        for id_, name in enumerate(source.names)
        if table[id_] == UNLABELLED and name not in chosen
    ]
    if lost and not otherwise:
        raise InputError(
            f"nothing in {', '.join(target.names)} is like {', '.join(lost)}: "
            "give each a `like`, or a class in a --mapping file"
        )
    return translation(source, target, dict.fromkeys(lost, otherwise) | chosen)


def _nearest(each: TerrainClass, target: ClassSet) -> int:
    coarser = {shipped.name: shipped.like for shipped in shipped_classes()}
    likes = [other.like for other in target]
    for name in filter(None, (each.name, each.like, coarser.get(each.like))):
        for names in (target.names, likes):
            if name in names:
                return names.index(name)
    return UNLABELLED
