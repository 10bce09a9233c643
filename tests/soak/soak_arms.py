"""The arms that the soak's researcher acts on: through the real graph, or in one process."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from rclpy.qos import QoSProfile
from support.graph import PATIENCE
from support.workshop import Workshop

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import longest_slack
from dep_controller.msg import ArmStatus, DepStatus
from dep_controller.myorobotics.emulated import GUIDING_FREQUENCY, ready_blocks
from dep_controller.myorobotics.emulator import Config
from dep_controller.nodes.client import Client
from dep_controller.nodes.sim_topics import LAPSE
from dep_controller.nodes.wire import LISTENING, SENDING, nanoseconds
from dep_controller.rule.settings import Settings
from dep_controller.sim.guide import FREQUENCY, lead, push
from dep_controller.srv import GuideHand, RecallSnapshot, SaveSnapshot, StepSimulation

LATEST = QoSProfile(depth=1)
ENABLE_TRIES = 10  # After a long stall the driver first asks each board whether it has rebooted.


class Sample(NamedTuple):
    """The worst so far, and the state now."""

    moment: float  # Equal for two samples that come from one report.
    slack: float  # s
    tension: float  # N
    lengths: np.ndarray


class PatientClient(Client):
    """Counts its waits where `Client` times them, so a suspension uses none of them up."""

    def __init__(self, namespace, supervisor):
        super().__init__(namespace)
        self.supervisor, self.suspended = supervisor, False

    def wait(self, condition, what, timeout=None):
        for _ in range(round(timeout or PATIENCE)):
            with suppress(DepError):
                return super().wait(condition, what, 1.0)
            self.supervisor.finished()
            if self.suspended:
                break
        raise DepError(what)


class OnGraph:
    """Real processes. In lock-step, time passes only within `run`."""

    def __init__(self, graph, supervisor):
        self.graph, self.supervisor = graph, supervisor
        self.first_settings = Settings.from_preset(graph.preset)
        self.client = None
        self._connect()
        signal.signal(signal.SIGCONT, lambda *_: setattr(self.client, "suspended", True))
        if not graph.lockstep:
            self.client.receive(DepStatus, "dep/status")
            self.client.wait(lambda: self.status.cycles > self.status.missed_cycles, "no answer")
            self.enable()
        self._start = self._stamp()

    @property
    def time(self):
        return self._stamp() - self._start

    @property
    def fault(self):
        return self.status.reason if self.status.state == ArmStatus.FAULTED else ""

    def run(self, seconds):
        end = self.time + seconds - 0.005

        def rest():
            if self.graph.lockstep and self.time < end:
                self.client.call(StepSimulation, "sim/step", seconds=end + 0.005 - self.time)
            self.client.wait(
                lambda: self.time >= end and self.status.paused == self.graph.lockstep,
                "time stands still",
                PATIENCE + seconds,
            )

        self._surely(rest)

    def push(self, force):
        message = WrenchStamped()
        message.wrench.force.x, message.wrench.force.y, message.wrench.force.z = force
        self._surely(lambda: self._force.publish(message))

    def guide(self, pattern, seconds):
        self._call(GuideHand, "sim/guide", pattern=pattern, seconds=seconds)

    def save(self, name):
        self._call(SaveSnapshot, "snapshots/save", name=name, overwrite=True)

    def recall(self, name, transition, keep_learning):
        fields = {"name": name, "transition": transition, "keep_learning": keep_learning}
        self._call(RecallSnapshot, "snapshots/recall", **fields)

    def configure(self, changes):
        self._surely(lambda: self.client.configure(**changes))

    def trigger(self, name):
        self._surely(lambda: self.client.trigger(name))

    def enable(self):
        for tries_left in reversed(range(ENABLE_TRIES)):
            try:
                self.trigger("arm/enable")
                break
            except DepError:
                if not tries_left:
                    raise
                self.run(1)
        self._surely(lambda: self.client.wait(lambda: not self.fault, "the fault stays"))

    def sample(self, final=False):
        """From the bridge's latest diagnostics, which cover every cycle before them."""
        least = self.status.cycles * final
        self._surely(
            lambda: self.client.wait(
                lambda: int(self._entries()[0]["cycles"]) >= least, "no diagnostics came"
            )
        )
        guard, *rest = self._entries()
        muscles = [values for values in rest if "tension (N)" in values]
        return Sample(
            int(guard["cycles"]),
            max(float(values["longest slack (s)"]) for values in muscles),
            max(float(values["peak tension (N)"]) for values in muscles),
            np.array([float(values["length (m)"]) for values in muscles]),
        )

    def memory(self):
        """Each node's own resident memory in MB, without the libraries that all share."""
        return {
            name: int(text.partition("RssAnon:")[2].split()[0]) / 1000
            for name, child in self.supervisor.children.items()
            if "RssAnon:" in (text := Path(f"/proc/{child.pid}/status").read_text())
        }

    def counts(self):
        dep = self._surely(lambda: self.client.receive(DepStatus, "dep/status"))
        return {
            "cycles": self.status.cycles,
            "missed": self.status.missed_cycles,
            "rejected": dep.rejected,
        }

    def close(self):
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        self.client.close()

    def _stamp(self):
        return nanoseconds(self.status.header.stamp) / 1e9

    def _entries(self):
        return [{pair.key: pair.value for pair in entry.values} for entry in self._report.status]

    def _on_report(self, report):
        if report.status[0].name.startswith(f"{self.graph.namespace[1:]}/"):
            self._report = report

    def _call(self, kind, name, /, **fields):
        self._surely(lambda: self.client.call(kind, name, **fields))

    def _surely(self, action):
        """After a suspension the nodes may have given us up, so join anew and ask again."""
        while True:
            try:
                if self.client.suspended:
                    self._connect()
                return action()
            except DepError:
                self.supervisor.finished()
                if not self.client.suspended:
                    raise

    def _connect(self):
        if self.client:
            self.client.close()
        self.client = client = PatientClient(self.graph.namespace, self.supervisor)
        self.status = self._report = None
        node = client.node
        node.create_subscription(
            ArmStatus, "arm/status", lambda status: setattr(self, "status", status), LATEST
        )
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, LISTENING)
        self._force = node.create_publisher(WrenchStamped, "sim/guide_force", SENDING)
        client.wait(
            lambda: (
                self.status
                and self.status.paused == self.graph.lockstep
                and self._report
                and self._force.get_subscription_count()
            ),
            "the graph did not start",
        )


