from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import DepError
from dep_controller.arm.arm_file import ArmFile, Limits
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import Shape, longest_slack
from dep_controller.rule.settings import Settings
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.guide import push
from dep_controller.sim.scenes import HOME

STILL = Settings(kappa=0.0)


@pytest.mark.parametrize("scene", ["free", "table"])
def test_the_arm_stands_taut_near_its_central_pose(scene):
    trace = Loop.in_mujoco(scene, settings=STILL).run(2)
    assert np.linalg.norm(trace.hand[-1] - HOME) < 0.05
    assert trace.tensions[-1].min() > 10


@pytest.mark.parametrize("shape", [(), (2,), (10,), (1, 9)])
def test_targets_for_other_muscles_are_refused(shape):
    with pytest.raises(DepError, match=r"shape \(9,\)"):
        Loop.in_mujoco("free").body.write(np.zeros(shape))


def test_a_spring_only_pulls_and_paying_out_relaxes_it():
    physics = Loop.in_mujoco("free").body.physics
    physics.advance(np.full(9, 0.1), 0.02)
    assert_allclose(physics.lengths, 0.002)
    physics.advance(np.full(9, 0.16), 1.0)
    assert_array_equal(physics.tensions, 0)


def test_a_winch_keeps_to_its_speed_and_latency():
    body = Loop.in_mujoco("free", anatomy=Anatomy(latency=0.03, winch_speed=0.1)).body
    lengths = []
    for target in (0, 0.02, 0.02, 0.02, 0.02, 0.02):
        body.write(np.full(9, target))
        body.advance(0.01)
        lengths.append(body.read().lengths[0])
    assert_allclose(lengths, [0, 0, 0, 0, 0.001, 0.002], atol=1e-6)


@pytest.mark.parametrize(("scene", "sinks"), [("table", False), ("free", True)])
def test_the_table_stops_the_hand(scene, sinks):
    loop = Loop.in_mujoco(scene, settings=STILL)
    loop.body.physics.guide = push(np.array([0, 0, -30.0]), until=2)
    assert (loop.run(2).hand[-1, 2] < HOME[2] - 0.02) == sinks


def test_a_seed_fixes_the_run():
    first, again, other = (Loop.in_mujoco(seed=seed).run(2).hand for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert abs(first - other).max() > 1e-3


def test_diverged_physics_is_reported_and_leaves_no_log_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loop = Loop.in_mujoco("free")
    loop.body.physics.guide = push(np.full(3, 1e12), until=1)
    with pytest.raises(DepError, match="diverged"):
        loop.run(1)
    assert loop.guard.state == "faulted"
    assert not list(tmp_path.iterdir())


def test_it_is_the_floor_that_keeps_the_tendons_taut():
    def slack(limits):
        loop = Loop.in_mujoco(arm=ArmFile(limits=limits))
        return longest_slack(
            np.vstack([loop.teach("clockwise").tensions, loop.run(4).tensions]), 100
        )

    assert slack(Limits()) <= 0.05 < slack(Limits(min_tension=-1000.0))


@pytest.mark.parametrize("pattern", ["clockwise", "fore-aft"])
def test_a_stop_in_mid_motion_keeps_the_tendons_taut_and_the_mode_alive(pattern):
    loop = Loop.in_mujoco(seed=3)
    loop.teach(pattern)
    loop.run(5)
    learned = loop.policy.capture()
    loop.guard.stop()
    held = loop.run(6)
    assert longest_slack(held.tensions, 100) <= 0.05
    assert Shape.of(held.hand[-300:]).size < 0.002
    assert_array_equal(loop.policy.capture().C, learned.C)
    loop.guard.enable()
    assert Shape.of(loop.run(15).hand[-300:]).pattern == pattern
    assert not np.array_equal(loop.policy.capture().C, learned.C)


@pytest.mark.parametrize("force", [(0, 20, 0), (0, -20, 0), (-60, 0, 0)])
def test_the_winches_can_follow_a_push_to_the_end_of_the_joints_range(force):
    loop = Loop.in_mujoco()
    loop.run(1)
    loop.body.physics.guide = push(np.array(force, float), until=4)
    assert longest_slack(loop.run(5).tensions, 100) <= 0.05
    assert loop.guard.state == "enabled"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("reset", "seconds"), [(True, 8), (False, 20)])
def test_a_second_lesson_replaces_the_first(seed, reset, seconds):
    loop = Loop.in_mujoco(seed=seed)
    loop.teach("anticlockwise", 10)
    if reset:
        loop.policy.reset()
        loop.run(1)
    loop.teach("fore-aft", seconds)
    assert Shape.of(loop.run(6).hand[-300:]).pattern == "fore-aft"


def test_a_mode_lives_in_its_matrix():
    teacher = Loop.in_mujoco(seed=4)
    teacher.teach("anticlockwise")
    teacher.run(5)
    mode = teacher.policy.capture()
    shuffled = replace(mode, weights=np.random.default_rng(0).permuted(mode.weights, axis=1))
    patterns = []
    for snapshot in (mode, shuffled):
        pupil = Loop.in_mujoco(seed=5)
        pupil.policy.recall(snapshot)
        patterns.append(Shape.of(pupil.run(12).hand[-300:]).pattern)
    assert patterns == ["anticlockwise", "rest"]
