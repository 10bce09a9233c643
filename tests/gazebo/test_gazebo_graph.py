"""The three real nodes on Gazebo."""

import os
import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from dep_controller import DepError, Snapshot
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import Shape
from dep_controller.sim.gazebo.installation import gazebo_python
from dep_controller.snapshots.store import Store

pytestmark = [pytest.mark.gazebo, pytest.mark.ros, pytest.mark.slow]


def pattern_of(path):
    return Shape.of(path[-300:]).pattern


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def control_world(running, request):
    """What Gazebo's window sends, through Gazebo's own command."""
    _, environment = gazebo_python(f"dep_{os.environ['ROS_DOMAIN_ID']}{running.graph.namespace}")
    command = "gz service -s /world/dep/control --timeout 30000"
    command += " --reqtype gz.msgs.WorldControl --reptype gz.msgs.Boolean --req"
    answer = subprocess.check_output([*command.split(), request], env=environment, text=True)
    assert "data: true" in answer


def server_of(running):
    (server,) = psutil.Process(running.supervisor.children["arm_bridge"].pid).children()
    return server


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_modes_are_taught_saved_and_recalled_and_cross_to_and_from_mujoco(start_graph):
    from dep_controller.nodes.demo import Demo

    running = start_graph(arm="gazebo", lockstep=True, paused=True, seed=1)
    demo, store = Demo(running.simulation()), Store(running.graph.snapshots)
    own, foreign = "anticlockwise", "clockwise"
    assert pattern_of(demo.teach(own)[1]) == own

    mujoco = Loop.in_mujoco(seed=1)
    mujoco.teach(foreign)
    mujoco.run(5)
    store.save("foreign", mujoco.policy.capture())
    mode = store.load(own)
    shuffled = np.random.default_rng(0).permuted(mode.weights, axis=1)
    store.save("shuffled", replace(mode, weights=shuffled))

    assert pattern_of(demo.recall("foreign")) == foreign
    assert pattern_of(demo.recall(own)) == own
    assert pattern_of(demo.recall("shuffled")) != own
    mujoco.policy.recall(mode)
    assert pattern_of(mujoco.run(12).hand) == own

    server = server_of(running)
    running.supervisor.close()
    assert not server.is_running()


def test_gazebos_own_controls_pause_step_and_reset_every_node(start_graph):
    from rosgraph_msgs.msg import Clock

    from dep_controller.srv import SaveSnapshot

    running = start_graph(arm="gazebo", lockstep=True, paused=True)
    client, simulation = running.client, running.simulation()
    ticks = running.record(Clock, "clock")

    def now():
        return seconds(simulation.status.header.stamp)

    def matrix():
        path = client.call(SaveSnapshot, "snapshots/save", name="now", overwrite=True).path
        return Snapshot.load(path).C

    simulation.guide("clockwise", 60.0)
    simulation.run(0.5)
    # Gazebo takes two steps in a cycle, and a cycle that has begun is finished.
    for steps, until in ((20, 0.6), (1, 0.61)):
        control_world(running, f"pause: true, multi_step: {steps}")
        running.wait(lambda until=until: simulation.status.paused and now() > until - 0.005)
        assert now() == pytest.approx(until)
    running.wait(lambda: ticks and seconds(ticks[-1].clock) == now())
    times = np.unique([seconds(tick.clock) for tick in ticks])
    assert np.diff(times) == pytest.approx(0.01)

    control_world(running, "pause: false")
    running.wait(lambda: now() > 1 and not simulation.status.paused)
    control_world(running, "pause: true")
    running.wait(lambda: simulation.status.paused)
    assert simulation.status.state == "enabled"
    learned = matrix()
    assert learned.any()

    control_world(running, "pause: true, reset: {all: true}")
    running.wait(lambda: simulation.status.paused and now() == 0)
    assert simulation.status.reason == "the world was reset"
    kept = matrix()  # The reading at time 0 may have overtaken the news of the hold.
    assert np.linalg.norm(kept - learned) < 0.05 * np.linalg.norm(learned)
    assert np.ptp(simulation.run(0.3), axis=0).max() < 0.03
    assert_array_equal(matrix(), kept)

    # And while running, which goes on.
    client.trigger("arm/enable")
    control_world(running, "pause: false")
    running.wait(lambda: now() > 0.5)
    control_world(running, "reset: {all: true}")
    running.wait(lambda: simulation.status.state == "holding")
    running.wait(lambda: now() > 0.2 and not simulation.status.paused)


def test_two_namespaces_keep_their_own_time_and_no_server_outlives_its_bridge(
    start_graph, namespace
):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_srvs.srv import SetBool

    one = start_graph(arm="gazebo", paused=True)
    two = start_graph(arm="gazebo", paused=True, namespace=f"{namespace}_two")
    first, second = one.simulation(), two.simulation()
    second.run(0.25)
    control_world(one, "pause: false")
    one.wait(lambda: seconds(first.status.header.stamp) > 0.5)
    one.client.call(SetBool, "sim/pause", data=True)
    one.wait(lambda: first.status.paused)
    first.run(0.01)
    second.run(0.01)
    assert seconds(second.status.header.stamp) == pytest.approx(0.26)

    # The nodes' own clocks, which stamp the diagnostics, each follow their namespace.
    assert one.client.setting("use_sim_time")
    reports = one.record(DiagnosticArray, "/diagnostics")
    expected = {seconds(each.status.header.stamp) for each in (first, second)}
    one.wait(lambda: expected <= {seconds(report.header.stamp) for report in reports})

    server = server_of(one)
    server.suspend()  # Even one that hangs.
    one.supervisor.children["arm_bridge"].kill()
    one.wait(lambda: has_ended(server))
    server_of(two).kill()
    with pytest.raises(DepError, match="arm_bridge ended with status 1"):
        two.wait(two.supervisor.finished)
    assert "Gazebo's server has ended" in two.log
