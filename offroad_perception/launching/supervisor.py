"""Starts and stops a plan's nodes where `ros2 launch` is not installed."""

import logging
import shutil
import signal
import subprocess
import sys
import time

from offroad_perception.errors import InputError
from offroad_perception.launching.plan import FOLLOW_LAUNCHER, RESTART_DELAY_S, NodeStart, Plan
from offroad_perception.program import BAD_INPUT

log = logging.getLogger(__name__)

STOP_TIMEOUT_S = 10.0


def supervise(plan: Plan) -> int:
    """Until Ctrl-C. A node that dies is started again, unless its set-up is at fault."""
    if plan.rviz_layout and not shutil.which("rviz2"):
        raise InputError("rviz:=true, but rviz2 is not installed")
    running: dict[str, subprocess.Popen[bytes]] = {}
    try:
        if plan.rviz_layout:
            rviz = NodeStart("rviz", {"use_sim_time": plan.use_sim_time}, {})
            running["rviz"] = _start(["rviz2", "-d", str(plan.rviz_layout)], rviz, plan)
        while True:
            for node in plan.nodes:
                process = running.get(node.name)
                if process and process.poll() == BAD_INPUT:
                    return BAD_INPUT
                if process and process.returncode is not None:
                    log.error(
                        "%s ended with status %d; starting it again", node.name, process.returncode
                    )
                if not process or process.returncode is not None:
                    command = [sys.executable, "-m", "offroad_perception.ros.main", node.name]
                    running[node.name] = _start(command, node, plan)
            time.sleep(RESTART_DELAY_S)
    except KeyboardInterrupt:
        return 0
    finally:
        _stop(list(running.values()))


def _start(command: list[str], node: NodeStart, plan: Plan) -> subprocess.Popen[bytes]:
    words = [*FOLLOW_LAUNCHER, *command, "--ros-args", "--params-file", node.params_file]
    for name, target in {"__ns": plan.namespace, **node.remappings}.items():
        words += ["-r", f"{name}:={target}"]
    # In a group of its own: Ctrl-C reaches us alone, and we pass it on once.
    return subprocess.Popen(words, stdin=subprocess.DEVNULL, process_group=0)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + STOP_TIMEOUT_S
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
