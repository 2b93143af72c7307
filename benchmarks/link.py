"""The real nodes between two network namespaces, beside a plain best-effort stream. Needs root."""

import argparse
import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.link_channel import RADIOS, Radio, Run
from benchmarks.link_network import ADDRESSES, OTHER, Network, network
from benchmarks.timing import print_table

TRIALS = RADIOS | {"late-joiner": Radio(seconds=9)}
JOINS_AT_S = 2.0
BASELINE_SHARE = 0.82  # of the link for its video, which puts as much on the wire as we do
DISCOVERY = {
    "ROS's default, SUBNET": {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"},
    "LOCALHOST and ROS_STATIC_PEERS": {"ROS_STATIC_PEERS": "{peer}"},
    "LOCALHOST and OFFROAD_LINK_PEER": {"OFFROAD_LINK_PEER": "{peer}"},
}
SHIPPED = DISCOVERY["LOCALHOST and OFFROAD_LINK_PEER"]


class Trial:
    def __init__(self, hosts: Network, folder: Path, discovery: dict[str, str] = SHIPPED) -> None:
        self.hosts, self.folder, self._discovery = hosts, folder, discovery

    def start(self, host: str, *words: object) -> subprocess.Popen[bytes]:
        environment = os.environ | {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_DOMAIN_ID": "82",
            "ROS_LOG_DIR": str(self.folder),
        }
        for name, value in self._discovery.items():
            environment[name] = value.format(peer=ADDRESSES[OTHER[host]])
        return self.hosts.start(host, [sys.executable, "-m", *map(str, words)], environment)

    def node(self, host: str, name: str, *parameters: str) -> subprocess.Popen[bytes]:
        arguments = [word for each in parameters for word in ("-p", each)]
        return self.start(host, "offroad_perception.ros.main", name, "--ros-args", *arguments)

    def end(self, host: str, role: str, bitrate: int = 0) -> None:
        (self.folder / role).touch()
        self.start(host, "benchmarks.link_ends", role, self.folder / role, bitrate)

    def logged(self, role: str) -> list[list[float]]:
        whole_lines = (self.folder / role).read_text().split("\n")[:-1]
        return [list(map(float, line.split())) for line in whole_lines]

    def wait_for(self, role: str) -> None:
        deadline = time.time() + 60
        while len(self.logged(role)) < 30:
            if time.time() > deadline:
                raise SystemExit(
                    "".join((self.folder / f"{host}.log").read_text() for host in OTHER)
                )
            time.sleep(0.1)


@contextlib.contextmanager
def trial(discovery: dict[str, str] = SHIPPED) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder, network(Path(folder)) as hosts:
        hosts.bring_up()
        yield Trial(hosts, Path(folder), discovery)


def measure(name: str, baseline: bool, seed: int, video: str) -> list[object]:
    radio = TRIALS[name]
    with trial() as run:
        run.hosts.play(Radio(radio.rate))
        run.end("station", "viewer")
        _start_robot(run, radio.rate, baseline, video)
        join = (run.end, "baseline_station") if baseline else (run.node, "receiver")
        if name == "late-joiner":
            run.wait_for("camera")
            time.sleep(JOINS_AT_S)
        join[0]("station", join[1])
        if name != "late-joiner":
            run.wait_for("viewer")
        start_s = run.hosts.play(radio, seed)
        for at_s in (*radio.narrow[:2], radio.seconds):
            time.sleep(max(0, start_s + at_s - time.time()))
            run.hosts.limit(radio.rate_at(at_s))
        crossings = [each._replace(time_s=each.time_s - start_s) for each in run.hosts.crossings]
        result = Run(
            radio,
            [at - start_s for [at] in run.logged("camera")],
            [(at - start_s, age) for at, age in run.logged("viewer")],
            [(each.time_s, each.size) for each in crossings],
        )
    sender = "station" if name == "late-joiner" else "robot"
    through = [each for each in crossings if each.delivered and each.kind != "other"]
    first_s = min(
        each.time_s for each in through if each.sender == sender and each.time_s > radio.outage[1]
    )
    return [name, "baseline" if baseline else "ours", *_figures(result, name, first_s)]


def _start_robot(run: Trial, rate: int, baseline: bool, video: str) -> None:
    if video:
        run.end("robot", "watcher")
        (run.folder / "camera").symlink_to(run.folder / "watcher")
        run.node("robot", "camera", f"source:={video}")
        run.node("robot", "segmentation")
        run.node("robot", "overlay")
    else:
        run.end("robot", "camera")
    if baseline:
        run.end("robot", "baseline_robot", round(BASELINE_SHARE * rate))
    else:
        run.node("robot", "transport", f"bitrate:={rate}")


def _figures(run: Run, name: str, first_packet_s: float) -> list[object]:
    radio, recovery = run.radio, ""
    if radio.narrow[1]:
        current_s = run.current_again_s(radio.narrow[0] + 0.3, radio.narrow[1]) + 0.3
        recovery = f"current in {current_s:.2f} s, rate regained in {run.regained_s():.1f} s"
    elif radio.outage[1] or name == "late-joiner":
        live_s = run.live_after_s(radio.outage[1])
        recovery = (
            f"live {live_s + radio.outage[1] - first_packet_s:.2f} s after the first packet, "
            f"{live_s:.2f} s after the {'return' if radio.outage[1] else 'start'}"
        )
    ages = [f"{1000 * run.age_s(percentile):.0f}" for percentile in (50, 95)]
    return [100 * run.intact, *ages, run.longest_freeze_s, round(run.bitrate() / 1000), recovery]


def measure_discovery(name: str, seconds: float = 15) -> list[object]:
    """Both launches, whole, on a link too wide to hold anything back."""
    with trial(DISCOVERY[name]) as run:
        start_s = run.hosts.play(Radio(rate=100_000_000))
        run.start("robot", "offroad_perception", "run", "teleop", "source:=sim")
        run.start("station", "offroad_perception", "run", "operator")
        time.sleep(2 * seconds)
        crossings = list(run.hosts.crossings)
    early = [each for each in crossings if each.time_s < start_s + seconds]
    steady = crossings[len(early) :]
    return [
        name,
        round(sum(each.size for each in early if each.kind != "data") / 1000),
        round(8 * sum(each.size for each in steady if each.kind != "data") / seconds / 1000),
        round(8 * sum(each.size for each in steady) / seconds / 1000),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "trials", nargs="*", help=f"of {', '.join(TRIALS)}, discovery".replace("%", "%%")
    )
    parser.add_argument("--only", choices=("ours", "baseline"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--video", default="", help="run the whole pipeline on this source")
    arguments = parser.parse_args()
    names = arguments.trials or [*TRIALS, "discovery"]
    for name in set(names) - {*TRIALS, "discovery"}:
        parser.error(f"there is no trial called {name}")
    kinds = [arguments.only] if arguments.only else ["ours", "baseline"]
    rows = []
    for name, kind in itertools.product([each for each in names if each in TRIALS], kinds):
        rows.append(measure(name, kind == "baseline", arguments.seed, arguments.video))
        print(*rows[-1], file=sys.stderr, flush=True)
    header = ["intact, %", "age p50, ms", "p95", "longest freeze, s", "kbit/s, both ways", ""]
    print_table(["Trial", "Link", *header], rows)
    if "discovery" in names:
        header = ["kB to start", "then, kbit/s", "all traffic, kbit/s"]
        print_table(["Discovery", *header], list(map(measure_discovery, DISCOVERY)))


if __name__ == "__main__":
    main()
