from contextlib import suppress

import numpy as np
import pytest
from guard_bench import LIMITS, Bench
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import DepError
from dep_controller.arm.body import Fault, Reading
from dep_controller.arm.guard import State


def test_nothing_moves_before_the_first_enable_not_even_slack_or_overload():
    bench = Bench(enabled=False)
    bench.paths = np.array([-0.01, 0.05])
    bench.guard.stop()
    assert bench.run(1, wanted=[0.01, 0.01]) == [None] * 100


def test_enable_needs_fresh_targets():
    bench = Bench(enabled=False)
    with pytest.raises(DepError, match="no fresh motor_targets"):
        bench.guard.enable()
    bench.run(0.1, wanted=[0, 0])
    bench.run(0.1)
    with pytest.raises(DepError, match="no fresh motor_targets"):
        bench.guard.enable()


def test_a_body_is_prepared_only_for_an_enable_that_the_guard_allows():
    bench, prepared = Bench(enabled=False), []
    with pytest.raises(DepError):
        bench.guard.enable(lambda: prepared.append("too early"))
    bench.run(0.1, wanted=[0, 0])
    bench.guard.enable(lambda: prepared.append("in time"))
    assert prepared == ["in time"]


def test_enable_blends_in_from_the_measured_position_over_two_seconds():
    bench = Bench(enabled=False)
    bench.lengths[:] = -0.004
    bench.run(0.1, wanted=[0.004, 0.004])
    bench.guard.enable()
    commands = np.array(bench.run(1, wanted=[0.004, 0.004]))
    bench.guard.enable()  # A second one must not start the blend again.
    assert_allclose(commands[0], -0.004, atol=1e-6)
    assert_allclose(commands[-1], 0, atol=1e-9)
    assert_allclose(bench.run(1, wanted=[0.004, 0.004])[-1], 0.004)


def test_enable_is_refused_outside_the_travel():
    bench = Bench(enabled=False)
    bench.lengths[1], bench.paths[1] = 0.2, 0.21
    bench.run(0.1, wanted=[0, 0])
    with pytest.raises(DepError, match=r"right is at 0\.2000 m"):
        bench.guard.enable()


def test_the_floor_and_the_ceiling_hold_against_the_controller():
    bench = Bench()
    bench.run(1, wanted=[1, -1])
    assert_allclose(bench.tensions, [LIMITS.min_tension, LIMITS.max_tension])


def test_the_watchdog_arms_at_the_first_target_and_latches():
    bench = Bench()
    bench.run(1)
    bench.run(0.01, wanted=[0, 0])
    bench.run(0.09)
    assert bench.guard.state is State.ENABLED
    bench.run(0.01)
    assert (bench.guard.state, bench.guard.reason) == ("faulted", "no motor_targets for 100 ms")
    assert_array_equal(bench.run(1, wanted=[0.005, 0.005])[-1], [0, 0])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_target_that_is_not_finite_holds_the_arm(bad):
    bench = Bench()
    assert_array_equal(bench.run(0.1, wanted=[0.005, bad])[-1], [0, 0])
    assert bench.guard.reason == f"right: the target is {bad}"


def test_a_stop_holds_the_measured_position_and_not_the_last_target():
    bench = Bench()
    bench.run(0.1, wanted=[0.005, 0.005])
    bench.lengths[:] = 0.001
    bench.guard.sense(bench.read())
    bench.guard.stop()
    assert_array_equal(bench.run(1, wanted=[0.005, 0.005])[-1], [0.001, 0.001])


def test_a_hold_pays_out_under_overload_and_takes_up_bounded_slack():
    bench = Bench()
    bench.guard.stop()
    bench.paths = np.array([0.04, -0.03])
    bench.run(2)
    assert bench.tensions[0] <= LIMITS.max_tension
    assert bench.lengths[1] == pytest.approx(-LIMITS.take_up)


