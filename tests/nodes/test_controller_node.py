"""The controller and the snapshot service, on somebody else's robot."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock
from support.command import dep
from support.graph import running_graph
from support.robot import STEP, Robot, resending

from dep_controller import Dep, DepError, Snapshot
from dep_controller.arm.arm_file import DEFAULT_MUSCLES
from dep_controller.msg import DepStatus, Weights
from dep_controller.nodes.wire import LISTENING, nanoseconds, stamp_at
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.packed import unpack
from dep_controller.snapshots.store import Store
from dep_controller.srv import CaptureMode, RecallSnapshot, SaveSnapshot


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running_graph(
        tmp_path_factory.mktemp("graph"), arm="external", preset="arm-paper"
    ) as graph:
        yield Robot(graph)


@pytest.fixture
def robot(shared):
    """In full swing, with the paper's settings."""
    shared.graph.client.configure(kappa=0.5, delay=0.5, regularization=1e-4, learning=True)
    shared.run(150)
    return shared


def mode_of(robot):
    return unpack(robot.graph.client.call(CaptureMode, "dep/capture").snapshot)


def test_best_effort_readings_in_any_order_give_the_rules_answer(start_graph):
    graph = start_graph(arm="external", preset="arm-paper", only=["dep_controller"])
    graph.wait(lambda: "spring_sensors: no messages arrive" in graph.log)
    assert "tendon_lengths: no messages arrive" in graph.log
    robot, rule = Robot(graph, LISTENING), Dep(9, preset="arm-paper")
    for _ in range(80):
        robot.stamp += STEP
        (lengths, tensions), pair = robot.state(), robot.messages()
        pair[0].name = ["gripper", *DEFAULT_MUSCLES[::-1]]
        pair[0].position = [np.nan, *lengths[::-1].tolist()]
        expected = 0.022 * rule.step(lengths / 0.022 + tensions / 276 - 0.1)
        assert_allclose(robot.exchange(pair), expected, atol=1e-12)
    assert robot.answers[-1].name == list(DEFAULT_MUSCLES)
    weights = graph.client.receive(Weights, "dep/weights")
    assert_allclose(np.reshape(weights.data, (weights.rows, weights.columns)), rule.weights)


def test_a_repeated_stamp_gets_the_same_answer_and_teaches_nothing(robot):
    first, before = robot.exchange(), mode_of(robot).C
    assert_array_equal(robot.exchange(), first)
    assert_array_equal(mode_of(robot).C, before)


@pytest.mark.parametrize("leap", [333 * STEP, -333 * STEP])
def test_a_gap_is_not_a_velocity(robot, leap):
    before = mode_of(robot).C
    robot.stamp += leap
    robot.exchange()
    assert abs(mode_of(robot).C - before).max() < 0.05 * abs(before).max()


@pytest.mark.parametrize(
    ("side", "field", "spoil", "warning"),
    [
        (0, "position", lambda v: v[:8], "9 names but 8 values in position"),
        (1, "effort", lambda _: [], "9 names but 0 values in effort"),
        (0, "name", lambda v: [*v[:8], "wrist"], "no value for elbow_extensor"),
        (1, "name", lambda v: [*v[:8], v[0]], "shoulder_1 is listed twice"),
        (0, "position", lambda v: [np.nan, *v[1:]], "position of shoulder_1 is nan"),
        (1, "effort", lambda v: [*v[:8], np.inf], "effort of elbow_extensor is inf"),
        (0, "position", lambda v: [*v[:8], 1e200], "position of elbow_extensor is 1e+200"),
    ],
)
def test_bad_readings_are_named_and_become_neither_motion_nor_c(robot, side, field, spoil, warning):
    before = mode_of(robot).C
    robot.stamp += STEP
    pair = robot.messages()
    setattr(pair[side], field, spoil(list(getattr(pair[side], field))))
    robot.graph.wait(resending(lambda: robot.send(pair), lambda: warning in robot.graph.log))
    assert_array_equal(mode_of(robot).C, before)
    assert robot.stamp not in [nanoseconds(answer.header.stamp) for answer in robot.answers]
    assert np.isfinite(robot.run(2)).all()


