"""A radio that comes up after the nodes have started.

Fast DDS lists the machine's addresses once, and for ever after tells its peers to answer on those.
rclpy cannot have it look again, so the node starts afresh.
"""

import contextlib
import fcntl
import math
import os
import socket
import struct
import time

from rclpy.utilities import get_rmw_implementation_identifier

from offroad_perception.ros.node import PerceptionNode
from offroad_perception.ros.tuning import reaches_other_hosts

_SIOCGIFFLAGS, _SIOCGIFADDR, _IFF_RUNNING = 0x8913, 0x8915, 0x40
UNHEARD_S = 2.0


def addresses() -> set[str]:
    """The IPv4 address of each interface that is up and has a carrier."""
    found = set()
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        for _, name in socket.if_nameindex():
            request = struct.pack("40s", os.fsencode(name))
            with contextlib.suppress(OSError):  # it has no address, or has just gone
                [flags] = struct.unpack_from("H", fcntl.ioctl(probe, _SIOCGIFFLAGS, request), 16)
                if flags & _IFF_RUNNING:
                    found.add(socket.inet_ntoa(fcntl.ioctl(probe, _SIOCGIFADDR, request)[20:24]))
    return found


_AT_START = addresses()  # on import, so before DDS takes its own list


class InterfaceWatch:
    """Restarts the process for a new address, unless the other end is being heard anyway."""

    def __init__(self, node: PerceptionNode) -> None:
        self._node, self._heard_s = node, -math.inf
        if "fastrtps" in get_rmw_implementation_identifier() and reaches_other_hosts():
            node.every(0.5, self._check)

    def heard(self) -> None:
        self._heard_s = time.monotonic()

    def _check(self) -> None:
        if time.monotonic() - self._heard_s > UNHEARD_S and (new := addresses() - _AT_START):
            self._heard_s = math.inf
            self._node.start_again(f"{min(new)} has come up")
