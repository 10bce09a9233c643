import resource
import signal
import time
from collections import defaultdict

import numpy as np
import psutil
import pytest
from rosbags.highlevel import AnyReader
from support.command import dep

from dep_controller import DepError
from dep_controller.nodes.graph import Graph
from dep_controller.recording.figure import draw
from dep_controller.recording.recording import Recording
from dep_controller.recording.summary import Summary

pytestmark = pytest.mark.ros


def read_independently(path):
    """Every message by topic, decoded from nothing but the file's own definitions."""
    messages = defaultdict(list)
    with AnyReader([path]) as reader:
        for source, _, data in reader.messages():
            messages[source.topic].append(reader.deserialize(data, source.msgtype))
        assert reader.message_count == sum(map(len, messages.values()))
    return messages


def wait_for_recording(running, path, condition, meanwhile=lambda: None):
    def recorded():
        meanwhile()
        time.sleep(0.2)
        try:
            return condition(Recording.load(path))
        except DepError:
            return False

    running.wait(recorded)


def step_until_heard(running, simulation, path):
    """Discovery takes a moment, topic by topic."""
    wait_for_recording(running, path, lambda r: len(r.hand.time) > 1, lambda: simulation.run(0.01))


def test_a_run_is_recorded_whole(start_graph, namespace, tmp_path):
    from dep_controller.srv import RecallSnapshot, SaveSnapshot

    path = tmp_path / "run.mcap"
    running = start_graph(lockstep=True, paused=True, record=str(path))
    simulation, client = running.simulation(), running.client
    step_until_heard(running, simulation, path)
    simulation.guide("clockwise", 1.0)
    first = simulation.run(1.0)
    running.wait(lambda: client.node.count_subscribers("snapshots/events"))
    client.call(SaveSnapshot, "snapshots/save", name="wipe")
    wait_for_recording(running, path, lambda recording: recording.events)
    client.configure(kappa=0.25)
    second = simulation.run(0.5)
    client.call(RecallSnapshot, "snapshots/recall", name="wipe")
    client.trigger("arm/stop")
    wait_for_recording(running, path, lambda recording: len(recording.events) >= 6)
    running.supervisor.close()

    messages = {k.removeprefix(f"{namespace}/"): v for k, v in read_independently(path).items()}
    assert f"Recorded {sum(map(len, messages.values())):,} messages" in running.log
    assert [(e.action, e.name) for e in messages["snapshots/events"]][:2] == [
        ("save", "wipe"),
        ("recall", "wipe"),
    ]
    assert messages["arm/status"][0].muscles[-1] == "elbow_extensor"
    assert messages["dep/status"][-1].cycles == simulation.status.cycles
    assert messages["dep/weights"][-1].data.shape == (9 * 18,)
    settings = {p.name: p.value for e in messages["/parameter_events"] for p in e.new_parameters}
    assert (settings["scene"].string_value, settings["rate"].double_value) == ("table", 100)

    recording = Recording.load(path)
    assert np.array_equal(recording.hand.values[-150:], np.vstack((first, second)))
    assert np.array_equal(recording.weights.values[-1].ravel(), messages["dep/weights"][-1].data)
    events = {text: time for time, text in recording.events}
    assert events["recall wipe"] - events["save wipe"] == pytest.approx(0.5)
    assert {"kappa = 0.25", "learning = False", "holding: stopped on request"} <= events.keys()
    assert draw(Summary.of([recording]), "run").axes[8].get_ylabel() == "C, row by row"


def test_a_kill_or_a_full_disk_ends_a_recording_and_not_the_arm(start_graph, tmp_path):
    from dep_controller.nodes.recorder import INTERVAL
    from dep_controller.nodes.supervisor import Supervisor

    assert INTERVAL <= 0.5  # The waits below are patient, so they do not bound what a kill loses.
    full, killed = tmp_path / "full.mcap", tmp_path / "killed.mcap"
    running = start_graph(lockstep=True, paused=True, record=str(full))
    with Supervisor([running.graph.onlooker("second", "record", killed)]) as second:
        simulation = running.simulation()
        step_until_heard(running, simulation, killed)
        last = simulation.run(0.5)[-1]
        for path in (full, killed):  # Nothing more comes to push the last readings out.
            wait_for_recording(running, path, lambda r: np.array_equal(r.hand.values[-1], last))
        second.children["second"].send_signal(signal.SIGKILL)

    recorder, room = running.supervisor.children["recorder"], full.stat().st_size + 5000
    psutil.Process(recorder.pid).rlimit(resource.RLIMIT_FSIZE, (room, room))
    simulation.run(1.0)
    running.wait(lambda: recorder.poll() is not None)
    assert "full.mcap: File too large. The recording ends here" in running.log
    assert len(simulation.run(0.5)) == 50
    assert simulation.status.state == "enabled"
    assert not running.supervisor.finished()
    for path in (full, killed):
        hands = read_independently(path)[f"{running.graph.namespace}/sim/hand"]
        assert last[0] in [message.point.x for message in hands]
        assert not Recording.load(path).problem


def test_a_bad_destination_is_refused_before_anything_starts(tmp_path):
    (taken := tmp_path / "taken.mcap").write_text("precious")
    for path, cause in ((taken, "exists"), ("a.bag", ".mcap"), (tmp_path / "no/a.mcap", "folder")):
        with pytest.raises(DepError, match=cause):
            Graph.from_launch({"record": str(path), "namespace": "refused"}).processes()
    assert "exists already" in dep("record", taken).stderr
    assert taken.read_text() == "precious"
