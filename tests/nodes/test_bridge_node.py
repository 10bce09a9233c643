"""The bridge on MuJoCo, against the real controller and against a careless one."""

import signal

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, WrenchStamped
from numpy.testing import assert_allclose, assert_array_equal
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool, Trigger
from support.robot import STEP, Robot, resending

from dep_controller import DepError
from dep_controller.arm.arm_file import DEFAULT_MUSCLES
from dep_controller.msg import ArmStatus
from dep_controller.nodes.supervisor import Supervisor
from dep_controller.nodes.wire import LISTENING, SENDING, nanoseconds, stamp_at

LOOP = ["arm_bridge", "dep_controller"]


class Puppeteer:
    """A controller that answers whatever the test tells it to."""

    def __init__(self, graph):
        self.graph, self.lengths = graph, []
        self.answer = {"name": DEFAULT_MUSCLES, "position": [0.0] * 9}
        self.frame, self.stamp_error = "", 0
        self._targets = graph.client.node.create_publisher(JointState, "motor_targets", SENDING)
        graph.client.node.create_subscription(JointState, "tendon_lengths", self._reply, LISTENING)
        self.statuses = graph.record(ArmStatus, "arm/status")

    def _reply(self, reading):
        self.lengths.append(np.array(reading.position))
        if self.answer:
            message = JointState(**self.answer)
            message.header.stamp = stamp_at(nanoseconds(reading.header.stamp) + self.stamp_error)
            message.header.frame_id = self.frame
            self._targets.publish(message)

    def run(self, cycles):
        self.lengths.clear()
        self.graph.wait(lambda: len(self.lengths) >= cycles)
        return np.array(self.lengths)

    def wait_for(self, state):
        self.statuses.clear()
        self.graph.wait(lambda: self.statuses and self.statuses[-1].state == state)
        return self.statuses[-1]


def test_targets_are_matched_by_name_and_cut_to_the_arm_files_limits(start_graph, tmp_path):
    (tmp_path / "arm.yaml").write_text("scaling: {travel: 1e-3}\nlimits: {speed: 1}\n")
    arguments = {"arm_file": str(tmp_path / "arm.yaml"), "scene": "free", "lockstep": True}
    puppeteer = Puppeteer(start_graph(only=["arm_bridge"], **arguments))
    names = ["gripper", *DEFAULT_MUSCLES[::-1]]
    puppeteer.answer = {"name": names, "position": [np.nan, -50.0, -1e30, *[-0.0005] * 7]}
    assert_allclose(puppeteer.run(200)[-1], [-0.0005] * 7 + [-0.001] * 2, atol=1e-5)


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (
            {"answer": {"name": DEFAULT_MUSCLES, "position": [np.nan] + [0.02] * 8}},
            "shoulder_1 is nan",
        ),
        ({"answer": {"name": DEFAULT_MUSCLES[:8], "position": [0.02] * 8}}, "elbow_extensor"),
        ({"answer": {"name": DEFAULT_MUSCLES, "position": [0.02] * 9}, "stamp_error": 1}, "stamp"),
    ],
)
def test_bad_targets_are_named_and_end_in_a_hold(start_graph, spoil, warning):
    graph = start_graph(only=["arm_bridge"], scene="free")
    puppeteer = Puppeteer(graph)
    graph.wait(lambda: puppeteer.statuses and puppeteer.statuses[-1].cycles > 60)
    before = puppeteer.run(1)[-1]
    vars(puppeteer).update(spoil)
    assert puppeteer.wait_for("faulted").reason == "no motor_targets for 100 ms"
    assert abs(puppeteer.run(30) - before).max() < 0.002
    graph.wait(lambda: any(warning in s for s in graph.log.splitlines() if "dropped" in s))


def test_a_controller_with_another_arm_file_never_moves_the_arm(start_graph, tmp_path):
    (tmp_path / "arm.yaml").write_text("scaling: {travel: 0.04}\n")
    graph = start_graph(only=["arm_bridge"], lockstep=True)
    other = graph.graph.process("other", "controller", {"arm_file": str(tmp_path / "arm.yaml")})
    with Supervisor([other]):
        graph.wait(lambda: "another arm file" in graph.log)
        with pytest.raises(DepError, match="not enabled: the controller uses another arm file"):
            graph.client.trigger("arm/enable")


