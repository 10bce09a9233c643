import importlib.util
import os
import signal
import uuid
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from dep_controller.nodes.place import discovery

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# Apart from any arm in use. Domains above 100 would have ports that Linux also hands out.
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
os.environ.update(discovery("localhost"), OPENBLAS_NUM_THREADS="1")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

HAS_ROS = all(importlib.util.find_spec(name) for name in ("rclpy", "dep_controller.srv"))
HAS_GAZEBO = os.environ.get("DEP_GAZEBO") or importlib.util.find_spec("gz")
collect_ignore = [] if HAS_ROS else ["nodes"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("ros") and not HAS_ROS:
        pytest.skip("ROS is not installed")
    if item.get_closest_marker("gazebo") and not HAS_GAZEBO:
        pytest.skip("Gazebo is not installed; run `make gazebo`, then `make test`")


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    """No test touches the user's own files."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def namespace():
    return f"/test_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def start_graph(namespace, tmp_path):
    """Starts real processes from launch arguments, and ends them after the test."""
    from support.graph import running_graph

    with ExitStack() as stack:

        def start(**arguments):
            arguments.setdefault("namespace", namespace)
            return stack.enter_context(running_graph(tmp_path, **arguments))

        yield start