def test_readings_at_a_kilohertz_are_answered_a_hundred_times_a_second(robot):
    client = robot.graph.client
    before = client.receive(DepStatus, "dep/status").cycles
    for _ in range(50):
        for _ in range(10):
            robot.stamp += STEP // 10
            robot.send(robot.messages())
        robot.stamp += STEP
        robot.exchange()
    # Twenty milliseconds a round; a reading that is lost on the way can only lower the count.
    assert 50 <= client.receive(DepStatus, "dep/status").cycles - before <= 102


def test_readings_too_slow_to_learn_from_are_reported(robot):
    def send():
        robot.stamp += 13 * STEP
        robot.send(robot.messages())

    robot.graph.wait(resending(send, lambda: "nothing is learned" in robot.graph.log))


def test_a_kilohertz_clock_does_not_disturb_the_answers(robot):
    clock = robot.graph.client.node.create_publisher(Clock, "/clock", 10)
    robot.graph.client.configure(use_sim_time=True)
    for _ in range(50):
        for tick in range(10):
            clock.publish(Clock(clock=stamp_at(robot.stamp + tick * STEP // 10)))
        assert robot.run(1).any()
    robot.graph.client.configure(use_sim_time=False)


def test_every_setting_is_a_described_parameter(robot):
    names = list(Settings.__struct_fields__)
    service = "dep_controller/describe_parameters"
    found = robot.graph.client.request(DescribeParameters, service, names=names).descriptors
    assert all(descriptor.description for descriptor in found)
    limits = found[names.index("delay")].floating_point_range[0]
    assert (limits.from_value, limits.to_value) == (0, 10)


def test_parameters_take_numbers_in_any_spelling_and_refuse_the_rest(robot):
    client = robot.graph.client
    client.configure(kappa=2, regularization="1e-3")
    for bad in ({"tau": -1.0}, {"tau": 0.002}, {"kappa": np.nan}, {"delay": "x"}, {"rate": 50.0}):
        with pytest.raises(DepError, match=next(iter(bad))):
            client.configure(lag=0.2, **bad)
    settings = mode_of(robot).settings
    assert (settings.kappa, settings.regularization, settings.lag) == (2.0, 0.001, 0.08)
    assert client.setting("kappa") == 2.0


def test_live_changes_make_no_jump_and_learning_can_be_frozen(robot):
    steady = abs(np.diff(robot.run(130), axis=0)).max()
    targets = [robot.run(1)]
    for change in ({"delay": 0.9}, {"learning": False}, {"delay": 0.2}):
        robot.graph.client.configure(**change)
        targets.append(robot.run(60))
    assert abs(np.diff(np.vstack(targets), axis=0)).max() < 2 * steady
    frozen = mode_of(robot).C
    robot.run(20)
    assert_array_equal(mode_of(robot).C, frozen)


def test_a_recall_brings_back_matrix_and_settings_and_freezes_them(robot):
    client = robot.graph.client
    saved = Snapshot.load(client.call(SaveSnapshot, "snapshots/save", name="kept").path)
    client.configure(delay=0.3)
    robot.run(50)
    message = client.call(RecallSnapshot, "snapshots/recall", name="kept").message
    assert "delay changes from 0.3 to 0.5" in message
    robot.run(99)
    assert client.receive(DepStatus, "dep/status").blending
    robot.run(50)
    status = client.receive(DepStatus, "dep/status")
    assert (status.mode in ("frozen", "waiting"), status.snapshot) == (True, "kept")
    assert_array_equal(client.receive(Weights, "dep/weights").data, saved.weights.ravel())
    assert (client.setting("delay"), client.setting("learning")) == (0.5, False)
    client.call(RecallSnapshot, "snapshots/recall", name="kept", keep_learning=True)
    robot.run(5)
    assert not np.array_equal(mode_of(robot).C, saved.C)


def test_twenty_saves_and_recalls_while_it_runs(robot):
    client = robot.graph.client
    for _ in range(20):
        for kind, name, request in (
            (SaveSnapshot, "snapshots/save", {"overwrite": True}),
            (RecallSnapshot, "snapshots/recall", {"keep_learning": True}),
        ):
            service = client.connect(kind, name)
            robot.graph.wait(service.service_is_ready)
            call = service.call_async(kind.Request(name="again", **request))
            robot.run(3)
            robot.graph.wait(call.done)
            assert call.result().success


def test_refusals_give_their_cause_and_leave_the_matrix_alone(robot):
    client, store = robot.graph.client, Store(robot.graph.graph.snapshots)
    before = mode_of(robot)
    text = store.save("whole", before).read_text()
    store.path("cut").write_text(text[:900])
    store.path("alien").write_text(text.replace("elbow_flexor", "wrist"))
    for name, transition, cause in (
        ("cut", 1.0, "damaged"),
        ("alien", 1.0, "wrist.*elbow_flexor"),
        ("absent", 1.0, "unknown snapshot 'absent'"),
        ("../whole", 1.0, "cannot name a snapshot"),
        ("whole", -1.0, "transition"),
    ):
        with pytest.raises(DepError, match=cause):
            client.call(RecallSnapshot, "snapshots/recall", name=name, transition=transition)
    with pytest.raises(DepError, match="exists already"):
        client.call(SaveSnapshot, "snapshots/save", name="whole")
    assert_array_equal(mode_of(robot).weights, before.weights)
    assert mode_of(robot).settings == before.settings


def test_the_commands_reach_the_graph_and_its_folder(robot):
    here = ("--namespace", robot.graph.graph.namespace)
    assert dep("set", "kappa=1", *here).returncode == 0
    assert dep("snapshot", "save", "by hand", "--note", "wide", *here).stdout.startswith("saved /")
    assert "wide" in dep("snapshot", "list", *here).stdout
    assert "over 2 s" in dep("snapshot", "recall", "by hand", "--transition", 2, *here).stdout
    assert dep("snapshot", "delete", "by hand", *here).returncode == 0
    assert dep("reset", *here).returncode == 0
    assert (mode_of(robot).settings.kappa, mode_of(robot).C.any()) == (1, False)
    assert "its matrix is zero" in dep("snapshot", "save", "nothing", *here).stdout


def test_a_slow_disk_does_not_hold_up_the_targets(robot):
    service = robot.graph.supervisor.children["snapshot_service"]
    saving = robot.graph.client.connect(SaveSnapshot, "snapshots/save")
    robot.graph.wait(saving.service_is_ready)
    service.send_signal(signal.SIGSTOP)
    try:
        call = saving.call_async(SaveSnapshot.Request(name="slow"))
        assert len(robot.run(100)) == 100
        assert not call.done()
    finally:
        service.send_signal(signal.SIGCONT)
    robot.graph.wait(call.done)
    assert call.result().success


def test_a_recall_that_a_stalled_controller_missed_does_not_happen_later(robot):
    client, controller = robot.graph.client, robot.graph.supervisor.children["dep_controller"]
    client.call(SaveSnapshot, "snapshots/save", name="late")
    controller.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(DepError, match="did not answer"):
            client.call(RecallSnapshot, "snapshots/recall", name="late")
    finally:
        controller.send_signal(signal.SIGCONT)
    robot.run(20)
    assert client.setting("learning")


def test_saving_says_why_it_cannot(start_graph, tmp_path):
    alone = start_graph(arm="external", only=["snapshot_service"])
    with pytest.raises(DepError, match=r"nothing offered .*/dep/capture"):
        alone.client.call(SaveSnapshot, "snapshots/save", name="x")
    start_graph(
        arm="external", snapshots="/proc/unwritable", namespace=f"{alone.graph.namespace}/b"
    )
    alone.client.wait(lambda: alone.client.node.count_publishers("b/dep/status"), "no controller")
    with pytest.raises(DepError, match="/proc/unwritable: No such file"):
        alone.client.call(SaveSnapshot, "b/snapshots/save", name="x")
