"""Time from readings to target through ROS: the controller beside a node that only echoes.

Both run at 100 Hz in processes of their own, and are asked in turn in the same run.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import numpy as np
import rclpy
from sensor_msgs.msg import JointState

from dep_controller.nodes.client import Client
from dep_controller.nodes.graph import Graph, Process
from dep_controller.nodes.place import URGENT_VARIABLE
from dep_controller.nodes.readings import TOPICS
from dep_controller.nodes.supervisor import Supervisor
from dep_controller.nodes.wire import LISTENING, SENDING, floats, nanoseconds, stamp_at

PERIOD = 0.01  # s
WARM_UP = 200  # cycles


def echo(namespace):
    """The least that a plain rclpy node can do: answer once both messages of a stamp are in."""
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    node = rclpy.create_node("echo", namespace=namespace)
    targets = node.create_publisher(JointState, "motor_targets", SENDING)
    latest = {}

    def take(topic, message):
        latest[topic] = message
        if len(latest) == 2 and latest[TOPICS[0]].header.stamp == latest[TOPICS[1]].header.stamp:
            targets.publish(latest[TOPICS[0]])

    for topic in TOPICS:
        node.create_subscription(JointState, topic, partial(take, topic), LISTENING)
    rclpy.spin(node)


class Probe:
    """Stands in for a bridge towards one node."""

    def __init__(self, client, namespace, muscles):
        self.client, self.muscles = client, muscles
        node = client.node
        self.topics = [
            node.create_publisher(JointState, f"{namespace}/{t}", SENDING) for t in TOPICS
        ]
        node.create_subscription(JointState, f"{namespace}/motor_targets", self.take, LISTENING)
        self.answer = (None, 0.0)

    def take(self, message):
        self.answer = (nanoseconds(message.header.stamp), time.perf_counter())

    def ask(self, cycle):
        """Seconds from the first reading's publication to the target's arrival."""
        stamp = round(cycle * PERIOD * 1e9)
        wave = np.sin(2 * np.pi * cycle * PERIOD + np.arange(len(self.muscles)))
        lengths = JointState(name=self.muscles, position=floats(0.01 * wave))
        springs = JointState(name=self.muscles, position=lengths.position, effort=floats(40 + wave))
        lengths.header.stamp = springs.header.stamp = stamp_at(stamp)
        started = time.perf_counter()
        self.topics[0].publish(lengths)
        self.topics[1].publish(springs)
        self.client.wait(lambda: self.answer[0] == stamp, "no answer")
        return self.answer[1] - started

    def connect(self):
        self.client.wait(
            lambda: all(t.get_subscription_count() for t in self.topics), "no node", 60
        )
        time.sleep(1)  # Its answers need their own match.


def measure(count, cycles, folder):
    muscles = [f"muscle_{index}" for index in range(count)]
    arm_file = folder / "arm.yaml"
    arm_file.write_text(f"muscles: {muscles}")
    base = f"/latency_{os.getpid()}_{count}"
    graph = Graph.from_launch(
        {"arm": "external", "arm_file": str(arm_file), "namespace": f"{base}/dep"}
    )
    controller = graph.processes()[0]
    del controller.environment[URGENT_VARIABLE]  # The echo has no priority either.
    plain = Process("echo", [sys.executable, __file__, "--echo", f"{base}/echo"], controller[2])
    with Supervisor([controller, plain]), Client(base) as client:
        probes = [Probe(client, f"{base}/{name}", muscles) for name in ("echo", "dep")]
        for probe in probes:
            probe.connect()
        times, due = np.empty((WARM_UP + cycles, 2)), time.perf_counter()
        for cycle, row in enumerate(times):
            for index, probe in enumerate(probes):
                due = max(due + PERIOD / 2, time.perf_counter())
                time.sleep(max(0, due - time.perf_counter()))
                row[index] = probe.ask(cycle + 1)
    return times[WARM_UP:]


@click.command(help=__doc__)
@click.option("--cycles", default=3000, show_default=True)
@click.option("--muscles", multiple=True, default=(9, 120), show_default=True)
@click.option("--echo", "echo_namespace", hidden=True)
def main(cycles, muscles, echo_namespace):
    if echo_namespace:
        echo(echo_namespace)
    for count in muscles:
        with tempfile.TemporaryDirectory() as folder:
            times = measure(count, cycles, Path(folder))
        for label, share in (("median", 50), ("99th percentile", 99)):
            plain, ours = 1000 * np.percentile(times, share, axis=0)
            print(
                f"{count} muscles, {label}: {ours / plain:.2f} times the echo's "
                f"({ours:.3f} ms against {plain:.3f} ms)"
            )


if __name__ == "__main__":
    main()
