"""How `dep run` and single nodes start and end."""

import os
import pty
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.command import DEP, dep
from support.graph import PATIENCE

from dep_controller.msg import ArmStatus
from dep_controller.nodes.client import Client


def ended(processes):
    """Zombies count: an orphan stays one where nothing reaps it."""
    for process in processes:
        try:
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
        except psutil.NoSuchProcess:
            continue
    return True


class Run:
    """`dep run` in the foreground of a terminal."""

    def __init__(self, client, log, *options):
        self.client, self.log, self.statuses = client, log, []
        self.keyboard, terminal = pty.openpty()
        command = [*DEP, "run", "--namespace", client.node.get_namespace(), *options]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                ["setsid", "--ctty", *command], stdin=terminal, stdout=output, stderr=output
            )
        os.close(terminal)
        client.node.create_subscription(ArmStatus, "arm/status", self.statuses.append, 100)

    def wait_until_moving(self):
        self.client.wait(lambda: self.statuses and self.statuses[-1].cycles > 20, "no motion")
        self.client.wait(lambda: "snapshots are kept" in self.log.read_text(), "no service")
        self.children = {p.cmdline()[4]: p for p in psutil.Process(self.process.pid).children()}

    def exit_status(self):
        self.client.wait(lambda: self.process.poll() is not None, "no end")
        self.client.wait(lambda: ended(self.children.values()), "a process was left behind")
        assert "Traceback" not in self.log.read_text()
        return self.process.returncode


@pytest.fixture
def run(namespace, tmp_path):
    with Client(namespace, timeout=PATIENCE) as client:
        running = Run(client, tmp_path / "run.log", "--lockstep")
        try:
            running.wait_until_moving()
            yield running
        finally:
            running.process.terminate()
            running.process.wait(PATIENCE)
            os.close(running.keyboard)
            print(running.log.read_text())


def test_the_space_bar_stops_the_arm_and_ctrl_c_ends_the_run(run, namespace):
    os.write(run.keyboard, b" ")
    run.client.wait(lambda: run.statuses[-1].state == "holding", "no stop")
    assert dep("arm", "status", "--namespace", namespace).stdout.startswith("holding: stopped")
    assert "blends in" in dep("arm", "enable", "--namespace", namespace).stdout
    os.write(run.keyboard, b"\x03\x03")
    assert run.exit_status() == 0


def test_a_second_graph_in_the_namespace_is_refused(run, namespace):
    second = dep("run", "--arm", "external", "--namespace", namespace)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    for module in ("bridge", "controller"):
        assert "already running" in start_node(module, "-r", f"__ns:={namespace}").stderr
    run.process.terminate()
    assert run.exit_status() == 0


@pytest.mark.parametrize("victim", ["controller", "snapshot_service", "bridge"])
def test_when_one_process_dies_the_arm_holds_and_the_rest_end(run, victim):
    run.children[victim].kill()
    assert run.exit_status() == 1
    assert "was killed" in run.log.read_text()
    if victim != "bridge":
        run.client.wait(lambda: run.statuses[-1].state != "enabled", "no hold")


def test_a_bridge_ended_from_outside_is_no_success(run):
    run.children["bridge"].terminate()
    assert run.exit_status() == 1


def test_no_node_runs_the_parts_of_fast_dds_that_can_crash_it(run):
    """The type lookup, and a listener on shared memory, whose lock a killed peer would keep."""
    for child in run.children.values():
        names = "".join(task.read_text() for task in Path(f"/proc/{child.pid}/task").glob("*/comm"))
        assert "dds.udp." in names
        assert not re.search(r"dds\.tls\.replies|dds\.shm\.\d", names)


def test_no_node_outlives_a_killed_run(run):
    run.process.kill()
    assert run.exit_status() == -signal.SIGKILL


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGINT] * 2, [signal.SIGTERM]])
def test_a_signal_ends_each_node_cleanly(start_graph, signals):
    graph = start_graph(lockstep=True)
    statuses = graph.record(ArmStatus, "arm/status")
    graph.wait(lambda: statuses and statuses[-1].cycles > 20 and "snapshots are kept" in graph.log)
    for child in graph.supervisor.children.values():
        for number in signals:
            child.send_signal(number)
            time.sleep(0.01)
    assert [child.wait(PATIENCE) for child in graph.supervisor.children.values()] == [0, 0, 0]
    assert "ERROR" not in graph.log


@pytest.mark.parametrize("lockstep", [False, True])
def test_the_loop_has_priority_in_real_time_only(start_graph, lockstep):
    probe = subprocess.run(["chrt", "--rr", "10", "true"], capture_output=True, check=False)
    graph = start_graph(lockstep=lockstep, paused=True)
    graph.simulation()
    urgent = [
        name
        for name, child in graph.supervisor.children.items()
        if os.sched_getparam(child.pid).sched_priority
    ]
    allowed = probe.returncode == 0
    assert urgent == (["arm_bridge", "dep_controller"] if allowed and not lockstep else [])


def test_a_timed_run_ends_by_itself_and_a_bad_scene_stops_the_start(namespace):
    assert dep("run", "--namespace", namespace, "--lockstep", "--seconds", 2).returncode == 0
    refused = dep("run", "--namespace", namespace, "--scene", "tabel")
    assert (refused.returncode, "did you mean 'table'" in refused.stderr) == (1, True)


def start_node(module, *ros_arguments):
    command = [sys.executable, "-m", "dep_controller.nodes", module, "--ros-args", *ros_arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result


def test_a_node_on_its_own_checks_its_parameters(namespace, tmp_path):
    here, file = ("-r", f"__ns:={namespace}"), tmp_path / "params.yaml"
    assert "did you mean 'kappa'" in start_node("controller", *here, "-p", "kapa:=1").stderr
    file.write_text("dep_controller:\n  ros__parameters:\n    tau: -1\n")
    here += ("--params-file", str(file))
    assert "tau: expected" in start_node("controller", *here).stderr
    assert "matches no node" in start_node("controller", *here, "-r", "__node:=other").stderr
