from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.command import dep

from dep_controller.arm.arm_file import DEFAULT_MUSCLES
from dep_controller.arm.player import PATIENCE, Player, cycle_of
from dep_controller.errors import DepError
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import Shape, longest_slack, peak_frequency
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.compose import blend, varied
from dep_controller.snapshots.sequence import MAX_STEPS, Score, Sequence
from dep_controller.snapshots.store import Store


@pytest.fixture(scope="module")
def taught():
    modes = {}
    for pattern in ("clockwise", "fore-aft"):
        loop = Loop.in_mujoco()
        loop.teach(pattern)
        loop.run(3)
        modes[pattern] = loop.policy.capture()
    return modes


@pytest.fixture
def store(taught, tmp_path):
    store = Store(tmp_path / "snapshots")
    for name, mode in taught.items():
        store.save(name, mode)
    return store


def motion(mode):
    loop = Loop.in_mujoco(seed=1)
    loop.policy.recall(mode)
    trace = loop.run(14)
    assert longest_slack(trace.tensions, 100) <= 0.05
    return Shape.of(trace.hand[-400:]), peak_frequency(trace.hand[-600:], 100)


def test_amplitude_and_tempo_change_the_motion_and_keep_its_pattern(taught):
    circle = taught["clockwise"]
    (whole, pace), (half, _), (slow, slow_pace), (quick, quick_pace) = (
        motion(varied(circle, **manner))
        for manner in ({}, {"amplitude": 0.6}, {"tempo": 0.7}, {"tempo": 1.3})
    )
    assert {shape.pattern for shape in (whole, half, slow, quick)} == {"clockwise"}
    assert 0.45 < half.size / whole.size < 0.75
    assert slow_pace / pace < 0.85
    assert quick_pace / pace > 1.1


def test_a_blend_moves_between_its_parts(taught):
    circle, mixed, line = (
        motion(blend(taught, {"clockwise": share, "fore-aft": 1 - share}))[0]
        for share in (1, 0.5, 0)
    )
    assert circle.circulation < mixed.circulation < line.circulation - 0.1
    assert mixed.size > 0.7 * min(circle.size, line.size)


@given(st.floats(0.01, 100), st.floats(0.01, 100), st.permutations(DEFAULT_MUSCLES))
def test_a_blend_keeps_the_gain_and_goes_by_ratios_and_muscle_names(taught, a, b, order):
    mixed = blend(taught, {"clockwise": a, "fore-aft": b})
    reordered = taught | {"fore-aft": taught["fore-aft"].for_muscles(tuple(order))}
    same = blend(reordered, {"clockwise": 3 * a, "fore-aft": 3 * b})
    np.testing.assert_allclose(same.weights, mixed.weights, atol=1e-12)
    assert np.linalg.norm(mixed.weights) == pytest.approx(Settings().kappa, rel=0.01)


def test_modes_that_do_not_mix_are_refused(taught):
    circle = taught["clockwise"]
    for other, cause in (
        (replace(circle, weights=-circle.weights), "cancel each other out"),
        (replace(circle, settings=circle.settings.changed(norm="row")), "differ in norm"),
    ):
        with pytest.raises(DepError, match=cause):
            blend({"a": circle, "b": other}, {"a": 1, "b": 1})


def player_of(store, text):
    policy = Loop.in_mujoco().policy
    player = Player(policy)
    player.start(Score.from_text(*Sequence.from_yaml(text).load(store).to_text()))
    return policy, player


def events(player, lengths):
    found = ((step, player.step(np.full(9, length))) for step, length in enumerate(lengths))
    return [(step, event.action, event.name) for step, event in found if event]


def test_a_sequence_switches_on_time_and_waits_for_the_first_enable(store):
    policy, player = player_of(
        store,
        "repeat: 2\nsteps: [{snapshot: clockwise, seconds: 2}, {snapshot: fore-aft, seconds: 1}]",
    )
    policy.arm_enabled = False
    assert events(player, np.zeros(500)) == []
    policy.arm_enabled = True
    assert events(player, np.zeros(700)) == [
        (0, "recall", "clockwise"),
        (200, "recall", "fore-aft"),
        (300, "recall", "clockwise"),
        (500, "recall", "fore-aft"),
        (600, "finish", "fore-aft"),
    ]
    np.testing.assert_array_equal(policy.controller.final_weights, store.load("fore-aft").weights)


@pytest.mark.parametrize("stopped", [True, False])
def test_a_stop_or_a_changed_setting_ends_a_sequence(store, stopped):
    policy, player = player_of(store, "repeat: 9\nsteps: [{snapshot: clockwise, seconds: 1}]")
    events(player, np.zeros(50))
    if stopped:
        policy.arm_enabled = False
    else:
        policy.controller.configure(kappa=0)
    assert events(player, np.zeros(10)) == [(0, "abandon", "")]
    policy.arm_enabled = True
    assert events(player, np.zeros(300)) == []


