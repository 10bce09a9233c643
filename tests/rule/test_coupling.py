"""Vision in front of the rule, and a partner that comes and goes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import Dep, DepError
from dep_controller.rule.controller import Controller
from dep_controller.rule.coupling import Coupling, Side, summing_model
from dep_controller.rule.settings import Settings
from dep_controller.rule.sighted import SightedController

MUSCLES = 4
NO_FORCE = np.zeros(MUSCLES)


def rhythm(step):
    return 0.5 * np.sin(0.05 * step + np.arange(MUSCLES))


def test_each_side_has_its_weight_sign_and_delay():
    coupling, buffer = Coupling(Side(0.1, 1), Side(-2, 3)), np.zeros(1)
    seen = []
    for step in range(1, 7):
        buffer[:] = step
        seen.append(coupling.step(buffer, 10 * buffer))
    own, other = np.transpose(seen)
    assert_allclose(own, [0.1, 0.1, 0.2, 0.3, 0.4, 0.5])
    assert_allclose(other, [-20, -20, -20, -20, -40, -60])


def test_a_negative_delay_is_refused():
    with pytest.raises(DepError, match="0 steps or more"):
        Coupling(other=Side(delay=-1))


def test_the_learning_signal_is_own_plus_other():
    dep = Dep(1, "arm-paper", model=summing_model(1), rate=1, tau=1, delay=0, lag=1)
    for x in ((0, 0), (1, 2), (4, 7)):
        dep.step(x)
    assert_allclose(dep.C, [[(3 + 5) * 1, (3 + 5) * 2]])


@pytest.mark.parametrize("nonsense", [np.nan, np.inf, 2.5, -1e300])
def test_a_partner_that_sends_nonsense_changes_no_command(nonsense):
    sighted, alone = SightedController(MUSCLES, Settings()), Controller(MUSCLES, Settings())
    for step in range(100):
        with pytest.raises(DepError, match="times this arm's"):
            sighted.see(rhythm(step), np.array([0, nonsense, 0, 0]))
        own = rhythm(step), NO_FORCE
        assert_allclose(sighted.step(*own), alone.step(*own), atol=1e-12)


def in_step(**vision):
    """A controller that has learned to rely on its partner, and is now frozen."""
    controller = SightedController(MUSCLES, Settings(), **vision)
    for step in range(600):
        controller.see(rhythm(step), NO_FORCE)
        controller.step(rhythm(step), NO_FORCE)
    controller.configure(learning=False)
    return controller


@pytest.mark.parametrize("delay", [0, 1.5])
def test_commands_never_jump_as_a_partner_goes_comes_or_is_inverted(delay):
    controller, pose, commands = in_step(delay=delay), rhythm(599), []
    # Both arms stand still, so whatever moves the commands is the coupling.
    for steps, present, weight in ((250, 1, 1), (330, 0, 1), (330, 1, 1), (430, 1, -1)):
        controller.weight = weight
        for _ in range(steps):
            if present:
                controller.see(pose, NO_FORCE)
            commands.append(controller.step(pose, NO_FORCE))
        assert controller.sees == controller.relies_on_partner == bool(present)
    settled = np.array(commands[249:])
    assert np.ptp(settled, axis=0).max() > 0.3
    assert abs(np.diff(settled, axis=0)).max() < 0.02


def test_a_partners_leap_is_followed_at_a_limited_speed():
    controller, commands = in_step(), []
    for step in range(200):
        controller.see(rhythm(0) * (3 if step < 100 else -3), NO_FORCE)
        commands.append(controller.step(NO_FORCE, NO_FORCE))
    settled = np.array(commands[99:])
    assert np.ptp(settled, axis=0).max() > 0.5
    assert abs(np.diff(settled, axis=0)).max() < 0.1


@pytest.mark.parametrize("delay", [0, 0.3])
def test_a_recalled_mode_acts_as_it_does_alone_whatever_the_partner_does(delay):
    settings = Settings(learning=False, delay=delay)
    mode = np.random.default_rng(0).normal(size=(MUSCLES, MUSCLES * (2 if delay else 1)))
    sighted, alone = in_step(), Controller(MUSCLES, settings)
    for controller in (sighted, alone):
        controller.recall(mode, 0.3 * mode, settings, 1.0)
    for step in range(200):
        sighted.see(rhythm(3 * step), NO_FORCE)
        commands = [controller.step(rhythm(step), NO_FORCE) for controller in (sighted, alone)]
    assert_allclose(*commands, atol=1e-12)
    assert_array_equal(sighted.weights, 0.3 * mode)
