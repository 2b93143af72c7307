"""ROS parameters, derived from settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node

from offroad_perception.errors import InputError, refuse_near_miss, without_secrets
from offroad_perception.launching.nodes import parameter_names
from offroad_perception.settings import Setting, Settings
from offroad_perception.sources.settings import is_stream

S = TypeVar("S", bound=Settings)


class Parameters:
    """A node's settings, kept up to date. `changed` is called after a live one changes."""

    def __init__(
        self, node: Node, kinds: Sequence[type[Settings]], changed: Callable[[], None]
    ) -> None:
        given = {name: each.value for name, each in node._parameter_overrides.items()}
        refuse_near_miss("parameter", given, parameter_names())
        self._changed, self._settings = changed, {}
        for kind in kinds:
            self._settings[kind] = settings = kind.pick(given)
            for each in kind.describe():
                value = _public(getattr(settings, each.name))
                node.declare_parameter(each.name, value, _describe(each), ignore_override=True)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._apply)

    def __getitem__(self, kind: type[S]) -> S:
        settings = self._settings[kind]
        assert isinstance(settings, kind)
        return settings

    def _with(self, parameters: Sequence[Any]) -> dict[type[Settings], Settings]:
        return {
            kind: replace(
                settings,
                **{each.name: each.value for each in parameters if hasattr(settings, each.name)},
            )
            for kind, settings in self._settings.items()
        }

    def _check(self, parameters: Sequence[Any]) -> SetParametersResult:
        try:
            self._with(parameters)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameters: Sequence[Any]) -> None:
        self._settings = self._with(parameters)
        self._changed()


def _public(value: Any) -> Any:
    """Any node can read a parameter, and a bag of all topics records it."""
    return without_secrets(value) if isinstance(value, str) and is_stream(value) else value


def _describe(setting: Setting) -> ParameterDescriptor:
    # Dynamic typing, because people write 1 for 1.0 and 1M for a bitrate.
    descriptor = ParameterDescriptor(
        description=setting.description,
        additional_constraints=", ".join(setting.choices or ()),
        read_only=not setting.live,
        dynamic_typing=True,
    )
    if setting.between:
        low, high = map(setting.kind, setting.between)
        if setting.kind is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