def test_a_stalled_controller_latches_a_hold_until_enable(start_graph):
    graph = start_graph(only=LOOP)
    statuses, reports = (
        graph.record(ArmStatus, "arm/status"),
        graph.record(DiagnosticArray, "/diagnostics"),
    )
    controller = graph.supervisor.children["dep_controller"]
    graph.wait(lambda: statuses and statuses[-1].cycles > 20)
    controller.send_signal(signal.SIGSTOP)
    try:
        graph.wait(lambda: statuses[-1].state == "faulted")
        cycles = statuses[-1].cycles
        graph.wait(lambda: statuses[-1].cycles > cycles + 20)
        with pytest.raises(DepError, match="no fresh motor_targets"):
            graph.client.trigger("arm/enable")
    finally:
        controller.send_signal(signal.SIGCONT)
    graph.wait(lambda: statuses[-1].cycles > cycles + 100)
    assert statuses[-1].state == "faulted"
    assert statuses[-1].missed_cycles >= 10

    def entries():
        ours = graph.graph.namespace[1:]
        return {e.name.split(": ")[1]: e for r in reports for e in r.status if ours in e.name}

    graph.wait(lambda: "guard" in entries() and entries()["guard"].level == b"\x02")
    assert set(DEFAULT_MUSCLES) < set(entries())
    # Paused, the targets stay fresh however busy the machine is.
    graph.client.call(SetBool, "sim/pause", data=True)
    graph.wait(lambda: statuses[-1].paused)
    assert "blends in" in graph.client.trigger("arm/enable")
    assert "already" in graph.client.trigger("arm/enable")


def test_a_robot_that_shares_a_simulators_namespace_gets_no_answers(start_graph):
    graph = start_graph(only=LOOP)
    statuses = graph.record(ArmStatus, "arm/status")
    robot = Robot(graph)  # Only now: a bridge that found it there would refuse to start.
    graph.wait(lambda: robot.answers)

    def send():
        robot.stamp += STEP
        robot.send(robot.messages())

    graph.wait(resending(send, lambda: "other than the bridge" in graph.log))
    graph.wait(resending(send, lambda: statuses and statuses[-1].state == "faulted"))
    assert max(answer.header.stamp.sec for answer in robot.answers) < 1000


def test_the_clock_ticks_once_a_cycle(start_graph):
    graph = start_graph(only=LOOP, lockstep=True, paused=True)
    simulation, clocks = graph.simulation(), graph.record(Clock, "clock")
    simulation.run(1)
    simulation.run(1.1)
    ticks = {nanoseconds(tick.clock) for tick in clocks}
    assert sum(1e9 < tick <= 2e9 for tick in ticks) == 100


def test_lock_step_gives_up_on_a_silent_controller(start_graph):
    graph = start_graph(only=["arm_bridge"], lockstep=True)
    puppeteer = Puppeteer(graph)
    graph.wait(lambda: puppeteer.statuses and puppeteer.statuses[-1].cycles > 20)
    puppeteer.answer = None
    graph.wait(lambda: graph.supervisor.children["arm_bridge"].poll() == 1)
    assert "lock-step got no motor_targets for 5 s" in graph.log


def test_the_hand_can_be_pushed_dragged_and_put_back(start_graph):
    graph = start_graph(only=LOOP, scene="free", lockstep=True, paused=True)
    simulation, node = graph.simulation(), graph.client.node
    graph.client.configure(kappa=0)
    rest = simulation.run(2)[-1]
    force, point = WrenchStamped(), PointStamped()
    force.wrench.force.y, point.point.x, point.point.y, point.point.z = 10.0, 0.3, -0.1, -0.3
    for topic, message, side in (("sim/guide_force", force, 1), ("sim/guide_point", point, -1)):
        publisher = node.create_publisher(type(message), topic, SENDING)
        graph.wait(publisher.get_subscription_count)

        def moved(publisher=publisher, message=message, side=side):
            publisher.publish(message)
            return side * (simulation.run(0.1)[-1] - rest)[1] > 0.02

        graph.wait(moved)
        assert_allclose(simulation.run(4)[-1], rest, atol=0.005)  # It has lapsed.

    point.point.x = np.nan
    graph.wait(resending(lambda: publisher.publish(point), lambda: "dropped: (nan" in graph.log))
    clocks = graph.record(Clock, "clock")
    graph.wait(resending(lambda: graph.client.trigger("sim/reset"), lambda: clocks))
    graph.wait(lambda: simulation.status.reason == "the world was reset")
    assert_array_equal(
        [nanoseconds(clocks[-1].clock), nanoseconds(simulation.status.header.stamp)], 0
    )


IN_MILLIMETRES = """
import time
import numpy as np
from dep_controller.arm.body import Body, Reading

class Mine(Body):
    def __init__(self, arm, port):
        self.millimetres = np.full(9, 1.0)

    def read(self):
        return Reading(time.monotonic(), self.millimetres / 1000, np.full(9, 50.0), np.zeros(9))

    def write(self, targets):
        targets *= 1000
        self.millimetres = targets
"""


def test_a_body_that_converts_its_targets_in_place_stays_within_the_limits(start_graph, tmp_path):
    (tmp_path / "mine.py").write_text(IN_MILLIMETRES)
    graph = start_graph(arm=f"{tmp_path / 'mine.py'}:Mine", only=LOOP)
    lengths = graph.record(JointState, "tendon_lengths")
    graph.wait(lambda: graph.client.request(Trigger, "arm/enable").success)
    count = len(lengths)
    graph.wait(lambda: len(lengths) > count + 30)
    assert np.abs([message.position for message in lengths]).max() < 0.03
