"""Exploration on the simulated arm, and the measure of its modes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.exploring import ExploringPolicy
from dep_controller.experiments.explore import Mode, counts, explore
from dep_controller.experiments.loop import Loop
from dep_controller.rule.rhythm import Rhythm
from dep_controller.rule.settings import Settings


def ellipse(long=0.1, short=0.0, tilt=0.0, periods=4.0, phase=0.0):
    angle = np.linspace(0, 2 * np.pi * periods, 400) + phase
    place = (long * np.cos(angle) + 1j * short * np.sin(angle)) * np.exp(1j * np.radians(tilt))
    return np.column_stack((place.real, place.imag, np.full(400, -0.3)))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (ellipse(short=0.05), ellipse(short=0.05, periods=3.3, phase=1) + 1, 0),
        (ellipse(), ellipse(tilt=30), 2 * np.sin(np.radians(15))),
        (ellipse(short=0.1), ellipse(short=-0.1), np.sqrt(2)),
        (ellipse(), ellipse(0.2), 1 / np.sqrt(2.5)),
    ],
)
def test_rhythms_differ_by_shape_size_and_sense_alone(one, other, expected):
    assert Rhythm.of(one).distance(Rhythm.of(other)) == pytest.approx(expected, abs=0.01)


def test_a_mode_counts_only_if_it_comes_back_and_is_unlike_the_others():
    def mode(found, recalled=None):
        return Mode(None, 0, found, found if recalled is None else recalled)

    noise = np.random.default_rng(0).normal(0, 0.1, (400, 3))
    others = [mode(ellipse(tilt=90))]
    assert counts(mode(ellipse(), ellipse(tilt=5)), others)
    assert not counts(mode(ellipse(), ellipse(tilt=15)), others)
    assert not counts(mode(ellipse(tilt=70)), others)
    for no_rhythm in (ellipse(0.02), 0 * noise, noise, ellipse(1, periods=0.4)):
        assert not counts(mode(no_rhythm), [])


def test_repellers_find_modes_that_plain_dep_does_not():
    repelled, plain = (explore(minutes=5, method=method) for method in ("repellers", "plain"))
    assert len(repelled.modes) > max(3, len(plain.modes))
    assert not repelled.fault
    assert repelled.longest_slack <= 0.05
    assert repelled.max_tension < ArmFile().limits.overload


@pytest.fixture
def loop():
    loop = Loop.in_mujoco()
    loop.policy = ExploringPolicy(ArmFile(), Settings(), seed=0)
    loop.policy.exploring = True
    loop.run(5)
    loop.policy.explorer.repellers.add(0, np.ones((9, 18)) / np.sqrt(162))
    return loop


def test_switched_off_it_is_the_plain_policy():
    plain, off = Loop.in_mujoco(), Loop.in_mujoco()
    off.policy = ExploringPolicy(ArmFile(), Settings())
    off.policy.exploring = True
    off.policy.exploring = False
    assert off.policy.controller.dep.force is None
    assert_array_equal(off.run(3).targets, plain.run(3).targets)


@pytest.mark.parametrize("reason", ["held", "frozen"])
def test_nothing_is_explored_while_c_may_not_learn(loop, reason):
    policy = loop.policy
    if reason == "held":
        policy.arm_enabled = False
    else:
        policy.controller.configure(learning=False)
    before = policy.controller.dep.C.copy()
    for step in range(8 * policy.explorer.window):  # Somebody swings the arm.
        policy.step(0.01 * np.sin(step / 16 + np.arange(9)), np.full(9, 30.0))
    assert_array_equal(policy.controller.dep.C, before)
    assert not policy.found
    assert not policy.searching


def test_a_stop_ends_the_exploration(loop):
    loop.run(0.1)
    loop.guard.stop()
    loop.run(0.1)
    loop.guard.enable()
    loop.run(0.1)
    assert not loop.policy.exploring


def test_other_settings_and_a_reset_drop_the_repellers(loop):
    policy = loop.policy
    policy.reset()
    assert not policy.explorer.repellers.heights.any()
    policy.controller.configure(delay=0)  # C changes its shape.
    loop.run(5)  # Learning resumes once the arm has come to rest.
    assert policy.searching
    assert policy.explorer.repellers.centres.shape[-1] == 81
