"""Somebody else's robot, which speaks the three topics."""

import time

import numpy as np
from sensor_msgs.msg import JointState

from dep_controller.arm.arm_file import DEFAULT_MUSCLES
from dep_controller.nodes.readings import TOPICS
from dep_controller.nodes.wire import SENDING, nanoseconds, stamp_at

STEP = 10_000_000  # ns


def resending(send, done):
    """A condition to wait for, which sends again while a best-effort message may be lost."""
    last = -np.inf

    def condition():
        nonlocal last
        if not done() and time.monotonic() - last > 0.2:
            last = time.monotonic()
            send()
        return done()

    return condition


class Robot:
    def __init__(self, graph, qos=SENDING):
        self.graph, self.stamp = graph, 1_800_000_000 * 10**9
        self.topics = [graph.client.node.create_publisher(JointState, t, qos) for t in TOPICS]
        self.answers = graph.record(JointState, "motor_targets")

    def state(self):
        """A rhythm: lengths and tensions."""
        angles = 5 * (self.stamp % 10**12) / 1e9 + np.arange(9)
        return 0.01 * np.sin(angles), 60 + 30 * np.cos(angles)

    def messages(self):
        lengths, tensions = self.state()
        pair = [
            JointState(name=DEFAULT_MUSCLES, position=lengths.tolist()),
            JointState(name=DEFAULT_MUSCLES, effort=tensions.tolist()),
        ]
        for message in pair:
            message.header.stamp = stamp_at(self.stamp)
        return pair

    def send(self, pair):
        for topic, message in zip(self.topics, pair, strict=True):
            topic.publish(message)

    def exchange(self, pair=None):
        """Send the present stamp's readings, and return the targets that answer them."""
        pair = pair or self.messages()
        self.answers.clear()

        def answered():
            return self.answers and nanoseconds(self.answers[-1].header.stamp) == self.stamp

        self.graph.wait(resending(lambda: self.send(pair), answered))
        return np.array(self.answers[-1].position)

    def run(self, steps):
        targets = []
        for _ in range(steps):
            self.stamp += STEP
            targets.append(self.exchange())
        return np.array(targets)
