import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from hosts import NoHostsError, two_hosts
from support.graph import PATIENCE

from dep_controller.errors import DepError
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.place import OLD_PROFILE, PROFILE, discovery

SUBNET = ("--network", "subnet")


@pytest.fixture
def hosts(tmp_path):
    with ExitStack() as stack:
        try:
            pair = stack.enter_context(two_hosts(tmp_path))
        except (NoHostsError, FileNotFoundError) as error:
            pytest.skip(f"no network namespaces here: {error}")
        yield pair


def logged(host, words):
    deadline = time.monotonic() + PATIENCE
    while words not in (log := host.log.read_text()):
        assert time.monotonic() < deadline, log
        time.sleep(0.05)


def visit(host, peer, seconds):
    """With the widest discovery that ROS offers, and none of our settings."""
    environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": peer.address}
    python = ["env", "-u", PROFILE, "-u", OLD_PROFILE, sys.executable]
    script = Path(__file__).with_name("visitor.py")
    return host.run(*python, script, str(seconds), **environment).stdout.splitlines()


@pytest.mark.ros
def test_by_default_another_host_can_neither_see_nor_command_the_arm(hosts):
    first, second = hosts
    first.start("--paused")
    logged(first, "enabled: following")
    # Nodes without our profile announce themselves only every 3 s.
    assert visit(second, first, 8) == ["unseen", "not obeyed"]
    assert "stopped on request" not in first.log.read_text()
    assert visit(first, second, PATIENCE) == ["seen", "obeyed"]


@pytest.mark.ros
def test_on_the_subnet_another_host_runs_the_controller_and_a_cut_cable_holds_the_arm(hosts):
    first, second = hosts
    first.start("--part", "bridge", "--paused", *SUBNET)
    second.start("--part", "controller", *SUBNET)
    logged(first, "enabled: following")
    resumed = second.run(sys.executable, "-c", RESUME_AND_CUT)
    assert resumed.returncode == 0, resumed.stderr
    logged(first, "fault, holding until arm/enable: no motor_targets for 100 ms")
    assert first.dep("arm", "status", *SUBNET).startswith("faulted: no motor_targets")


RESUME_AND_CUT = f"""
import subprocess
from std_srvs.srv import SetBool
from dep_controller.msg import ArmStatus
from dep_controller.nodes.client import Client

with Client(network="subnet", timeout={PATIENCE}) as client:
    status = lambda: client.receive(ArmStatus, "arm/status")
    client.wait(lambda: status().paused, "the controller did not answer")
    client.call(SetBool, "sim/pause", data=False)
    client.wait(lambda: (now := status()).cycles - now.missed_cycles > 50, "it stopped answering")
    # A loaded machine may have held the arm already; the cut must hold it anew.
    client.trigger("arm/enable")
    subprocess.run(["ip", "link", "set", "dev", "cable", "down"], check=True)
"""


@pytest.mark.parametrize(
    ("part", "names"),
    [
        ("bridge", ["arm_bridge", "emulator"]),
        ("controller", ["dep_controller", "snapshot_service"]),
    ],
)
def test_each_part_has_its_own_nodes(namespace, part, names):
    graph = Graph.from_launch({"arm": "emulator", "part": part, "namespace": namespace})
    assert [process.name for process in graph.processes()] == names


def test_an_external_robot_has_no_bridge_to_start():
    with pytest.raises(DepError, match="has no bridge"):
        Graph.from_launch({"arm": "external", "part": "bridge"})


@pytest.mark.parametrize(
    ("distribution", "names"), [("jazzy", [PROFILE, OLD_PROFILE]), ("kilted", [PROFILE])]
)
def test_each_distribution_is_told_of_the_profile_by_the_name_it_reads(
    monkeypatch, distribution, names
):
    monkeypatch.setenv("ROS_DISTRO", distribution)
    assert [name for name, value in discovery("localhost").items() if ".xml" in value] == names
