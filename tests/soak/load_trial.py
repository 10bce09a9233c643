"""Loads every core while the emulated arm moves. It must keep running, or hold and say why.

    python tests/soak/load_trial.py [SECONDS]

With and without the loop's real-time priority. The busy loops are ordinary processes. The first
rows suspend one node for a moment, as a far worse load would.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from soak_arms import OnGraph

from dep_controller.errors import DepError
from dep_controller.msg import ArmStatus
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.supervisor import Supervisor

# It ends by itself, whatever becomes of this process.
BUSY = "import sys, time\nend = time.time() + float(sys.argv[1])\nwhile time.time() < end: pass"
# The load can stall the bridge, the controller, or the process that stands in for the boards.
TRUE_REASONS = ("no motor_targets", "fell silent", "frames have stopped")


@contextmanager
def moving_arm(folder):
    os.environ["XDG_STATE_HOME"] = folder
    graph = Graph.from_launch(
        {"arm": "emulator", "namespace": f"load_{os.getpid()}", "snapshots": folder}
    )
    with (
        Path(folder, "log").open("a") as log,
        Supervisor(graph.processes(), log) as supervisor,
        closing(OnGraph(graph, supervisor)) as arm,
    ):
        arm.guide("clockwise", 4)
        arm.run(5)
        yield arm


def drop_priority(children):
    for child in children:
        for thread in Path(f"/proc/{child.pid}/task").iterdir():
            os.sched_setscheduler(
                int(thread.name), os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0)
            )


def load(loops, seconds):
    """Each loop has a session of its own, or Linux would give them all one share together."""
    command = [sys.executable, "-I", "-S", "-c", BUSY, str(seconds)]
    with ExitStack() as running:
        for _ in range(loops):
            running.enter_context(subprocess.Popen(command, start_new_session=True))


def suspend(child, seconds):
    child.send_signal(signal.SIGSTOP)
    try:
        time.sleep(seconds)
    finally:
        child.send_signal(signal.SIGCONT)


def judge(arm, name, disturb, *arguments):
    """Whether it ran on, or held for a true reason and could be enabled again."""
    arm.enable()
    arm.run(2)
    before = arm.status
    disturb(*arguments)
    arm.status = after = arm.client.receive(ArmStatus, "arm/status")
    arm.run(1)
    reason = arm.fault
    missed = (after.missed_cycles - before.missed_cycles) / (after.cycles - before.cycles)
    passed = not reason or any(words in reason for words in TRUE_REASONS)
    try:
        arm.enable()
    except DepError as error:
        passed, reason = False, f"{reason}; then {error}"
    slack = arm.sample(final=True).slack
    outcome = f"held: {reason.partition(';')[0] if passed else reason}" if reason else "ran on"
    print(f"{name:42} {missed:7.1%} {slack:8.2f}  {'FAILED ' * (not passed)}{outcome}", flush=True)
    return passed


def main(seconds="10"):
    print(f"{'':42}  missed  slack s")
    passed, cores = [], len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, moving_arm(folder) as arm:
        nodes = arm.supervisor.children
        for node, pause in product(("dep_controller", "arm_bridge"), (0.05, 0.3, 2.0)):
            name = f"{node} suspended for {pause:g} s"
            passed.append(judge(arm, name, suspend, nodes[node], pause))
        for _ in ("as started", "without priority"):
            level = os.sched_getparam(nodes["arm_bridge"].pid).sched_priority
            for each in (1, 4, 16):
                name = f"priority {level}, busy loops a core: {each}"
                passed.append(judge(arm, name, load, each * cores, float(seconds)))
            drop_priority(nodes.values())
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
