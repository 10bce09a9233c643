"""A seeded part of docs/experiments.md: each behaviour on one body, beside a control."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dep_controller.arm import spring
from dep_controller.experiments.arm.family import Subject
from dep_controller.experiments.arm.free import held_poses
from dep_controller.experiments.metrics import peak_frequency, repetition
from dep_controller.experiments.runner import Job, code_version
from dep_controller.sim.scenes import SCENES

SEED = 0
TIME = np.arange(6000)[:, None] / 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "trial"),
    [
        ("free", "rhythm"),
        ("free", "rhythm-low-kappa"),
        ("free", "reaching"),
        ("free", "reaching-low-kappa"),
        ("wipe", "anticlockwise"),
        ("wipe", "clockwise"),
        ("wipe", "fore-aft"),
        ("wipe", "sideways"),
        ("recall", "recall"),
        ("recall", "shuffled"),
        ("wheel", "frontal"),
        ("wheel", "parallel"),
        ("wheel", "frontal-kappa-0"),
        ("wheel", "parallel-blind"),
        ("pendulum", "15cm"),
        ("pendulum", "70cm"),
        ("pendulum", "70cm-rigid"),
    ],
)
def test_a_behaviour_emerges_safely_and_its_control_fails(experiment, trial):
    job = Job(experiment, trial, SEED, {}, code_version())
    outcome = job.play()
    for verdict in outcome.verdicts:
        assert (verdict.margin > 0) != job.trial.control, verdict
    assert not outcome.hazard, outcome.details


@pytest.mark.slow
@pytest.mark.parametrize("direction", ["vertical", "horizontal"])
def test_water_pilots_most_bodies_where_a_solid_mass_does_not(direction):
    def passes(trial, seed):
        outcome = Job("shake", trial, seed, {}, code_version()).play()
        assert not outcome.hazard, outcome.details
        return outcome.verdicts[0].margin > 0

    shaking = [seed for seed in range(4) if passes(direction, seed)]
    assert len(shaking) >= 3
    assert not passes(f"{direction}-solid", shaking[0])


def test_the_family_spans_its_ranges():
    subjects = [Subject.draw(seed, {}) for seed in range(300)]
    for values, low, high in (
        ([s.arm.stiffness for s in subjects], 6000, 10000),
        ([s.anatomy.winch_speed for s in subjects], 0.08, 0.16),
        ([s.anatomy.latency for s in subjects], 0.01, 0.03),
        ([s.anatomy.damping for s in subjects], 1.5, 2.5),
        ([s.anatomy.upper_arm_mass for s in subjects], 0.525, 0.875),
    ):
        assert low <= min(values) < 1.05 * low
        assert 0.95 * high < max(values) <= high
    changed = Subject.draw(7, {"body.winch_speed": 0.04})
    assert (changed.anatomy.winch_speed, changed.arm) == (0.04, subjects[7].arm)


def test_the_sensors_round_to_whole_counts():
    loop = Subject.draw(1, {}).loop(SCENES["table"])
    for _ in range(50):
        loop.run(0.05)
        counts = np.rint(spring.counts_at(loop.body.physics.tensions))
        np.testing.assert_allclose(loop.body.read().tensions, spring.tension_at(counts))


def test_a_blind_rule_feels_nothing_of_a_guiding_hand():
    def targets(pattern):
        loop = Subject.draw(1, {}).loop(SCENES["table"], blind=True)
        trace = loop.teach(pattern, 2)
        assert np.ptp(trace.lengths) > 0.005  # The guard has had to give way.
        return trace.targets

    np.testing.assert_array_equal(targets("clockwise"), targets("sideways"))


@given(st.floats(0.3, 2))
def test_a_rhythm_has_its_frequency_and_repeats(frequency):
    path = np.sin(2 * np.pi * frequency * TIME + (0, 1, 2))
    assert peak_frequency(path[:1000], 100) == pytest.approx(frequency, abs=0.006)
    assert repetition(path) > 0.99
    assert not held_poses(0.2 * path, 100)


def test_random_poses_are_counted_and_do_not_repeat():
    poses = np.random.default_rng(0).uniform(-0.3, 0.3, (30, 3))
    path = np.repeat(poses, 200, axis=0)
    np.testing.assert_array_equal(held_poses(path, 100), poses)
    assert repetition(path) < 0.5
    assert repetition(np.tile(path[:1000], (6, 1))) > 0.99
