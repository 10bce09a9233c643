import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import DepError
from dep_controller.rule.controller import Controller
from dep_controller.rule.settings import Settings


class Swing:
    """A controller that is fed a steady rhythm."""

    def __init__(self, spread=1.0):
        self.controller = Controller(4, Settings.from_preset("arm-paper"))
        self._phases, self._step = spread * np.arange(4), 0
        self.outputs = []
        self.run(300)

    def run(self, steps):
        for _ in range(steps):
            self._step += 1
            angles = 2 * np.pi * 0.8 * self._step / 100 + self._phases
            self.outputs.append(self.controller.step(0.6 * np.sin(angles), 0.2 * np.cos(angles)))

    def largest_stride(self, last):
        return abs(np.diff(self.outputs[-last - 1 :], axis=0)).max()

    def mode(self):
        controller = self.controller
        return controller.dep.C, controller.weights, controller.settings.changed(learning=False)


CHANGES = [
    {"delay": 0.2},
    {"delay": 1.7},
    {"delay": 0},
    {"delay": 0.5},
    {"kappa": 0},
    {"kappa": 0.7},
    {"beta": -1},
    {"lag": 0.3},
    {"learning": False},
    {"learning": True},
    {"norm": "matrix"},
    {"regularization": 100},
]


@given(st.lists(st.tuples(st.sampled_from([*CHANGES, "reset", "recall"]), st.integers(1, 120))))
def test_no_series_of_changes_makes_the_output_jump(series):
    swing, other = Swing(), Swing(spread=-2).mode()
    steady = swing.largest_stride(100)
    for change, steps in series[:6]:
        if change == "reset":
            # Only the old matrix's exit is smoothed; a new one may grow as fast as at the start.
            swing.controller.configure(learning=False)
            swing.controller.reset()
        elif change == "recall":
            swing.controller.recall(*other, transition=1.0)
        else:
            swing.controller.configure(**change)
        swing.run(steps)
        assert swing.largest_stride(steps) < 3 * steady


@pytest.mark.parametrize("change", CHANGES[:3] + CHANGES[4:5])
def test_the_bare_rule_would_jump(change):
    swing = Swing()
    steady = swing.largest_stride(100)
    swing.controller.dep.configure(**change)
    swing.run(1)
    assert swing.largest_stride(1) > 3 * steady


def test_a_recall_starts_from_the_old_matrix_and_arrives_on_time():
    swing, (C, weights, settings) = Swing(), Swing(spread=-2).mode()
    before = swing.controller.weights
    swing.controller.recall(C, weights, settings, transition=2.0)
    assert_allclose(swing.controller.weights, before)
    swing.run(100)
    assert_allclose(swing.controller.weights, (before + weights) / 2)
    swing.run(100)
    assert not swing.controller.blending
    swing.run(100)
    assert_array_equal(swing.controller.weights, weights)


@pytest.mark.parametrize(
    ("request_", "hurried"),
    [
        (lambda controller: controller.reset(), True),
        (lambda controller: controller.recall(*Swing().mode(), transition=1), True),
        (lambda controller: controller.configure(kappa=0), True),
        (lambda controller: controller.configure(lag=0.1), False),
    ],
)
def test_a_slow_recall_gives_way_to_what_cannot_wait(request_, hurried):
    swing = Swing()
    swing.controller.recall(*Swing(spread=-2).mode(), transition=600)
    swing.run(10)
    request_(swing.controller)
    swing.run(100)
    assert swing.controller.blending != hurried


def test_learning_goes_on_from_the_recalled_matrix():
    swing, (C, weights, settings) = Swing(), Swing(spread=-2).mode()
    swing.controller.recall(C, weights, settings.changed(learning=True), transition=0)
    swing.run(1)
    assert 0 < abs(swing.controller.weights - weights).max() < 0.02


def test_kappa_scales_recalled_weights_as_they_were_saved():
    swing, (C, weights, settings) = Swing(), Swing().mode()
    weights[0] /= 10
    swing.controller.recall(C, weights, settings, transition=0)
    swing.controller.configure(kappa=1.0)
    swing.run(100)
    assert_allclose(swing.controller.weights, 2 * weights)


@pytest.mark.parametrize("transition", [-1, float("nan"), float("inf")])
def test_a_refused_recall_changes_nothing(transition):
    swing = Swing()
    before = swing.controller.weights
    with pytest.raises(DepError, match="transition"):
        swing.controller.recall(*Swing(spread=-2).mode(), transition=transition)
    assert_array_equal(swing.controller.weights, before)
    assert swing.controller.settings.learning
