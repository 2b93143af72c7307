"""Starts one node, for `ros2 run` or as `python -m offroad_perception.ros.main NAME`."""

import contextlib
import faulthandler
import importlib
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from offroad_perception.errors import InputError, one_line
from offroad_perception.program import run_plainly
from offroad_perception.ros.shared_memory import make_room
from offroad_perception.ros.tuning import dds_profile, tune_process

FINISH_STARTING_S = 3  # after Ctrl-C; a node that takes longer, converting a model, is interrupted
HUNG_AFTER_S, MODEL_HUNG_AFTER_S = 8, 120  # a GPU's first frame is slow


def main(name: str = "") -> int:
    """Under `ros2 run`, the executable's own name says which node."""
    name = name or Path(sys.argv[0]).name
    tune_process()
    return run_plainly(name, lambda: _spin(name))


def _spin(name: str) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    module = importlib.import_module(f"offroad_perception.ros.{name}")
    logging.getLogger("offroad_perception").handlers = [_RosLog(name)]
    make_room(name)
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(one_line(error)) from None
    stopping = []

    def stop(*_: object) -> None:
        """Only sets a flag: an exception in the middle of rclpy leaves shared memory behind."""
        stopping.append(True)
        signal.alarm(FINISH_STARTING_S)

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, stop)
    try:
        node = _create(name, getattr(module, f"{name.title()}Node"))
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        node.every(0.25, lambda: None)  # so that the flag is seen
        patience_s = MODEL_HUNG_AFTER_S if name == "segmentation" else HUNG_AFTER_S
        try:
            with _ended_if_hung(node, patience_s):
                while not stopping:
                    executor.spin_once()
        finally:
            node.close()
            node.destroy_node()
    finally:
        # A second Ctrl-C now would leave shared memory behind.
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_IGN)
        signal.alarm(0)
        rclpy.shutdown()


@contextlib.contextmanager
def _ended_if_hung(node: Any, patience_s: float) -> Iterator[None]:
    """So that the launcher starts it again. Fast DDS can loop for ever on a damaged message."""

    def wind_up() -> None:
        faulthandler.dump_traceback_later(patience_s, exit=True)

    wind_up()
    node.every(1, wind_up)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _create(name: str, kind: Callable[[], Any]) -> Any:
    from rclpy.exceptions import NameValidationException

    try:
        with dds_profile(name):
            return kind()
    except NameValidationException as error:  # a topic that the user named
        raise InputError(one_line(error).removesuffix(" ^")) from None


class _RosLog(logging.Handler):
    """The core's log lines, as the node's."""

    def __init__(self, name: str) -> None:
        from rclpy.logging import get_logger

        super().__init__()
        self._logger = get_logger(name)

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to the line that logs, so each needs its own.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
