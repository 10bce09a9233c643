import numpy as np
import pytest

from dep_controller.arm.pace import Pace


def steps_for(seconds):
    pace = Pace(100)
    return [pace.steps(round(time * 1e9)) for time in seconds], pace


def test_jittered_readings_are_all_answered_and_keep_time():
    times = np.arange(2000) / 100 + np.random.default_rng(0).uniform(-0.002, 0.002, 2000)
    steps, pace = steps_for(times)
    assert set(steps[1:]) == {1}
    assert pace.overruns == 0


@pytest.mark.parametrize("rate", [20, 30, 50, 60, 99, 101, 125, 150, 200, 333, 1000])
def test_the_rule_keeps_its_rate_whatever_the_readings_do(rate):
    steps, _ = steps_for(np.arange(20 * rate + 1) / rate)
    assert sum(steps[1:]) == pytest.approx(2000, abs=25)


def test_a_short_gap_counts_all_its_steps_and_a_long_one_breaks_the_motion():
    steps, pace = steps_for([0, 0.01, 0.05, 0.06, 3.06, 3.07, 1.0, 1.01])
    assert steps == [None, 1, 4, 1, None, 1, None, 1]
    assert pace.overruns == 3 + 1
