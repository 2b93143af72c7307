"""The ports on which a node listens: files in /dev/shm, which its senders map.

Fast DDS 2.14 replaces a port whose listener has stalled or died. Senders that were still using the
old one may then remove the new one, or never move to it, and the listener is deaf for good.
"""

import contextlib
import re
import secrets
from pathlib import Path

from offroad_perception.ros.shared_memory import FOLDER


def port_offset() -> int:
    """RTPS's d3, by chance, so that a node seldom takes over the port of one that was killed.

    It is odd, as the usual 11 is, and keeps 32 participants within their domain's 250 ports.
    """
    return secrets.choice(range(11, 250 - 2 * 31, 2))


class PortWatch:
    def __init__(self) -> None:
        self._ports: set[str] = set()
        self._sound: list[int | None] = []
        self._lost: set[str] = set()

    def is_deaf(self) -> bool:
        """Call about once a second. A port lost only for a moment was being renewed."""
        self._ports = self._ports or _own_ports()
        if (files := list(map(_inode, self._ports))) == self._sound:
            return False
        mapped = Path("/proc/self/maps").read_text(errors="replace")
        removed = re.findall(r"(fastrtps_port\d+) \(deleted\)", mapped)
        before, self._lost = self._lost, self._ports & set(removed)
        self._sound = [] if self._lost else files
        return bool(before & self._lost)


def _inode(port: str) -> int | None:
    with contextlib.suppress(OSError):
        return (FOLDER / port).stat().st_ino
    return None


def _own_ports() -> set[str]:
    """Each has a thread that is named after it."""
    names = []
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # ended since
            names.append((thread / "comm").read_text(errors="replace"))
    return {f"fastrtps_port{number}" for number in re.findall(r"dds\.shm\.(\d+)", "".join(names))}
