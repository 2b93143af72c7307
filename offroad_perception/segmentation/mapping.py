"""Translating class ids from one set into another."""

from collections.abc import Mapping

import numpy as np

from offroad_perception.arrays import Array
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


def lost_in(table: Array, source: ClassSet) -> list[str]:
    """The classes that a translation has no place for."""
    return [name for name, id_ in zip(source.names, table, strict=False) if id_ == UNLABELLED]


def _nearest(each: TerrainClass, target: ClassSet) -> int:
    coarser = {shipped.name: shipped.like for shipped in shipped_classes()}
    likes = [other.like for other in target]
    for name in filter(None, (each.name, each.like, coarser.get(each.like))):
        for names in (target.names, likes):
            if name in names:
                return names.index(name)
    return UNLABELLED
