"""Class sets: what each id in a mask means to the driver and to the planner."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from offroad_perception.arrays import Array, Mask, Picture
from offroad_perception.errors import InputError, naming, unknown
from offroad_perception.files import check_version, read_yaml, shipped_or_own
from offroad_perception.settings import REQUIRED, Settings, setting

FORMAT_VERSION = 1
UNLABELLED = 255
MAX_CLASSES = 255
LETHAL = 100


def _colour(value: Any) -> tuple[int, ...]:
    parts = [str(part) for part in value] if isinstance(value, list | tuple) else []
    if len(parts) != 3 or not all(part.isdecimal() and int(part) < 256 for part in parts):
        raise ValueError("must be [red, green, blue], each from 0 to 255")
    return tuple(map(int, parts))


@dataclass(frozen=True, kw_only=True)
class TerrainClass(Settings):
    """One class. The defaults are the cautious ones: sharp, upright and lethal."""

    name: str = setting(REQUIRED, "What the class is called.")
    colour: tuple[int, ...] = setting((255, 0, 255), "Red, green and blue.", parse=_colour)
    cost: int = setting(LETHAL, "Cost of driving on it; 100 is lethal.", between=(0, LETHAL))
    shape: str = setting(
        "upright",
        "Whether it lies on the ground, stands on it, or is nowhere near it.",
        choices=("flat", "upright", "sky"),
    )
    role: str = setting(
        "hazard",
        "Route and hazard stay sharp; verge stays sharp where it touches the route.",
        choices=("route", "hazard", "verge", "background"),
    )
    like: str = setting("", "The nearest shipped class: it lends its defaults, and maps sets.")


@dataclass(frozen=True)
class ClassSet:
    """Classes in the order of their ids."""

    classes: tuple[TerrainClass, ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self) <= MAX_CLASSES:
            raise InputError(f"a class set has 2 to {MAX_CLASSES} classes, not {len(self)}")
        for name in self.names:
            if self.names.count(name) > 1:
                raise InputError(f"two classes are called '{name}'")

    @classmethod
    def load(cls, name: str) -> "ClassSet":
        """A shipped class set by its name, or a user's by its path."""
        path = shipped_or_own(name, "classes")
        content = read_yaml(path)
        with naming(path):
            check_version(content, FORMAT_VERSION)
            for key in content.keys() - {"classes"}:
                raise unknown("key", key, ["version", "classes"])
            return cls.from_entries(content.get("classes"))

    @classmethod
    def from_entries(cls, entries: Any) -> "ClassSet":
        if not isinstance(entries, list):
            raise InputError("'classes' must be a list, with one entry for each class")
        classes = []
        for number, entry in enumerate(entries):
            with naming(f"class {number}"):
                given = TerrainClass.from_mapping(entry)
                if given.like and asdict(given).keys() - entry.keys():
                    lender = shipped_classes().classes[shipped_classes().id(given.like)]
                    given = TerrainClass.from_mapping(asdict(lender) | entry)
                classes.append(given)
        return cls(tuple(classes))

    def entries(self) -> list[dict[str, Any]]:
        return [each.as_mapping() for each in self]

    def __len__(self) -> int:
        return len(self.classes)

    def __iter__(self) -> Iterator[TerrainClass]:
        return iter(self.classes)

    @cached_property
    def names(self) -> list[str]:
        return [each.name for each in self]

    def id(self, name: str) -> int:
        if name not in self.names:
            raise unknown("class", name, self.names)
        return self.names.index(name)

    def table(self, field: str) -> Array:
        """A field's value for each of the 256 ids; ids beyond the set get the cautious default."""
        stranger = TerrainClass(name="")
        padded: Sequence[TerrainClass] = self.classes + (stranger,) * (256 - len(self))
        return np.array([getattr(each, field) for each in padded])

    @cached_property
    def palette(self) -> Array:
        """Blue, green and red (256, 3) for each id."""
        return np.ascontiguousarray(self.table("colour")[:, ::-1], np.uint8)

    def paint(self, mask: Mask) -> Picture:
        return self.palette.take(mask, axis=0)


@cache
def shipped_classes() -> ClassSet:
    return ClassSet.load("offroad")
