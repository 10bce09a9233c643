"""Gazebo's arm beside MuJoCo's, and what happens when Gazebo is missing or goes away."""

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal

from dep_controller.errors import DepError
from dep_controller.experiments.crosscheck import PERIOD, mismatch, open_arm, scripted_path
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.gazebo.physics import GazeboPhysics
from dep_controller.sim.guide import push


@pytest.mark.gazebo
@pytest.mark.parametrize(
    "scene", ["free", "table", "wheel-parallel", "pendulum-30cm", "bottle-vertical"]
)
def test_scripted_targets_move_the_hand_as_in_mujoco(scene):
    mujoco = open_arm("mujoco", scene, 0)
    expected = scripted_path(mujoco, 0, 4.0)
    with open_arm("gazebo", scene, 0) as gazebo:
        path = scripted_path(gazebo, 0, 4.0)
        assert mismatch(expected, path) < 0.1
        assert gazebo.physics.pose == pytest.approx(mujoco.physics.pose, abs=0.1)
        assert_array_equal(scripted_path(gazebo, 0, 0.5), path[:50])  # A reset leaves no trace.
    another_arm = open_arm("mujoco", scene, 0, Anatomy(damping=6.0))
    assert mismatch(expected, scripted_path(another_arm, 0, 4.0)) > 0.1


@pytest.mark.gazebo
def test_a_push_displaces_the_hand_as_in_mujoco_and_the_servers_end_is_a_fault():
    def displacement(body):
        start = body.physics.hand
        body.physics.guide = push(np.array((5.0, -8.0, 6.0)), until=2.0)
        body.advance(PERIOD)
        for _ in range(10):
            body.advance(10 * PERIOD)
        return body.physics.hand - start

    others = set(psutil.Process().children())
    with open_arm("gazebo", "free", 0) as body:
        expected = displacement(open_arm("mujoco", "free", 0))
        assert np.linalg.norm(expected) > 0.01
        assert displacement(body) == pytest.approx(expected, abs=1e-3)
        with pytest.raises(DepError, match="no multiple of Gazebo's step"):
            body.advance(0.007)

        (server,) = set(psutil.Process().children()) - others
        server.kill()
        body.advance(PERIOD)
        assert [str(fault) for fault in body.read().faults] == ["Gazebo's server has ended"]
        body.reset()
        assert body.read().faults


def test_without_gazebo_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("DEP_GAZEBO", str(tmp_path))
    with pytest.raises(DepError, match=r"there is no .*bin/python.*make gazebo"):
        open_arm("gazebo", "free", 0)

    (tmp_path / "bin").mkdir()
    bare = tmp_path / "bin" / "python"
    bare.write_text(f'#!/bin/sh\nexec {psutil.Process().exe()} -S "$@"\n')
    bare.chmod(0o755)
    with pytest.raises(DepError, match=r"Gazebo was not found.*make gazebo"):
        open_arm("gazebo", "free", 0)


def test_a_window_without_a_screen_is_refused(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(DepError, match="no screen"):
        GazeboPhysics(open_arm("mujoco", "free", 0).physics.arm, gui=True)