def test_a_suspect_muscle_is_left_alone_while_the_others_are_guarded():
    bench = Bench()
    bench.faults = (Fault("the encoder jumped", "left", suspect=True),)
    bench.lengths[0] = 0.017
    bench.run(0.01)
    bench.faults, bench.paths = (), np.full(2, -0.002)
    bench.run(1)
    assert bench.guard.reason == "left: the encoder jumped"
    assert bench.lengths[0] == 0
    assert bench.tensions[1] >= LIMITS.min_tension - 1e-9


def test_enable_is_refused_while_a_fault_lasts():
    bench = Bench()
    bench.faults = (Fault("silent", "left"),)
    bench.run(0.1, wanted=[0, 0])
    with pytest.raises(DepError, match="left: silent"):
        bench.guard.enable()
    bench.faults = ()
    bench.run(0.1, wanted=[0, 0])
    assert bench.guard.state is State.FAULTED
    bench.guard.enable()
    assert bench.guard.state is State.ENABLED


def test_a_snapped_tendon_is_not_reeled_in_for_ever():
    bench = Bench()
    bench.paths[0] = -1
    bench.run(1, wanted=[0, 0])
    where = bench.lengths[0]
    bench.run(1, wanted=[0, 0])
    assert bench.guard.reason.startswith("left: slack")
    assert bench.lengths[0] == where


def test_only_an_overload_that_paying_out_does_not_relieve_is_a_fault():
    bench = Bench()
    bench.paths[1] = 0.05
    bench.run(1, wanted=[0, 0])
    assert bench.guard.state is State.ENABLED
    bench.paths[1] = 0.1
    bench.run(0.55, wanted=[0, 0])
    assert bench.guard.reason.startswith("right: overload")


def pairs(values):
    return st.tuples(values, values).map(np.array)


WILD = st.sampled_from([np.nan, np.inf, -np.inf, 1e300])
CYCLES = st.tuples(
    pairs(st.floats(-0.06, 0.06) | WILD),
    pairs(st.floats(-5, 500) | WILD),
    st.none() | pairs(st.floats()),
    st.sampled_from([0, 0.01, 0.01, 0.05]),
    st.sampled_from(["", "", "enable", "stop"]),
)


@given(st.lists(CYCLES, max_size=40))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_history_gives_a_command_beyond_the_limits(cycles):
    guard, time, before = Bench().guard, 0.0, np.zeros(2)
    for lengths, tensions, wanted, seconds, request in cycles:
        time, state = time + seconds, guard.state
        guard.sense(Reading(time, lengths, tensions, np.zeros(2)))
        if wanted is not None:
            guard.want(wanted)
        if request:
            with suppress(DepError):
                getattr(guard, request)()
        command = guard.command()
        assert (abs(command) <= LIMITS.travel).all()
        # A change of state restarts from the measured position, which is no motion.
        if guard.state is state and not request:
            assert (abs(command - before) <= LIMITS.speed * min(seconds, 0.02) + 1e-12).all()
        before = command


def test_a_bridge_that_stalled_blames_neither_the_controller_nor_the_boards():
    bench = Bench()
    bench.run(0.1, wanted=[0, 0])
    bench.time += 0.3
    bench.faults = (Fault("the board fell silent", "left", suspect=True),)
    bench.run(0.01)
    assert bench.guard.state is State.FAULTED
    assert "the bridge itself stalled for 310 ms" in bench.guard.reason


@pytest.mark.parametrize(
    "changes",
    [
        {"faults": [Fault("broken", "misspelt", suspect=True)]},
        {"lengths": np.zeros(1)},
        {"tensions": np.zeros(3)},
        {"springs": np.zeros(0)},
    ],
)
def test_a_malformed_reading_holds_every_muscle(changes):
    bench = Bench()
    before = bench.run(0.1, wanted=[0.01, 0.01])[-1]
    bench.guard.sense(bench.read()._replace(time=0.11, **changes))
    assert bench.guard.state is State.FAULTED
    assert_array_equal(bench.guard.command(), before)
