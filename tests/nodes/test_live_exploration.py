"""Exploration switched on in a running graph."""

import signal
import subprocess

import pytest
from support.command import DEP, dep

from dep_controller import DepError
from dep_controller.msg import DepStatus
from dep_controller.snapshots.store import Store
from dep_controller.srv import RecallSnapshot


def test_finds_are_saved_and_a_recall_ends_the_exploration(start_graph):
    graph = start_graph(lockstep=True)
    client, store = graph.client, Store(graph.graph.snapshots)
    assert client.setting("explore") is False
    with pytest.raises(DepError):
        client.configure(explore="perhaps")

    command = [*DEP, "explore", "--live", "--namespace", graph.graph.namespace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as live:
        try:
            assert live.stdout.readline().startswith("saved ")
            assert client.receive(DepStatus, "dep/status").mode == DepStatus.EXPLORING
        finally:
            live.send_signal(signal.SIGTERM)
    assert client.setting("explore") is False
    name = store.names()[0]
    assert store.load(name).weights.any()

    assert dep("set", "explore=true", "--namespace", graph.graph.namespace).returncode == 0
    assert client.setting("explore") is True
    answer = client.call(RecallSnapshot, "snapshots/recall", name=name, keep_learning=True)
    assert "exploration has ended" in answer.message
    graph.wait(lambda: client.setting("explore") is False)
