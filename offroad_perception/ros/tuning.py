"""Process settings without which large images crawl between nodes, or never arrive."""

import contextlib
import ctypes
import ipaddress
import os
import tempfile
from collections.abc import Iterator

from offroad_perception.errors import InputError
from offroad_perception.files import shipped
from offroad_perception.ros.ports import port_offset
from offroad_perception.ros.shared_memory import MB, segment_bytes

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
OTHER_CHOICES = ("FASTDDS_BUILTIN_TRANSPORTS", "ROS_DISCOVERY_SERVER")
PEER_VARIABLE = "OFFROAD_LINK_PEER"
# The last two of the 32 participant ids that LOCALHOST discovery tries: its own, and its peer's.
LINK_ENDS = {"transport": (30, 31), "receiver": (31, 30)}
# A new process often misses the answer to its greeting, and then waits for the others' next
# announcement, which by default is up to 3 s away.
ANNOUNCE_OFTEN = (
    "<builtin><discovery_config><leaseAnnouncement><sec>0</sec><nanosec>400000000</nanosec>"
    "</leaseAnnouncement></discovery_config></builtin>"
)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call before NumPy or OpenCV is imported."""
    # The nodes already fill the cores; thread pools within each would only fight over them.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # Left alone, glibc maps and unmaps each frame's memory, and the page faults double a hop.
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        mallopt(_M_MMAP_THRESHOLD, 32 * MB)
        mallopt(_M_TRIM_THRESHOLD, 256 * MB)


@contextlib.contextmanager
def dds_profile(node: str) -> Iterator[None]:
    """While a node is created: our Fast DDS profile, unless the user has a set-up of their own."""
    theirs = any(os.environ.get(variable) for variable in PROFILE_VARIABLES + OTHER_CHOICES)
    if theirs or os.path.exists("DEFAULT_FASTRTPS_PROFILES.xml"):  # noqa: PTH110
        if os.environ.get(PEER_VARIABLE) and node in LINK_ENDS:
            raise InputError(f"{PEER_VARIABLE} cannot be used with a Fast DDS set-up of your own")
        yield
        return
    # Under these ranges ROS adds a UDP transport itself, and a second would send everything twice.
    has_udp = _discovers_only_locally()
    text = (
        shipped("config", "fastdds.xml")
        .read_text()
        .format(
            segment_bytes=segment_bytes(node),
            udp="" if has_udp else "<transport_id>udp</transport_id>",
            discovery=_discovery(node),
            port_offset=port_offset(),
        )
    )
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as profile:
        profile.write(text)
        profile.flush()
        os.environ[PROFILE_VARIABLES[0]] = profile.name
        try:
            yield
        finally:
            del os.environ[PROFILE_VARIABLES[0]]


def reaches_other_hosts() -> bool:
    peers = PEER_VARIABLE, "ROS_STATIC_PEERS", *PROFILE_VARIABLES, *OTHER_CHOICES
    return not _discovers_only_locally() or any(os.environ.get(variable) for variable in peers)


def _discovers_only_locally() -> bool:
    return (
        os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in ("LOCALHOST", "OFF")
        or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    )


def _discovery(node: str) -> str:
    if os.environ.get(PEER_VARIABLE) and node in LINK_ENDS:
        return _link_discovery(node)
    costs_nothing = _discovers_only_locally() and not os.environ.get("ROS_STATIC_PEERS")
    return ANNOUNCE_OFTEN if costs_nothing else ""


def _link_discovery(node: str) -> str:
    try:
        peer = ipaddress.IPv4Address(os.environ[PEER_VARIABLE])
    except ValueError as error:
        raise InputError(f"{PEER_VARIABLE} must be the other end's IPv4 address: {error}") from None
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        raise InputError(f"{PEER_VARIABLE} needs ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST")
    own_id, peer_id = LINK_ENDS[node]
    port = 7410 + 250 * int(os.environ.get("ROS_DOMAIN_ID") or 0) + 2 * peer_id  # RTPS 9.6.1.1
    template = shipped("config", "fastdds_link.xml").read_text()
    return template.format(own_id=own_id, peer=peer, peer_port=port)
