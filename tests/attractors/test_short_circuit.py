"""The short circuit's attractors and basins."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import DepError
from dep_controller.attractors import basins, census, count_curve
from dep_controller.attractors.circuit import PAST, Circuit, Ends, settle
from dep_controller.attractors.classify import SAME, UNSETTLED, classify, link
from dep_controller.experiments.spread import Spread

# Period, angle, C row by row and basin share at n = 2, kappa 1.8, tau 20.
NINE = [
    (1, 0, (0, 0, 0, 0), 0.114),
    (2, 180, (-3.48, -3.48, -3.48, -3.48), 0.215),
    (2, 180, (-3.48, 3.48, 3.48, -3.48), 0.217),
    (4, 90, (0, -1.056, 1.056, 0), 0.163),
    (4, -90, (0, 1.056, -1.056, 0), 0.162),
    (8, 45, (0.159, -0.159, 0.159, 0.159), 0.011),
    (8, -45, (0.159, 0.159, -0.159, 0.159), 0.011),
    (None, 28.3, (0.084, -0.042, 0.042, 0.084), 0.052),
    (None, -28.3, (0.084, 0.042, -0.042, 0.084), 0.055),
]


def test_the_default_finds_the_nine_attractors():
    shares = []
    found = census(spread=Spread(report=shares.append))
    assert found.unsettled == 0
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for got, (period, angle, C, share) in zip(found.as_dict()["attractors"], NINE, strict=True):
        assert got["period"] == period
        assert got["angle"] == pytest.approx(angle, abs=0.1)
        assert_allclose(np.ravel(got["C"]), C, atol=2e-3)
        assert got["share"] == pytest.approx(share, abs=4 * np.sqrt(share / 2000))
    slow = found.attractors[-1]
    assert (slow.determinant, slow.trace) == pytest.approx((0.5, 1.261), abs=1e-3)


@pytest.mark.parametrize("starts", [1, 3, 40])  # Each takes another layout in memory.
def test_a_run_in_pieces_follows_the_equations(starts):
    circuit = Circuit(n=3, kappa=2.0, tau=7.0)
    xs = circuit.draw(np.random.default_rng(1), starts)
    state = circuit.start(xs)
    for steps in (1, 2, 27):
        circuit.advance(state, steps)
    for x, got in zip(xs, state, strict=True):
        past, C = [x], np.zeros((3, 3))
        for _ in range(3):
            past.append(np.tanh(2 * past[-1] / (np.sqrt(3) + 1e-4)))
        for _ in range(30):
            C += (np.outer(past[-1] - past[-2], past[-2] - past[-3]) - C) / 7
            past.append(np.tanh(2 * C @ past[-1] / (np.linalg.norm(C) + 1e-4)))
        assert_allclose(got, np.vstack((past[-PAST:], C)), atol=1e-9)


def test_the_count_rises_with_kappa():
    curve = count_curve(np.array([1.1, 1.3, 1.5]), starts=200)
    assert [len(each.attractors) for each in curve] == [1, 3, 5]


def test_three_dimensions_have_orbits_of_period_six_in_both_senses():
    found = census(n=3, kappa=2.6, starts=500)
    kinds = [(each.period, each.angle) for each in found.attractors]
    assert kinds == [(1, 0), *[(2, 180)] * 4, *[(6, 60)] * 4, *[(6, -60)] * 4]
    assert sum(found.shares) == pytest.approx(1)


def test_a_fading_c_is_not_taken_for_an_attractor():
    found = census(kappa=0.5, regularization=1e-12, starts=20)
    assert found.shares == [1]


def test_starts_that_still_move_are_counted(monkeypatch):
    monkeypatch.setattr("dep_controller.attractors.circuit.PATIENCE", 4)
    found = census(starts=100)
    assert 20 < found.unsettled < 60
    assert sum(found.shares) == pytest.approx(1 - found.unsettled / 100)


def test_an_orbit_that_only_symmetry_holds_is_no_attractor():
    circuit = Circuit()
    ends = settle(circuit, circuit.start(np.array([[0.9, 0.0], [0.9, 0.7]])))
    assert ends.settled.all()
    attractors, labels = classify(circuit, ends)
    assert len(attractors) == 1
    assert labels.tolist() == [UNSETTLED, 0]


def test_the_slow_saddle_between_28_and_45_degrees_is_no_attractor():
    circuit = Circuit()
    angles = np.radians(np.linspace(40.5, 41.7, 200))
    cos, sin = np.cos(angles), np.sin(angles)
    state = circuit.start(np.tile([0.8, 0.3], (200, 1)))
    rotations = 0.19 * np.moveaxis(np.array([[cos, -sin], [sin, cos]]), -1, 0)
    for _ in range(100):  # Held there until x has fallen in with it.
        state[:, PAST:] = rotations
        circuit.advance(state, 1)
    before, after = (circuit.advance(state, circuit.window) for _ in range(2))
    slowest = [np.argmin(abs(after - before).sum((1, 2)))]
    turn = np.degrees(np.arctan2(after[slowest, 1, 0], after[slowest, 0, 0]))
    assert turn == pytest.approx(41, abs=0.5)
    ends = Ends(state[slowest], after[slowest], np.zeros(1, int), np.ones(1, bool))
    assert classify(circuit, ends)[0] == []


def test_linkage_follows_chains():
    chain = np.arange(10) * 0.7 * SAME
    labels = link(np.r_[chain, chain[-1] + 1.3 * SAME, chain].reshape(-1, 1, 1))
    assert labels.tolist() == [0] * 10 + [1] + [0] * 10


def test_the_map_agrees_with_float64_and_with_itself_in_parts(monkeypatch):
    whole = basins(size=24)
    assert (whole.angles[[0, 0, -1, -1], [0, -1, 0, -1]] == 180).all()
    x = np.stack(np.meshgrid(whole.x1, whole.x2), -1).reshape(-1, 2)
    assert abs(abs(x[:, 0]) - abs(x[:, 1])).min() > 1e-3
    attractors, labels = classify(whole.circuit, settle(whole.circuit, whole.circuit.start(x)))
    exact = np.array([each.angle for each in attractors])[labels]
    assert np.mean(abs(whole.angles.ravel() - exact) < 0.1) > 0.97

    monkeypatch.setattr("dep_controller.attractors.starts.JOB_ENTRIES", 200)
    alone, parts = (basins(size=12, kappa=1.3, spread=Spread(count)) for count in (1, 2))
    assert len(parts.attractors) == 3
    assert_array_equal(parts.labels, alone.labels)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: census(starts=10**9, n=100), "GB of memory"),
        (lambda: basins(size=10**6), "GB of memory"),
        (lambda: count_curve([1, 2], starts=10**9, n=100), "GB of memory"),
        (lambda: census(kappa=np.nan), "kappa"),
        (lambda: census(tau=0.5), "tau"),
        (lambda: census(n=0), "n: "),
        (lambda: census(starts=0), "starts"),
        (lambda: census(seed=-1), "seed"),
        (lambda: census(kapa=2), "did you mean 'kappa'"),
        (lambda: count_curve([]), "kappas"),
        (lambda: basins(n=1), "n must be 2"),
        (lambda: basins(centre=(np.nan, 0)), "centre"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(DepError, match=words):
        call()
