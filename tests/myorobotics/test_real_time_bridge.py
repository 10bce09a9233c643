"""The driver inside the real bridge. A loaded machine may fault it at any time, so these
tests enable again where they must, and assert nothing about speed."""

import signal

import pytest

from dep_controller.errors import DepError
from dep_controller.myorobotics.emulator.remote import ask, default_folder

pytestmark = [pytest.mark.ros, pytest.mark.slow]


def enable(running):
    def accepted():
        try:
            return running.client.trigger("arm/enable")
        except DepError:
            return False

    running.wait(accepted)


def test_the_emulator_holds_until_enabled_and_a_fault_reaches_the_diagnostics(start_graph):
    from diagnostic_msgs.msg import DiagnosticArray

    from dep_controller.msg import ArmStatus

    running = start_graph(arm="emulator")
    folder = default_folder(running.graph.namespace)
    statuses = running.record(ArmStatus, "arm/status")
    reports = running.record(DiagnosticArray, "/diagnostics")
    running.wait(lambda: statuses and statuses[-1].cycles > 50)
    assert "enabled" not in {status.state for status in statuses}
    assert max(map(abs, ask(folder, ["status"])["lengths"])) < 3e-4

    def sent():
        return ask(folder, ["status"])["counts"]["received"]

    assert sent() < 100  # Requests for the config and the homing's marks, but no targets.
    enable(running)
    running.wait(lambda: sent() > 100 or enable(running))

    def entries():
        prefix = f"{running.graph.namespace[1:]}/arm_bridge: "
        return {s.name.removeprefix(prefix): s for r in reports for s in r.status}

    ask(folder, ["encoder-jump", "shoulder_3"])
    running.wait(lambda: "shoulder_3" in entries() and "jumped" in entries()["shoulder_3"].message)
    assert "frames_per_second" in {pair.key for pair in entries()["bus"].values}
    with pytest.raises(DepError, match="shoulder_3: the encoder jumped"):
        running.client.trigger("arm/enable")

    ask(folder, ["unplug"])
    running.wait(lambda: "unplugged" in entries()["bus"].message)
    bridge = running.supervisor.children["arm_bridge"]
    bridge.send_signal(signal.SIGINT)
    assert bridge.wait(30) == 0
