"""What the guard does about a hand that is quicker than the winches."""

import numpy as np
import pytest
from guard_bench import LIMITS, STIFFNESS, Bench
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import DepError
from dep_controller.arm.arm_file import ArmFile

STRIDE = LIMITS.speed / 100
FAST = [1.5 * STRIDE] * 20
CREEP = 1e-6  # m a step: it has a direction, but changes no tension to speak of.
RESERVE = 56.0  # N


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


def test_a_muscle_that_helps_the_motion_lets_go_of_its_reserve_but_keeps_a_margin():
    bench = Bench(reserve=RESERVE)
    margin = STIFFNESS * LIMITS.lookahead * 0.01
    assert right_tension_after(bench, FAST, right=-1e-4) == LIMITS.min_tension + margin


def test_a_slow_winch_that_is_outrun_never_lets_go():
    bench = Bench(reserve=RESERVE, speed=0.02)
    before = bench.run(1, wanted=[0, 0])[-1][0]
    right_tension_after(bench, [4e-4] * 30)
    bracing = bench.lengths[0]
    assert bench.tensions[1] > 100 + RESERVE + 5
    assert before > bracing
    bench.paths[0] -= 4e-4
    assert bench.run(0.01, wanted=[0, 0])[-1][0] == pytest.approx(bracing - 2e-4)


def test_with_a_reserve_bracing_begins_before_that_is_used_up():
    bench = Bench(reserve=RESERVE)
    assert right_tension_after(bench, [1.3 * STRIDE] * 12).expected > 100 + RESERVE + 20
    assert bench.tensions[0] > LIMITS.min_tension + RESERVE


def test_noise_does_not_brace_an_arm_that_rests_at_the_end_of_its_travel():
    bench = Bench(travel=0.022)
    bench.paths[0] = -0.022 + 10 / STIFFNESS
    bench.lengths[0] = -0.022
    bench.run(0.5, wanted=[0, 0])
    for count in [1, -1] * 20:
        bench.paths += count * 3e-5, CREEP
        assert bench.run(0.01, wanted=[0, 0])[-1][1] == 0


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
    right_tension_after(bench, [1.1 * STRIDE] * 9)
    assert bench.tensions[0] == 0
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
    bench = Bench(enabled=False, stiffness={"left": 6000, "right": STIFFNESS}, reserve=RESERVE)
    bench.paths[1] = 25 / STIFFNESS
    bench.run(0.1, wanted=[0, 0])
    bench.guard.enable()
    commands = np.array(bench.run(2, wanted=[0, 0]))
    assert abs(np.diff(commands, axis=0, prepend=0)).max() < 0.1 * STRIDE
    assert_allclose(bench.tensions, np.add([100, 25], RESERVE))
    bench.run(1, wanted=[1, 1])
    assert_allclose(bench.tensions, LIMITS.min_tension + RESERVE)


def test_enabling_again_and_again_does_not_add_up_reserves():
    bench = Bench(reserve=RESERVE)
    for _ in range(3):
        bench.run(2, wanted=[0, 0])
        bench.guard.stop()
        bench.guard.enable()
    assert_allclose(bench.tensions, 100 + RESERVE)


@pytest.mark.parametrize("cause", ["stop", "snap"])
def test_neither_a_hold_nor_a_snap_pulls_the_arm_along_to_keep_the_reserve(cause):
    bench = Bench(reserve=RESERVE)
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
        ({"hardware": {}}, 56.25),
        ({"hardware": {"duty": 100}}, 0),
        ({"hardware": {"duty": 7}}, 0),
        ({"hardware": {}, "limits": {"reserve": 0}}, 0),
        ({"hardware": {}, "limits": {"reserve": 100}}, 100),
        ({"hardware": {}, "limits": {"max_tension": 400, "overload": 500}}, 56.25),
        ({"hardware": {}, "limits": {"max_tension": 53}}, 10),
        ({"hardware": {}, "stiffness": 1000}, 15),
    ],
)
def test_the_default_reserve_suits_the_winches_and_the_other_limits(data, reserve):
    assert ArmFile.from_data(data).limits.reserve == pytest.approx(reserve)


def test_a_reserve_that_leaves_no_room_is_refused():
    with pytest.raises(DepError, match="must stay below max_tension"):
        ArmFile.from_data({"hardware": {}, "limits": {"reserve": 190}})
