"""What the guard does about a hand that is quicker than the winches."""

import numpy as np
import pytest
from guard_bench import LIMITS, STIFFNESS, Bench
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller.arm.arm_file import ArmFile

STRIDE = LIMITS.speed / 100
FAST = [1.5 * STRIDE] * 20
CREEP = 1e-6  # m a step: it has a direction, but changes no tension to speak of.
RESERVE = 0.3 * (LIMITS.max_tension - LIMITS.min_tension)


def right_tension_after(bench, steps, right=CREEP):
    """The left tendon's path shortens by these steps, and the right one's grows by `right`."""
    bench.run(0.1, wanted=[0, 0])
    for step in steps:
        bench.paths += -step, right
        bench.run(0.01, wanted=[0, 0])
    return pytest.approx(bench.tensions[1], abs=1)


def test_the_others_brace_only_while_a_tendon_outruns_its_winch():
    assert right_tension_after(Bench(), [0.9 * STRIDE] * 20) == 100
    bench = Bench()
    assert right_tension_after(bench, FAST) == LIMITS.max_tension
    bench.run(0.5, wanted=[0, 0])
    assert right_tension_after(bench, []) == 100


def test_bracing_only_brakes():
    assert right_tension_after(Bench(), FAST, right=-CREEP) == LIMITS.min_tension
    assert right_tension_after(Bench(), FAST, right=0) == 100


def test_a_winch_at_the_end_of_its_travel_is_outrun_by_a_slow_hand():
    slow = [0.2 * STRIDE] * 105
    assert right_tension_after(Bench(), slow) == 100
    assert right_tension_after(Bench(travel=0.023), slow) == LIMITS.max_tension


def test_neither_a_snapping_tendon_nor_a_held_arm_braces():
    assert right_tension_after(Bench(), [0.008, 0.3] + [0] * 5) == 100
    held = Bench()
    held.guard.stop()
    assert right_tension_after(held, FAST) == 100


def test_a_tendon_that_snaps_over_several_readings_leaves_the_others_as_they_were():
    bench = Bench()
    assert right_tension_after(bench, [0.0114, 0.0012, 0.3] + [0] * 100) == 100
    assert bench.guard.reason.startswith("left: slack")


def test_slack_that_came_during_a_hold_does_not_brace_at_the_enable():
    bench = Bench(enabled=False)
    right_tension_after(bench, [1.1 * STRIDE] * 20)
    bench.guard.enable()
    assert right_tension_after(bench, [0] * 5) == 100


def test_a_stop_in_a_brace_moves_nothing():
    bench = Bench()
    right_tension_after(bench, FAST)
    bench.paths = bench.lengths + 150 / STIFFNESS  # The hand lets go.
    bench.guard.stop()
    bench.run(0.5)
    where = bench.lengths
    assert_array_equal(bench.run(2)[-1], where)


def test_the_reserve_comes_in_with_the_blend_and_raises_the_floor():
    bench = Bench(enabled=False, reserve=0.3)
    bench.paths[1] = 25 / STIFFNESS
    bench.run(0.1, wanted=[0, 0])
    bench.guard.enable()
    commands = np.array(bench.run(2, wanted=[0, 0]))
    assert abs(np.diff(commands, axis=0, prepend=0)).max() < 0.1 * STRIDE
    assert_allclose(bench.tensions, np.add([100, 25], RESERVE))
    bench.run(1, wanted=[1, 1])
    assert_allclose(bench.tensions, LIMITS.min_tension + RESERVE)


def test_enabling_again_and_again_does_not_add_up_reserves():
    bench = Bench(reserve=0.3)
    for _ in range(3):
        bench.run(2, wanted=[0, 0])
        bench.guard.stop()
        bench.guard.enable()
    assert_allclose(bench.tensions, 100 + RESERVE)


@pytest.mark.parametrize("cause", ["stop", "snap"])
def test_neither_a_hold_nor_a_snap_pulls_the_arm_along_to_keep_the_reserve(cause):
    bench = Bench(reserve=0.3)
    where = bench.run(1, wanted=[0, 0])[-1][1]
    if cause == "stop":
        bench.guard.stop()
    else:
        bench.paths[0] = -1
    for _ in range(25):
        bench.paths[1] -= 3.3 / STIFFNESS
        assert bench.run(0.01, wanted=[0, 0])[-1][1] == where
    assert LIMITS.min_tension < bench.tensions[1] < LIMITS.min_tension + RESERVE


@pytest.mark.parametrize(
    ("data", "reserve"),
    [
        ({}, 0),
        ({"hardware": {}}, 0.3),
        ({"hardware": {"duty": 100}}, 0),
        ({"hardware": {}, "limits": {"reserve": 0}}, 0),
    ],
)
def test_the_slower_the_winches_the_more_reserve(data, reserve):
    assert ArmFile.from_data(data).limits.reserve == reserve
