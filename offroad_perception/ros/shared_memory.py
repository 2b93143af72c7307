"""Room in /dev/shm for a node's messages. Without it Fast DDS uses UDP, and frames crawl."""

import contextlib
import fcntl
import logging
import shutil
import time
from pathlib import Path

log = logging.getLogger(__name__)

MB = 1 << 20
FOLDER = Path("/dev/shm")
IMAGE_PUBLISHERS = ("camera", "overlay", "receiver")
RELEASED_WITHIN_S = 7.0  # the other nodes hold on to a killed one's memory for about 5 s


def segment_bytes(node: str) -> int:
    """Room for a 4K frame where there is plenty, and for 1080p in a container's 64 MB."""
    if node not in IMAGE_PUBLISHERS:
        return 3 * MB
    return 32 * MB if shutil.disk_usage(FOLDER).total >= 256 * MB else 10 * MB


def shortage(node: str) -> str:
    """In words; empty while there is room for one more such node, with Fast DDS's own overhead."""
    free = shutil.disk_usage(FOLDER).free
    if free >= segment_bytes(node) + 2 * MB:
        return ""
    return (
        f"{FOLDER} has only {free // MB} MB free, so images may be slow or lost: "
        "give a container --shm-size=512m"
    )


def make_room(node: str) -> None:
    """Call before the node is created."""
    _remove_abandoned()
    if problem := shortage(node):
        log.warning(problem)
        deadline = time.monotonic() + RELEASED_WITHIN_S
        while shortage(node) and time.monotonic() < deadline:
            time.sleep(0.1)


def _remove_abandoned() -> None:
    """A segment's owner locks the file beside it for as long as it lives.

    `fastdds shm clean` goes by the same rule, but also removes ports, which is unsafe while other
    nodes are starting.
    """
    for segment in FOLDER.glob("fastrtps_" + "[0-9a-f]" * 16):
        lock = segment.with_name(f"{segment.name}_el")
        with contextlib.suppress(OSError), lock.open() as file:  # in use, or another user's
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            segment.unlink()
            lock.unlink()
