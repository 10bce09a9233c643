"""Teach, save and recall through the three real processes."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sensor_msgs.msg import JointState
from support.command import dep

from dep_controller import Snapshot
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import Shape, longest_slack
from dep_controller.nodes.demo import PATTERNS, Demo
from dep_controller.snapshots.store import Store
from dep_controller.srv import SaveSnapshot

pytestmark = pytest.mark.slow


def pattern_of(path):
    return Shape.of(path[-300:]).pattern


def test_modes_are_taught_kept_through_a_stop_and_recalled(start_graph):
    graph = start_graph(lockstep=True, paused=True, seed=1)
    client, simulation, store = graph.client, graph.simulation(), Store(graph.graph.snapshots)
    springs, demo = graph.record(JointState, "spring_sensors"), Demo(simulation)

    def matrix_now():
        path = client.call(SaveSnapshot, "snapshots/save", name="now", overwrite=True).path
        return Snapshot.load(path).C

    for pattern in PATTERNS:
        assert pattern_of(demo.teach(pattern)[1]) == pattern

    client.trigger("arm/stop")
    simulation.run(0.1)
    stopped = matrix_now()
    assert pattern_of(simulation.run(5)) == "rest"
    assert_array_equal(matrix_now(), stopped)
    client.trigger("arm/enable")
    assert pattern_of(simulation.run(14)) == PATTERNS[-1]

    for pattern in PATTERNS:
        mode = store.load(pattern)
        shuffled = np.random.default_rng(0).permuted(mode.weights, axis=1)
        store.save("shuffled", replace(mode, weights=shuffled), overwrite=True)
        assert pattern_of(demo.recall(pattern)) == pattern
        assert pattern_of(demo.recall("shuffled")) != pattern

    by_stamp = {(m.header.stamp.sec, m.header.stamp.nanosec): m.effort for m in springs}
    tensions = np.array(list(by_stamp.values()))
    assert len(tensions) > 0.99 * simulation.status.cycles
    assert longest_slack(tensions, 100) <= 0.05
    assert tensions.max() < 276


def test_lock_step_gives_the_same_run_as_one_process(start_graph):
    simulation = start_graph(lockstep=True, paused=True, seed=7).simulation()
    simulation.guide("clockwise", 8.0)
    path = np.vstack([simulation.run(1), simulation.run(2)])
    assert_array_equal(path, Loop.in_mujoco(seed=7).teach("clockwise").hand[1:301])


def test_real_time_gives_the_same_run_for_as_long_as_no_cycle_is_missed(start_graph):
    simulation = start_graph(paused=True, seed=7).simulation()
    simulation.guide("clockwise", 8.0)
    expected = Loop.in_mujoco(seed=7).teach("clockwise").hand[1:]
    # A single step waits for its answer however busy the machine is.
    assert_array_equal(np.vstack([simulation.run(0.01) for _ in range(60)]), expected[:60])


def test_the_demo_ends_with_a_picture_and_spares_earlier_results(tmp_path):
    (tmp_path / "dep-demo").mkdir()
    (tmp_path / "dep-demo" / "demo.png").write_text("earlier")
    assert "not empty" in dep("demo", "--out", "dep-demo", cwd=tmp_path).stderr
    result = dep("demo", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert all(f"Taught {p}, recalled {p}" in result.stdout for p in PATTERNS)
    assert (tmp_path / "dep-demo-2" / "demo.png").read_bytes().startswith(b"\x89PNG")
    assert Store(tmp_path / "dep-demo-2" / "snapshots").names() == sorted(PATTERNS)
    assert (tmp_path / "dep-demo" / "demo.png").read_text() == "earlier"
