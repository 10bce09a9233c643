"""A graph of real processes, and a client to it."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dep_controller.nodes.client import Client
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.simulation_client import RECORDING, SimulationClient
from dep_controller.nodes.supervisor import Supervisor

PATIENCE = 60.0  # s; only a failing test waits this long.


@dataclass
class Running:
    graph: Graph
    supervisor: Supervisor
    client: Client
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text()

    def record(self, kind, topic):
        """A list that fills with a topic's messages whenever the client waits."""
        messages = []
        subscription = self.client.node.create_subscription(kind, topic, messages.append, RECORDING)
        self.wait(subscription.get_publisher_count)
        return messages

    def wait(self, condition):
        self.client.wait(condition, "the condition did not come true")

    def simulation(self):
        """For a simulator that was started paused."""
        return SimulationClient(self.client, self.supervisor.finished)


@contextmanager
def running_graph(folder, only=None, **arguments):
    """`only` names the processes to start, if not all."""
    defaults = {"namespace": f"test_{uuid.uuid4().hex[:8]}", "snapshots": str(folder / "snapshots")}
    graph = Graph.from_launch(defaults | arguments)
    processes = [process for process in graph.processes() if not only or process.name in only]
    log_file = folder / f"{uuid.uuid4().hex[:8]}.log"
    try:
        with (
            log_file.open("a") as log,
            Supervisor(processes, log) as supervisor,
            Client(graph.namespace, timeout=PATIENCE) as client,
        ):
            yield Running(graph, supervisor, client, log_file)
    finally:
        print(log_file.read_text())  # pytest shows it if the test fails.
    assert "Traceback" not in log_file.read_text()
