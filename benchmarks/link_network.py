"""Two hosts on this machine, in network namespaces, with a bad radio between them. Needs root.

The kernel's tbf limits the rate. Loss and delay come from a relay between two TAP devices, because
netem is missing from many kernels, and so that the same seed drops the same packets.
"""

import contextlib
import fcntl
import os
import select
import shutil
import struct
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.link_channel import Losses, Radio

ADDRESSES = {"robot": "192.0.2.1", "station": "192.0.2.2"}
OTHER = {"robot": "station", "station": "robot"}
_TUNSETIFF, _TAP_WITHOUT_HEADER = 0x400454CA, 0x1002
_command = partial(subprocess.run, check=True, timeout=60)


class Crossing(NamedTuple):
    time_s: float  # as time.time() has it
    sender: str
    size: int
    kind: str  # "data", DDS's "discovery", or "other"
    delivered: bool


def can_make_network() -> bool:
    tools = all(map(shutil.which, ("ip", "tc", "unshare"))) and Path("/dev/net/tun").exists()
    return (
        tools
        and not _command(["unshare", "-nm", "true"], capture_output=True, check=False).returncode
    )


class Network:
    def __init__(self, cleanup: contextlib.ExitStack, folder: Path) -> None:
        self.crossings: list[Crossing] = []
        self._cleanup, self._folder = cleanup, folder
        self._names = {host: f"op{os.getpid()}{host[0]}" for host in ADDRESSES}
        self._taps = {host: self._make_host(host) for host in ADDRESSES}
        self._memory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self._stop = threading.Event()
        self.play(Radio())
        relay = threading.Thread(target=self._relay, daemon=True)
        relay.start()
        cleanup.callback(relay.join, 10)
        cleanup.callback(self._stop.set)

    def play(self, radio: Radio, seed: int = 0) -> float:
        """Returns the time at which the radio's script starts."""
        self._losses = {host: Losses(radio, 2 * seed + at) for at, host in enumerate(ADDRESSES)}
        self._radio, self._started_s = radio, time.time()
        self.limit(radio.rate)
        return self._started_s

    def limit(self, rate: int) -> None:
        bucket = f"rate {rate} burst 1600 limit {self._radio.buffer_bytes}"
        for host in ADDRESSES:
            self._run(host, "tc", f"qdisc replace dev radio root tbf {bucket}")

    def bring_up(self) -> None:
        for host, address in ADDRESSES.items():
            self._run(host, "ip", f"address add {address}/24 dev radio")
            self._run(host, "ip", "link set radio up")

    def start(
        self, host: str, words: list[str], environment: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        """With shared memory of its own, or DDS would go round the radio."""
        (self._memory / host).mkdir(exist_ok=True)
        enter = ["ip", "netns", "exec", self._names[host], "sh", "-c"]
        enter += ['mount --bind "$0" /dev/shm && exec "$@"', str(self._memory / host)]
        with (self._folder / f"{host}.log").open("a") as log:
            process = subprocess.Popen(
                enter + words, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._cleanup.callback(_end, process)
        return process

    def _run(self, host: str, program: str, arguments: str) -> None:
        _command([program, "-n", self._names[host], *arguments.split()])

    def _make_host(self, host: str) -> int:
        name = self._names[host]
        _command(["ip", "netns", "add", name])
        self._cleanup.callback(_command, ["ip", "netns", "delete", name], check=False)
        tap = os.open("/dev/net/tun", os.O_RDWR)
        self._cleanup.callback(os.close, tap)
        fcntl.ioctl(tap, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TAP_WITHOUT_HEADER))
        _command(["ip", "link", "set", name, "netns", name, "name", "radio"])
        self._run(host, "ip", "link set lo up")
        return tap

    def _relay(self) -> None:
        flying: deque[tuple[float, str, bytes]] = deque()
        hosts = {tap: host for host, tap in self._taps.items()}
        while not self._stop.is_set():
            wait_s = max(0, flying[0][0] - time.time()) if flying else 0.1
            for tap in select.select(hosts, [], [], wait_s)[0]:
                frame, now, host = os.read(tap, 2048), time.time(), hosts[tap]
                delivered = not self._losses[host].drops(now - self._started_s)
                self.crossings.append(Crossing(now, host, len(frame), _kind(frame), delivered))
                if delivered:
                    flying.append((now + self._radio.delay_s, OTHER[host], frame))
            while flying and flying[0][0] <= time.time():
                _, host, frame = flying.popleft()
                with contextlib.suppress(OSError):  # its interface is down
                    os.write(self._taps[host], frame)


@contextlib.contextmanager
def network(folder: Path) -> Iterator[Network]:
    """Each host's output goes to a log in `folder`. Everything is removed afterwards."""
    with contextlib.ExitStack() as cleanup:
        yield Network(cleanup, folder)


def _kind(frame: bytes) -> str:
    if frame[12:14] != b"\x08\x00" or frame[23] != 17:  # not UDP over IPv4
        return "other"
    later_fragment = int.from_bytes(frame[20:22]) & 0x1FFF
    return "data" if later_fragment or frame[37] % 2 else "discovery"  # which has the even ports


def _end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
