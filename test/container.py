"""A host with its own network and /dev/shm, as a container has, made of namespaces."""

import os
from pathlib import Path

from harness import Programs, finish

UNSHARE = ("unshare", "--mount", "--net")
GATEWAY = "192.0.2.2"
SET_UP = """
mount -t tmpfs -o size="$1" tmpfs /dev/shm
mount --bind "$2" /etc/resolv.conf
ip link set lo up
echo ready
exec sleep infinity
"""


def can_make_containers():
    return finish(*UNSHARE, "ip", "link", "set", "lo", "up").returncode == 0


class Container(Programs):
    """Its programs get a bare environment, with no proxy and nothing switched off for them."""

    def __init__(self, folder, domain, shm):
        folder.mkdir()
        kept = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "OMP_NUM_THREADS")
        environment = {name: os.environ[name] for name in kept if name in os.environ}
        environment |= {"HOME": str(folder), "ROS_DOMAIN_ID": str(domain)}
        super().__init__(folder, environment | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"})
        (folder / "resolv.conf").write_text(f"nameserver {GATEWAY}\n")
        holder = super().program(*UNSHARE, "sh", "-ec", SET_UP, "sh", shm, folder / "resolv.conf")
        holder.wait_to_say("ready")
        self._pid = holder.process.pid
        self._enter = ("nsenter", f"--target={self._pid}", "--mount", "--net", f"--wd={Path.cwd()}")

    def program(self, *words):
        return super().program(*self._enter, *words)

    def shared_memory(self):
        """What Fast DDS has there."""
        return {path.name for path in Path(f"/proc/{self._pid}/root/dev/shm").glob("*fastrtps*")}

    def route_through(self, gateway):
        """From now on all that is not for loopback leaves for `gateway`, and ends there."""
        self._ip(f"link add out type veth peer name in netns {gateway._pid}")
        for host, device, address in ((gateway, "in", GATEWAY), (self, "out", "192.0.2.1")):
            host._ip(f"link set {device} addrgenmode none")  # or IPv6 greets its neighbours
            host._ip(f"address add {address}/24 dev {device}")
            host._ip(f"link set {device} up")
        self._ip(f"route add default via {GATEWAY}")

    def packets_sent(self):
        """Beyond loopback, by any program or library here."""
        lines = Path(f"/proc/{self._pid}/net/dev").read_text().splitlines()
        return next(int(line.split()[10]) for line in lines if line.split()[0] == "out:")

    def _ip(self, words):
        finish(*self._enter, "ip", *words.split(), check=True)
