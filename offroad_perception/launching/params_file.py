"""ROS parameter files. The user's is read before any node starts, so that a mistake is one line."""

import json
import os
import re
from collections.abc import Set
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, naming, refuse_near_miss, unknown
from offroad_perception.files import read_yaml
from offroad_perception.launching.nodes import NODE_SETTINGS, parameter_names, settings_of

KEY = "ros__parameters"


def private_params_file(values: dict[str, Any]) -> str:
    """A file that only this user can open, gone with this process: a source may hold a password."""
    descriptor = os.memfd_create("parameters")
    # As JSON, which quotes all text: ROS would read a bare 007 or y as something else.
    content = {"/**": {KEY: values}} if values else {}
    os.write(descriptor, json.dumps(content, ensure_ascii=False).encode(errors="surrogateescape"))
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def read_params_file(
    path: Path, namespace: str, only_arguments: Set[str]
) -> dict[str, dict[str, Any]]:
    """Each of our nodes' values. A node's own section overrules a wildcard one."""
    shared: dict[str, Any] = {}
    own: dict[str, dict[str, Any]] = {node: {} for node in NODE_SETTINGS}
    content = read_yaml(path)
    with naming(path):
        sections = sorted(_sections(content, []), key=lambda each: len(_named(each[0])))
        for (*spaces, node), values in sections:
            if not _reaches([*spaces, node], namespace):
                continue
            if node in own:
                for name in values.keys() & only_arguments:
                    raise InputError(f"{name} is no node's parameter: give it as {name}:=...")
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


def _named(names: list[str]) -> list[str]:
    return [each for each in names if "*" not in each]


def _reaches(names: list[str], namespace: str) -> bool:
    """Whether a section is for nodes in `namespace`. One that names none is for all."""
    spaces = names if names[-1] == "**" else names[:-1]
    ours = list(filter(None, namespace.split("/")))
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    pattern = "".join(wildcards.get(each, f"/{re.escape(each)}") for each in spaces)
    return _named(spaces) in ([], ours) or bool(re.fullmatch(pattern, "/".join(["", *ours])))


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
