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
LOCKED_WITHIN_S = 0.5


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
    """The owner of a segment or a port locks a file beside it for as long as it lives.

    `fastdds shm clean` goes by the same rule, but would also take those of nodes that are starting.
    """
    for path in FOLDER.glob("fastrtps_*[0-9a-f]"):
        locks = [lock for kind in ("el", "sl") if (lock := Path(f"{path}_{kind}")).exists()]
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:  # in use, or not ours
            if all(
                time.time() - each.stat().st_mtime > LOCKED_WITHIN_S for each in locks or [path]
            ):
                for lock in locks:
                    fcntl.flock(held.enter_context(lock.open()), fcntl.LOCK_EX | fcntl.LOCK_NB)
                for each in (path, *locks, path.with_name(f"sem.{path.name}_mutex")):
                    each.unlink(missing_ok=True)
