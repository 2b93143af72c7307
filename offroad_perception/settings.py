"""Settings are declared once, as typed fields.

ROS parameters, launch arguments, command options and the reference page all derive from them.
"""

import dataclasses
import json
import math
import typing
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from offroad_perception.errors import InputError, unknown

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

REQUIRED: Any = dataclasses.MISSING
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Setting:
    """What is known about one field."""

    name: str
    kind: type
    default: Any
    description: str
    between: tuple[float, float] | None
    choices: tuple[str, ...] | None
    parse: Callable[[Any], Any] | None
    live: bool

    @property
    def allowed(self) -> str:
        """The range or the choices, in words."""
        if self.between:
            return f"{self.between[0]} to {self.between[1]}"
        return ", ".join(self.choices or ())

    @property
    def default_text(self) -> str:
        """As a user would type it; empty where there is none."""
        if self.default is None or self.default is REQUIRED:
            return ""
        values = self.default if isinstance(self.default, tuple) else [self.default]
        return ",".join(
            str(each).lower() if isinstance(each, bool) else str(each) for each in values
        )

    def check(self, value: Any) -> Any:
        """`value` as this field's type, however it was spelt: '1' and 1 both serve for 1.0."""
        if self.default is None and value in (None, ""):
            return None
        try:
            checked = self.parse(value) if self.parse else _convert(value, self.kind)
        except ValueError as error:
            raise InputError(f"{self.name} {error}, not {value!r}") from None
        if self.choices and (checked := checked.lower()) not in self.choices:
            raise unknown(self.name, checked, self.choices)
        if self.between and not self.between[0] <= checked <= self.between[1]:
            raise InputError(f"{self.name} must be from {self.allowed}, not {value}")
        return checked


def setting(
    default: T,
    description: str,
    *,
    between: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
    parse: Callable[[Any], Any] | None = None,
    live: bool = False,
) -> T:
    """Declare a field. `parse` raises ValueError("must be ..."); a `live` one may change."""
    about = dict(description=description, between=between, choices=choices, parse=parse, live=live)
    return dataclasses.field(default=default, metadata=about)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of fields made with `setting`. An instance always holds checked values."""

    def __post_init__(self) -> None:
        for each in self.describe():
            object.__setattr__(self, each.name, each.check(getattr(self, each.name)))

    def as_mapping(self) -> dict[str, Any]:
        """In plain lists and dictionaries, as `from_mapping` takes them."""
        return json.loads(json.dumps(dataclasses.asdict(self)))

    @classmethod
    def describe(cls) -> list[Setting]:
        return [
            Setting(field.name, _without_none(field.type), field.default, **field.metadata)
            for field in dataclasses.fields(cls)
        ]

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any]) -> S:
        """Settings from those of `values` that are this group's. The rest belong to others."""
        return cls(
            **{each.name: values[each.name] for each in cls.describe() if each.name in values}
        )

    @classmethod
    def from_mapping(cls: type[S], values: Any) -> S:
        """Settings from what a user wrote. A misspelt or missing key is an error."""
        if not isinstance(values, Mapping):
            raise InputError(f"expected 'key: value' lines, not {values!r:.60}")
        defaults = {each.name: each.default for each in cls.describe()}
        for name in values:
            if name not in defaults:
                raise unknown("setting", name, defaults)
        for name, default in defaults.items():
            if default is REQUIRED and name not in values:
                raise InputError(f"'{name}' is missing")
        return cls(**values)


def _without_none(kind: Any) -> type:
    options = typing.get_args(kind)
    return typing.cast(type, options[0] if type(None) in options else kind)


def _convert(value: Any, kind: type) -> Any:
    if kind is str:
        if not isinstance(value, str | int | float):
            raise ValueError("must be text")
        return str(value)
    if kind is bool:
        if str(value).lower() not in _TRUTH:
            raise ValueError("must be true or false")
        return _TRUTH[str(value).lower()]
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("must be a number")
    if kind is int and not number.is_integer():
        raise ValueError("must be a whole number")
    return kind(number)