class InProcess:
    """The same body, guard and controller with no ROS and no real time, to search for faults."""

    def __init__(self, graph, resources):
        self.first_settings = settings = Settings.from_preset(graph.preset)
        self._emulated = graph.arm == "emulator"
        arm = ArmFile.load(graph.arm_file, physical=self._emulated)
        if self._emulated:
            configs = [Config.unpack(block) for block in ready_blocks(arm)]
            shop = Workshop(arm, scene=graph.scene, seed=graph.seed, configs=configs)
            resources.enter_context(shop)
            shop.rig.tap = None
            self._loop, self._physics = shop.drive(settings=settings).enable(), shop.rig.load
        else:
            self._loop = Loop.in_mujoco(graph.scene, graph.seed, settings, arm)
            self._physics = self._loop.body.physics
        self._start, self._snapshots = self._physics.time, {}
        self._tensions = [self._loop.guard.reading.tensions[None]]

    @property
    def time(self):
        return self._physics.time - self._start

    @property
    def fault(self):
        return str(self._loop.guard.latched or "")

    def run(self, seconds):
        trace = self._loop.run(seconds)
        self._tensions.append(trace[1] if self._emulated else trace.tensions)

    def push(self, force):
        self._physics.guide = push(np.array(force), self._physics.time + LAPSE)

    def guide(self, pattern, seconds):
        frequency = GUIDING_FREQUENCY if self._emulated else FREQUENCY
        self._physics.guide = lead(pattern, self._physics.time, seconds, frequency)

    def save(self, name):
        self._snapshots[name] = self._loop.policy.capture()

    def recall(self, name, transition, keep_learning):
        self._loop.policy.recall(self._snapshots[name], transition, keep_learning=keep_learning)

    def configure(self, changes):
        self._loop.policy.controller.configure(**changes)

    def trigger(self, name):
        {"arm/stop": self._loop.guard.stop, "dep/reset": self._loop.policy.reset}[name]()

    def enable(self):
        self._loop.guard.enable(self._loop.body.prepare)

    def sample(self, final=False):
        """The worst since the last sample, and of the second before it."""
        tensions = np.concatenate(self._tensions)
        self._tensions = [tensions[-100:]]
        slack = longest_slack(tensions, self.first_settings.rate)
        return Sample(self.time, slack, tensions.max(), self._loop.guard.reading.lengths)

    def memory(self):
        return {}

    def counts(self):
        return {}

    def close(self):
        pass