@pytest.mark.parametrize("phase", [0, 0.25, 0.6, 1])
@pytest.mark.parametrize("period", [73.4, 250])
def test_a_switch_comes_at_its_phase(store, phase, period):
    text = f"steps: [{{snapshot: clockwise, at: {{muscle: shoulder_2, phase: {phase}}}}}]"
    _, player = player_of(store, text)
    angles = 2 * np.pi * np.arange(1500) / period
    lengths = 0.005 + 0.01 * np.sin(angles) + 0.0002 * np.sin(13 * angles)
    step, action, _ = events(player, lengths)[0]
    assert action == "recall"
    assert abs((step / period - phase + 0.5) % 1 - 0.5) < 0.04


def test_an_arm_with_no_rhythm_is_not_switched(store):
    policy, player = player_of(store, "steps: [{snapshot: clockwise, at: {muscle: shoulder_2}}]")
    noise = np.random.default_rng(0).normal(0, 1e-5, round(PATIENCE * 100) + 5)
    assert [action for _, action, _ in events(player, noise)] == ["abandon"]
    assert not policy.controller.recalled
    assert cycle_of(np.append(np.sin(np.arange(600) / 10), np.zeros(200)), 0.01) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("steps: []", "length >= 1"),
        ("steps: [{snapshot: clockwise}, {snapshot: fore-aft}]", r"steps\[0\]: missing seconds"),
        ("steps: [{snapshot: clockwise, seconds: 2}, {snapshot: foreaft}]", "mean 'fore-aft'"),
        ("steps: [{snapshot: clockwise, tempi: 2}]", "mean 'tempo'"),
        ("steps: [{snapshot: clockwise, amplitude: 1.5}]", r"steps\[0\]: amplitude"),
        ("steps: [{snapshot: clockwise, tempo: .nan}]", "tempo"),
        ("steps: [{snapshot: clockwise, seconds: 1, transition: 2}]", "at least the transition"),
        ("steps: [{snapshot: clockwise, blend: {fore-aft: 1}}]", "either"),
        ("steps: [{blend: {fore-aft: 0}}]", "above 0"),
        ("steps: [{snapshot: ../clockwise}]", "cannot name a snapshot"),
        ("steps: [{snapshot: clockwise, at: {muscle: elbow}}]", "unknown muscle"),
        ("steps:" + "\n- {snapshot: clockwise, seconds: 1}" * (MAX_STEPS + 1), "length <= "),
    ],
)
def test_a_sequence_is_checked_whole(store, text, cause):
    with pytest.raises(DepError, match=cause):
        Sequence.from_yaml(text).load(store)


def test_blend_and_check_work_with_no_graph(store, tmp_path):
    folder = ("--snapshots", store.folder)
    command = ("snapshot", "blend", "mix", "clockwise=3", "fore-aft", "--tempo", 2, *folder)
    assert dep(*command).returncode == 0
    assert store.load("mix").settings.delay == Settings().delay / 2
    assert "exists already" in dep(*command).stderr
    file = tmp_path / "show.yaml"
    file.write_bytes(
        b"\xef\xbb\xbfsteps:\r\n- snapshot: mix\r\n  seconds: 1e1\r\n\r\nrepeat: 3\r\n"
    )
    assert "3 x 1 steps, 30 s" in dep("snapshot", "sequence", file, "--check", *folder).stdout


@pytest.mark.ros
def test_the_services_play_on_a_running_graph(store, start_graph):
    from dep_controller.msg import SnapshotEvent
    from dep_controller.srv import BlendSnapshots, PlayMode, PlaySequence, RecallSnapshot

    graph = start_graph(paused="true", lockstep="true")
    client, simulation = graph.client, graph.simulation()
    heard = graph.record(SnapshotEvent, "snapshots/events")
    graph.wait(lambda: client.node.count_publishers("snapshots/events") == 2)
    client.call(BlendSnapshots, "snapshots/blend", name="mix", names=["clockwise", "fore-aft"])
    assert "mix" in store.names()

    steps = "steps:\n- {snapshot: clockwise, seconds: 6}\n"
    refused = client.request(PlaySequence, "snapshots/sequence", yaml=steps + "- snapshot: gone")
    assert "steps[1]" in refused.message
    assert Shape.of(simulation.run(0.5)).pattern == "rest"

    steps += "- {snapshot: fore-aft, seconds: 20, at: {muscle: shoulder_2}}\n- snapshot: mix"
    client.call(PlaySequence, "snapshots/sequence", yaml=steps)
    assert Shape.of(simulation.run(6)[-200:]).pattern == "clockwise"
    assert Shape.of(simulation.run(8)[-200:]).pattern == "fore-aft"
    graph.wait(lambda: [e.name for e in heard if e.action == "recall"] == ["clockwise", "fore-aft"])

    client.call(RecallSnapshot, "snapshots/recall", name="clockwise")
    assert client.trigger("snapshots/stop") == "no sequence is playing"
    client.call(PlayMode, "snapshots/play", names=["mix"], muscle="shoulder_2", phase=0.5)
    assert client.trigger("snapshots/stop").startswith("stopped")
