"""A ROS parameter file, read before any node starts so that its mistakes are one line."""

from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, naming, refuse_near_miss, unknown
from offroad_perception.files import read_yaml
from offroad_perception.launching.nodes import NODE_SETTINGS, parameter_names, settings_of

KEY = "ros__parameters"


def read_params_file(path: Path, namespace: str) -> dict[str, dict[str, Any]]:
    """Each of our nodes' values. A node's own section overrules a wildcard one."""
    shared: dict[str, Any] = {}
    own: dict[str, dict[str, Any]] = {node: {} for node in NODE_SETTINGS}
    content = read_yaml(path)
    with naming(path):
        for names, values in _sections(content, []):
            *spaces, node = names
            if [each for each in spaces if "*" not in each] not in (
                [],
                namespace.strip("/").split("/"),
            ):
                continue
            if node in own:
                for name in values.keys() - settings_of(node).keys() - {"use_sim_time"}:
                    raise unknown(f"{node} parameter", name, settings_of(node))
                own[node] |= values
            elif node in ("*", "**"):  # other packages' nodes may share the file
                refuse_near_miss("parameter", values, parameter_names())
                shared |= values
            else:
                refuse_near_miss("node", [node], NODE_SETTINGS)
    return {
        node: {
            name: value
            for name, value in shared.items()
            if name in (*settings_of(node), "use_sim_time")
        }
        | values
        for node, values in own.items()
    }


def _sections(content: dict[Any, Any], above: list[str]) -> list[tuple[list[str], dict[str, Any]]]:
    sections = []
    for key, value in content.items():
        if key == KEY and above and isinstance(value, dict | None):
            sections.append((above, value or {}))
        elif key != KEY and isinstance(value, dict | None):
            sections += _sections(value or {}, [*above, *filter(None, str(key).split("/"))])
        else:
            raise InputError(
                f"at '{key}': expected a node's name, then '{KEY}:', then 'name: value'"
            )
    return sections
