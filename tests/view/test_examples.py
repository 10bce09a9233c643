"""The examples, run as their headers say."""

import sys
from pathlib import Path

import numpy as np
import pytest

from dep_controller import Dep, DepError
from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.own_body import open_own_body

EXAMPLES = Path(__file__).parents[2] / "examples"
TOY = {
    "arm_file": str(EXAMPLES / "toy_robot.yaml"),
    "params_file": str(EXAMPLES / "toy_params.yaml"),
}


def swings(messages):
    return len(messages) > 100 and np.ptp([m.position[0] for m in messages[-100:]]) > 0.02


@pytest.mark.ros
def test_an_external_robot_finds_a_rhythm_and_the_page_can_stop_it(start_graph, namespace):
    from sensor_msgs.msg import JointState

    from dep_controller.nodes.graph import Process
    from dep_controller.nodes.supervisor import Supervisor
    from dep_controller.nodes.tap import Tap
    from dep_controller.view.live import TOPICS, Live
    from dep_controller.view.switch import stop

    running = start_graph(arm="external", only=["dep_controller"], **TOY)
    script = [sys.executable, str(EXAMPLES / "external_robot.py")]
    with Supervisor([Process("robot", [*script, "--ros-args", "-r", f"__ns:={namespace}"], {})]):
        lengths = running.record(JointState, "tendon_lengths")
        running.wait(lambda: swings(lengths))
        with Tap(TOPICS, namespace, "localhost", 10) as tap:
            live = Live()
            running.wait(lambda: live.take(tap.take()) or (live.unguarded and live.muscles))
            assert live.muscles == ("east", "north", "west", "south")
            assert "kappa is 0" in stop(running.client, live)
        running.wait(lambda: np.abs([m.position for m in lengths[-20:]]).max() < 1e-4)


@pytest.mark.ros
def test_an_own_body_moves_only_once_enabled(start_graph):
    from sensor_msgs.msg import JointState
    from std_srvs.srv import Trigger

    body = f"{EXAMPLES / 'own_body.py'}:ToyBody"
    running = start_graph(arm=body, only=["arm_bridge", "dep_controller"], **TOY)
    lengths = running.record(JointState, "tendon_lengths")
    running.wait(lambda: len(lengths) > 30)
    assert not np.any([message.position for message in lengths])

    def moves():
        # Again and again: on a loaded machine the watchdog rightly holds the arm now and then.
        running.client.request(Trigger, "arm/enable")
        count = len(lengths)
        running.wait(lambda: len(lengths) > count + 20)
        return any(lengths[-1].position)

    running.wait(moves)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "mine.py: No such file"),
        ("def", "mine.py, line 2"),
        ("import no_such_driver", "No module named 'no_such_driver'"),
        ("class Mine: ...", "unknown subclass of Body 'Mine'"),
        ("class Mine(Body): ...", "must define both read and write"),
        ("class Mine(Body): read = write = print", r"must take the arguments \(arm, port\)"),
        (
            (
                "import time, numpy\nfrom dep_controller.arm.body import Reading\n"
                "class Mine(Body):\n __init__ = write = lambda *_: None\n"
                " read = lambda _: Reading(time.time(), *numpy.zeros((3, 9)))"
            ),
            r"by time\.monotonic",
        ),
        ("class Mine(Body): __init__ = read = write = lambda *_: None", "array of 9 values"),
    ],
)
def test_a_bad_body_class_is_refused_with_the_cause(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    if text:
        (tmp_path / "mine.py").write_text(f"from dep_controller.arm.body import Body\n{text}")
    with pytest.raises(DepError, match=cause):
        open_own_body(f"{tmp_path / 'mine.py'}:Mine", ArmFile(), "")


def test_dep_explores_a_vector_environment_further_than_noise(monkeypatch):
    import gymnasium

    monkeypatch.syspath_prepend(EXAMPLES)
    from gymnasium_exploration import explore

    def highest(policy):
        """The car's motor is too weak for the hill, unless it rocks."""
        envs = gymnasium.make_vec("MountainCarContinuous-v0", 4, "sync")
        steps = explore(envs, policy, lambda observations: 30 * observations[:, 1:], 300)
        return np.max([observations[:, 0] for observations, *_ in steps], axis=0)

    random = np.random.default_rng(0)
    rule = Dep(1, "arm-paper", rate=1, kappa=20, tau=10, lag=1, delay=0)
    assert (highest(rule.step) > 0.4).all()
    assert (highest(lambda x: random.uniform(-1, 1, x.shape)) < 0).all()
