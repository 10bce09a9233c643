"""A seeded part of docs/humanoids.md, and the measures behind it."""

import json

import numpy as np
import pytest
from support.command import dep

from dep_controller import DepError
from dep_controller.experiments.catalogue import EXPERIMENTS, experiment_named
from dep_controller.experiments.humanoid.measures import in_step, onsets
from dep_controller.experiments.humanoid.sight import RESTLESS
from dep_controller.experiments.humanoid.troupe import Troupe
from dep_controller.experiments.protocol import DivergedError
from dep_controller.sim import humanoid_scenes as scenes

NAMES = [name for name, place in EXPERIMENTS.items() if place.startswith("humanoid.")]
TRIALS = {
    f"{name}-{trial.name}": trial for name in NAMES for trial in experiment_named(name).trials
}
WAVES = np.sin(np.arange(250)[:, None] / 4 + np.arange(15))


@pytest.mark.slow
@pytest.mark.parametrize("name", TRIALS)
def test_a_behaviour_emerges_and_its_control_fails(name):
    """The runs are chaotic, so another processor takes another course and needs spare seeds."""
    trial, expected = TRIALS[name], 0
    seeds = 6 if name.startswith(("fighters", "crawl")) and not trial.control else 3
    for seed in range(seeds):
        passed = [verdict.margin > 0 for verdict in trial.play(seed, {}).verdicts]
        expected += not any(passed) if trial.control else all(passed)
        if expected == 2:
            return
    pytest.fail(f"as expected in only {expected} of {seeds} seeds")


@pytest.mark.parametrize(
    ("first", "second", "sign", "passes"),
    [
        (WAVES, 0.5 * WAVES + 3, 1, True),
        (WAVES, -WAVES, -1, True),
        (WAVES, -WAVES, 1, False),
        (WAVES, np.roll(WAVES, 3, 0), 1, False),
        (WAVES, 0.01 * WAVES, 1, False),
        (0 * WAVES + 1, 0 * WAVES + 1, 1, False),
    ],
)
def test_only_two_that_move_alike_are_in_step(first, second, sign, passes):
    assert (in_step(np.stack((first, second), 1), sign).margin > 0) == passes


def test_a_contact_that_chatters_counts_once():
    touching = np.array([0, 1, 0, 2, 1, 0, 0, 0, 0, 1])
    assert onsets(np.arange(10) / 10, touching, 0.3).tolist() == [0.1, 0.9]


def pair(seed=0, scene=scenes.ropes, **changes):
    return Troupe(scene(), RESTLESS.settings(changes), seed, 0.0)


def test_a_seed_repeats_and_seeds_differ():
    runs = [pair(seed) for seed in (0, 0, 1)]
    for run in runs:
        run.push()
    first, again, other = (run.trace["angles"] for run in runs)
    assert np.array_equal(first, again)
    assert abs(first[0] - other[0]).max() > 0.1


@pytest.mark.parametrize("sight", [0, 1])
def test_a_push_reaches_the_partner_through_vision_alone(sight):
    pushed, spared = pair(), pair()
    for run in (pushed, spared):
        run.look(sight, sight)
    pushed.push()
    for run in (pushed, spared):
        run.run_until(1)
    change = abs(pushed.angles(0, 1) - spared.angles(0, 1))[:, 1].max()
    assert change > 0.1 if sight else change < 1e-3


def test_the_noise_is_as_large_as_the_commands_were():
    run = pair()
    run.run_until(10)
    run.switch_to_noise(5)
    run.run_until(40)
    targets = run.trace["targets"]
    assert targets[250:].std(0) == pytest.approx(targets[125:250].std(0), rel=0.3)


def test_physics_that_blows_up_is_reported():
    run = pair()
    run.data.qvel[:] = 1e12
    with pytest.raises(DivergedError):
        run.run(1)


@pytest.mark.parametrize("name", NAMES)
def test_a_setting_of_the_arm_is_refused(name):
    with pytest.raises(DepError, match="beta"):
        experiment_named(name).check({"beta": 2.0})


@pytest.mark.slow
def test_the_command_writes_results_and_pictures(tmp_path):
    dep("experiment", "mirror", "--seeds", "0", "--jobs", "1", "--out", tmp_path / "out")
    runs = json.loads((tmp_path / "out/summary.json").read_text())["runs"]
    assert [(run["control"], run["passed"]) for run in runs] == [(False, True), (True, False)]
    assert {"figure.png", "animation.gif"} < {path.name for path in (tmp_path / "out").iterdir()}
