"""Two arms in two namespaces that see each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sensor_msgs.msg import JointState
from support.robot import STEP, Robot

from dep_controller import DepError
from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.policy import Policy
from dep_controller.msg import Weights
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.readings import TOPICS
from dep_controller.nodes.wire import SENDING
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.packed import unpack
from dep_controller.snapshots.store import Store
from dep_controller.srv import CaptureMode, RecallSnapshot


def parameter_file(folder, **values):
    path = folder / "params.yaml"
    path.write_text(f"dep_controller:\n  ros__parameters: {values}\n")
    return str(path)


def partner_in(namespace):
    return {
        "partner_lengths": f"{namespace}/{TOPICS[0]}",
        "partner_springs": f"{namespace}/{TOPICS[1]}",
    }


def test_a_partner_is_seen_only_while_its_readings_are_sound(start_graph, tmp_path):
    params = parameter_file(tmp_path, **partner_in("/other"))
    graph = start_graph(arm="external", params_file=params)
    robot, client, alone = Robot(graph), graph.client, Policy(ArmFile(), Settings())
    topics = [client.node.create_publisher(JointState, f"/other/{t}", SENDING) for t in TOPICS]
    graph.wait(lambda: all(topic.get_subscription_count() for topic in topics))

    def run(steps, spoil=lambda lengths, springs: None):
        """How far each answer is from that of an arm alone."""
        for _ in range(steps):
            robot.stamp += STEP
            pair = robot.messages()
            pair[0].position = pair[0].position[::-1]
            spoil(*pair)
            for topic, message in zip(topics, pair, strict=True):
                topic.publish(message)
            yield abs(robot.exchange() - alone.step(*robot.state())).max()

    def in_millimetres(lengths, _):
        lengths.position = [1000 * length for length in lengths.position]

    def broken(_, springs):
        springs.effort[3] = np.nan

    def too_long(lengths, _):
        lengths.position[0] = 0.2

    def stand_still(*pair):
        for message in pair:
            message.header.stamp.sec = message.header.stamp.nanosec = 0

    for spoil in (in_millimetres, broken, too_long):
        assert_allclose(list(run(20, spoil)), 0, atol=1e-12)
    assert "/other/tendon_lengths: message dropped" in graph.log
    assert "/other/spring_sensors: message dropped: effort of shoulder_4 is nan" in graph.log

    assert max(run(120)) > 1e-3
    graph.wait(lambda: "the partner is seen" in graph.log)
    assert client.receive(Weights, "dep/weights").columns == 18
    with pytest.raises(DepError, match="relies on the partner"):
        client.call(CaptureMode, "dep/capture")
    with pytest.raises(DepError, match="cannot run with a partner"):
        client.configure(explore=True)
    for weight in (2, np.nan, "much"):
        with pytest.raises(DepError):
            client.configure(partner_weight=weight)

    client.configure(partner_weight=0)
    list(run(110))
    saved = client.call(CaptureMode, "dep/capture").snapshot
    assert unpack(saved).weights.shape == (9, 18)
    Store(graph.graph.snapshots).save("alone", unpack(saved))
    client.configure(partner_weight=-1, kappa=2)
    list(run(40, stand_still))
    graph.wait(lambda: "the partner is not seen" in graph.log.splitlines()[-1])
    list(run(40))
    recalled = client.call(RecallSnapshot, "snapshots/recall", name="alone")
    assert "the partner is ignored" in recalled.message


def test_an_arm_cannot_be_its_own_partner(start_graph, namespace, tmp_path):
    params = parameter_file(tmp_path, **partner_in(namespace))
    graph = start_graph(arm="external", params_file=params, only=["dep_controller"])
    graph.wait(lambda: "is this arm's own topic" in graph.log)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"partner_lengths": "/b/tendon_lengths"}, "name both topics"),
        (partner_in("/b c"), "is not a topic"),
        (partner_in("/b") | {"partner_weight": 2}, "partner_weight"),
        (partner_in("/b") | {"partner_delay": -1}, "partner_delay"),
        (partner_in("/b") | {"explore": True}, "cannot run with a partner"),
    ],
)
def test_bad_parameters_stop_the_start(values, cause, namespace, tmp_path):
    given = {"params_file": parameter_file(tmp_path, **values), "namespace": namespace}
    with pytest.raises(DepError, match=cause):
        Graph.from_launch(given).processes()
