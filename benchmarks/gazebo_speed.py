"""Gazebo's speed on the table scene, headless: bare, with tendons, and in lock-step through ROS.

Needs Gazebo: DEP_GAZEBO=.gazebo python benchmarks/gazebo_speed.py
The CPU time is that of all processes together, so it also holds on a busy machine.
"""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import dep_controller
from dep_controller.arm.arm_file import ArmFile
from dep_controller.experiments.crosscheck import PERIOD, open_arm
from dep_controller.experiments.loop import Loop
from dep_controller.msg import ArmStatus
from dep_controller.nodes.client import Client
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.supervisor import Supervisor
from dep_controller.nodes.wire import LISTENING
from dep_controller.rule.settings import Settings
from dep_controller.sim.gazebo.installation import gazebo_python
from dep_controller.sim.gazebo.physics import step_for
from dep_controller.sim.gazebo.sdf import sdf
from dep_controller.srv import GuideHand, StepSimulation

SECONDS = 30.0  # simulated
LESSON = 4.0  # s that set the arm going before the timing starts

# The same world with no Python in its loop. Without tendons, the hand lies on the table.
BARE = """
import sys
sys.path.append(sys.argv[1])
from dep_controller.sim.gazebo.bindings import sim
config = sim.ServerConfig()
config.set_sdf_file(sys.argv[2])
server = sim.Server(config)
for steps in sys.stdin:
    server.run(True, int(steps), False)
    print("done", flush=True)
"""


@contextmanager
def bare_physics(folder):
    arm, world = open_arm("mujoco", "table", 0).physics.arm, folder / "world.sdf"
    step, package = step_for(arm, PERIOD), Path(dep_controller.__file__).parents[1]
    world.write_text(sdf(arm.model, step))
    python, environment = gazebo_python(f"dep_benchmark_{os.getpid()}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, "-c", BARE, package, world], env=environment, **pipes) as server:

        def run(seconds):
            print(round(seconds / step), file=server.stdin, flush=True)
            assert server.stdout.readline() == "done\n"

        run(LESSON)
        yield run


@contextmanager
def without_ros(_):
    with open_arm("gazebo", "table", 0) as body:
        loop = Loop(body, ArmFile(), Settings())
        loop.teach("anticlockwise", LESSON)
        yield loop.run


@contextmanager
def three_nodes(folder):
    arguments = {"arm": "gazebo", "lockstep": True, "paused": True, "snapshots": str(folder)}
    graph = Graph.from_launch(arguments | {"namespace": f"benchmark_{os.getpid()}"})
    with (
        (folder / "log").open("w") as log,
        Supervisor(graph.processes(), log) as supervisor,
        Client(graph.namespace, timeout=60) as client,
    ):
        # Only the status is listened to: a client that records would be timed as well.
        statuses = []
        client.node.create_subscription(ArmStatus, "arm/status", statuses.append, LISTENING)

        def run(seconds):
            until = client.call(StepSimulation, "sim/step", seconds=seconds).until
            client.wait(
                lambda: supervisor.finished() or (statuses and statuses[-1].header.stamp == until),
                "the simulator did not finish its step",
                10 * SECONDS,
            )

        client.call(GuideHand, "sim/guide", pattern="anticlockwise", seconds=LESSON)
        run(LESSON)
        assert statuses[-1].state == ArmStatus.ENABLED
        yield run


def cpu_time():
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (me, *me.children(recursive=True)))


def main():
    print(f"{'':30} times real time   us a cycle   CPU us a cycle   CPU over bare")
    floor = None
    for name, setup in (
        ("Gazebo's bare physics", bare_physics),
        ("Tendons, guard and DEP", without_ros),
        ("Three nodes in lock-step", three_nodes),
    ):
        with tempfile.TemporaryDirectory() as folder, setup(Path(folder)) as run:
            cpu, wall = cpu_time(), time.perf_counter()
            run(SECONDS)
            wall, cpu = time.perf_counter() - wall, cpu_time() - cpu
        floor, scale = floor or cpu, 1e6 * PERIOD / SECONDS
        print(
            f"{name:30} {SECONDS / wall:15.1f} {wall * scale:12.0f} {cpu * scale:16.0f}"
            f" {cpu / floor:15.1f}"
        )


if __name__ == "__main__":
    main()
