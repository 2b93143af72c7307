"""Keeping an encoder from taking over the processor."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def priority_kept() -> Iterator[None]:
    """Run as root, SVT-AV1 makes its caller and its own threads real-time, at the top priority.

    Any thread or process started later inherits that, and one that spins then locks the machine.
    """
    policy, priority, others = os.sched_getscheduler(0), os.sched_getparam(0), _threads()
    try:
        yield
    finally:
        for thread in _threads() - others | {threading.get_native_id()}:
            with contextlib.suppress(ProcessLookupError):
                if os.sched_getscheduler(thread) != policy:
                    os.sched_setscheduler(thread, policy, priority)


def _threads() -> set[int]:
    return {int(each.name) for each in Path("/proc/self/task").iterdir()}
