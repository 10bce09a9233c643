import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rest_trial
from hypothesis import given
from hypothesis import strategies as st

from dep_controller.arm.body import Reading
from dep_controller.arm.extremes import Extremes
from dep_controller.experiments.metrics import longest_slack


def soak(*options):
    command = [sys.executable, Path(__file__).with_name("soak.py"), "mujoco", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=280, check=False)


@pytest.mark.ros
def test_a_short_soak_passes():
    result = soak("--minutes", "0.6", "--gap", "1")
    assert result.returncode == 0, result.stdout + result.stderr
    for words in ("push", "guide", "save", "recall", "set", "stop", "Memory of arm_bridge"):
        assert words in result.stdout


@pytest.mark.ros
def test_the_soak_sees_what_a_brutal_push_does():
    result = soak("--minutes", "0.01", "--gap", "1", "--force", "900", "--seed", "2")
    assert result.returncode == 1
    assert ": slack for" in result.stdout, result.stdout + result.stderr
    assert ": overload of" in result.stdout


@pytest.mark.ros
def test_the_soak_sees_a_leak(tmp_path):
    import soak as command

    arm = command.InProcess(command.Graph(), resources=None)
    arm.memory = lambda: {"tight": 100.0, "leaky": 100 + arm.time}
    (log := tmp_path / "log").touch()
    failures = command.soak(command.Researcher(arm, 0, 10, 1), 45, 276, log)
    assert failures == ["the memory of leaky is not flat"]


@given(
    st.lists(
        st.lists(st.sampled_from([0.0, 0.9, 1.0, 30.0, 300.0]), min_size=2, max_size=2), min_size=1
    )
)
def test_the_running_extremes_are_those_of_the_whole_trace(rows):
    tensions, extremes = np.array(rows), Extremes(2, 0.01)
    for step, row in enumerate(tensions):
        extremes.add(Reading(step / 100, np.zeros(2), row, np.zeros(2)))
    assert extremes.peak_tensions == tensions.max(axis=0).tolist()
    assert extremes.longest_slacks == [longest_slack(tensions[:, [m]], 100) for m in range(2)]


def test_a_sensor_that_reads_nothing_hides_no_other_muscle():
    extremes = Extremes(3, 0.01)
    for step, row in enumerate([[np.nan, 0, 300], [20, 30, np.nan]]):
        extremes.add(Reading(step / 100, np.zeros(3), np.array(row), np.zeros(3)))
    assert (extremes.peak_tensions, extremes.longest_slacks) == ([20, 30, 300], [0, 0.01, 0])


@pytest.mark.parametrize("way", ["held, enabled", "kappa 0.7, touched"])
def test_no_twitch_after_a_rest_with_flickering_sensors(way):
    assert rest_trial.rest(rest_trial.WAYS[way], 1, flicker=True).passed


def test_no_twitch_after_c_has_decayed_to_subnormal_numbers():
    """A short tau does in seconds what the default does in an hour."""
    way = (lambda arm: arm.set(kappa=0, tau=0.02), lambda arm: arm.set(kappa=1.75, tau=5))
    result = rest_trial.rest(way, 1, flicker=False)
    assert result.norm < sys.float_info.min
    assert result.passed


def test_an_enable_without_the_blend_in_counts_as_a_twitch():
    assert not rest_trial.control().passed
