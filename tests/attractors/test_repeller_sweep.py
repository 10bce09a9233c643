"""Repellers, and the sweep through the short circuit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dep_controller import Dep, DepError
from dep_controller.attractors import repelling, sweep, sweeps
from dep_controller.attractors.repelling import score
from dep_controller.rule.repellers import Growth, Repellers, distance, unit

ANGLES = [-90, -45, -28, 0, 28, 45, 90, 180, 180]


def repellers(**growth):
    return Repellers(6, [np.random.default_rng(0)], Growth(**growth), hold=1)


def test_the_force_runs_down_the_gaussian_and_only_turns_c():
    random, field = np.random.default_rng(2), repellers(width=0.2, height=0.3, jitter=0)
    centre = unit(random.normal(size=(2, 3)))
    field.add(0, centre)
    C = 5 * (centre + random.normal(0, 0.05, (2, 3)))

    def potential(C):
        return 0.3 * np.exp(-(distance(unit(C), centre) ** 2) / (2 * 0.2**2))

    nudges = 1e-6 * np.eye(6).reshape(6, 2, 3)
    slope = (potential(C + nudges) - potential(C - nudges)).reshape(2, 3) / 2e-6
    assert_allclose(field(C), -0.2 * (C**2).sum() * slope, atol=1e-7)
    assert not field(np.zeros((2, 3))).any()


def test_the_force_stands_inside_the_bracket_of_the_update():
    dep = Dep(2, rate=1, tau=10, delay=0, lag=1)
    dep.C, dep.force = np.eye(2), lambda C: 3 * C[::-1]
    dep.step([0, 0])
    assert_allclose(dep.C, [[0.9, 0.3], [0.3, 0.9]])


def test_repellers_merge_stay_bounded_and_fade():
    random, field = np.random.default_rng(3), repellers(capacity=4)
    for _ in range(50):
        field.add(0, unit(np.ones((2, 3))))
    assert field.heights.tolist() == [[Growth().max_height, 0, 0, 0]]
    for stop in unit(random.normal(size=(20, 2, 3))):
        field.add(0, stop)
    assert field.heights.all()
    assert field.heights.max() == Growth().max_height
    for _ in range(20):
        field.fade(0)
    assert not field(np.ones((2, 3))).any()


@pytest.fixture(scope="module")
def runs():
    return sweeps(range(8), steps=130_000)


def test_sweeps_find_the_nine_attractors_and_nothing_else(runs):
    best = max(runs, key=lambda run: len(run.visits))
    assert sorted(round(visit.attractor.angle) for visit in best.visits) == ANGLES
    result = score(runs, [visit.attractor for visit in best.visits])
    assert result.found == np.mean([len(run.visits) for run in runs]) > 7.5
    assert result.redraws <= 8
    assert best.stops > 100  # So the release has turned most of them down.


def test_without_a_force_a_sweep_stays_where_it_first_settles(monkeypatch):
    monkeypatch.setattr(Repellers, "__call__", lambda self, C: 0 * C)
    for run in sweeps(range(8), steps=15_000):
        assert len([visit for visit in run.visits if visit.attractor.C.any()]) <= 1


def test_restarts_draw_at_every_stop_and_a_long_run_keeps_little(monkeypatch):
    monkeypatch.setattr(repelling, "MAX_PATH", 10)
    monkeypatch.setattr(repelling, "MAX_PENDING", 4)
    run = sweep(method="mixed-restarts", steps=12_000, kappa=1.3)
    assert run.redraws == run.stops > 10
    assert sorted(visit.attractor.period for visit in run.visits) == [1, 2, 2]
    assert len(run.path) == 10
    assert not len(run.repellers)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"steps": 10}, "steps"), ({"method": "restart"}, "'restarts'"), ({"n": 1000}, "memory")],
)
def test_refusals_name_the_cause(options, words):
    with pytest.raises(DepError, match=words):
        sweeps(range(5000), **options)
