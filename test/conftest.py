import importlib.util
import os
import platform
import socket
from pathlib import Path

import pytest
from harness import Programs, Ros
from hypothesis import settings

import offroad_perception  # noqa: F401  (switches telemetry off before anything else loads)

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_PYTHON_CHECK_FIELDS="1")
for variable in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "OFFROAD_LINK_PEER"):
    os.environ.pop(variable, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The rclpy wheels exist only for x86_64. There, a missing rclpy fails the tests.
if platform.machine() != "x86_64" and not importlib.util.find_spec("rclpy"):

    def pytest_pycollect_makemodule(module_path):
        if module_path.parent.name == "ros":
            pytest.skip("rclpy is not installed: source a ROS 2")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    """The folder of real footage and labels."""
    if not Path(os.environ.get("OFFROAD_DATA", "/nowhere")).is_dir():
        pytest.skip("OFFROAD_DATA does not name the folder of real data")
    return Path(os.environ["OFFROAD_DATA"])


@pytest.fixture
def domain():
    """A ROS domain that no other test on this machine is using."""
    for offset in range(50):
        number = 20 + (os.getpid() + offset) % 50
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0offroad-perception-test-domain-{number}")
            except OSError:
                continue
            yield number
            return


@pytest.fixture
def programs(tmp_path):
    started = Programs(tmp_path, dict(os.environ))
    yield started
    started.close()


@pytest.fixture
def ros(domain, tmp_path):
    session = Ros(domain, tmp_path)
    yield session
    session.close()
