"""The driver on emulated boards, over a real pseudo-terminal but in simulated time."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import Guard, State
from dep_controller.arm.policy import Policy
from dep_controller.myorobotics.emulated import as_emulated, open_emulator
from dep_controller.myorobotics.emulator import Bench, Rig, SerialAdapter, Uarts
from dep_controller.myorobotics.link import Clock
from dep_controller.myorobotics.network import Network
from dep_controller.rule.settings import Settings

PERIOD = 0.01


def physical_arm(**data):
    return ArmFile.from_data(data, physical=True)


def load_for(arm, scene, seed):
    """The MuJoCo arm in a scene, or with no scene, tendons tied to a wall."""
    if scene is None:
        return Bench(arm)
    from dep_controller.sim.anatomy import Anatomy
    from dep_controller.sim.model import ArmModel
    from dep_controller.sim.mujoco_physics import MujocoPhysics
    from dep_controller.sim.scenes import scene_named

    return MujocoPhysics(ArmModel.build(arm, scene_named(scene), Anatomy(), seed))


class Workshop(ExitStack):
    """A rig and its adapter, and a person who does as commissioning asks."""

    def __init__(self, arm=None, *, stock=False, scene=None, seed=0, adapter=None, **boards):
        super().__init__()
        self.arm = arm or physical_arm()
        build = Rig.stock if stock else Rig.ready
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.rig = self.enter_context(
            build(load_for(self.arm, scene, seed), self.arm, seed, **boards)
        )
        self.adapter = self.rig.attach(SerialAdapter(self.folder / "can", **(adapter or {})))
        self.port = str(self.adapter.path)
        self.clock = Clock(lambda: self.rig.time, self.rig.step)
        self.told = []
        self.sent = []  # The host's frames: time, id and data.
        self.rig.tap = lambda *frame: self.sent.append(frame)

    def network(self, arm=None):
        return Network.open(arm or as_emulated(self.arm), self.port, self.clock)

    def uart(self, muscle):
        return str(self.rig.attach(Uarts(self.folder, self.rig.boards)).paths[muscle])

    def open(self):
        return self.enter_context(open_emulator(self.arm, self.port, self.clock))

    def drive(self, body=None, settings=None, arm=None):
        return Drive(self.rig, body or self.open(), arm or self.arm, settings)

    def tell(self, text):
        self.told.append(text)

    def switch(self, muscle):
        self.rig.do("reboot", muscle or "all")

    def wait_for(self, task, meanwhile):
        self.told.append(task)
        if task.startswith(("Support", "Let go")):
            self.rig.do("support" if task.startswith("Support") else "let-go")
        for _ in range(100):
            meanwhile()


class Drive:
    """The bridge's cycle. The controller is DEP, or else a function of time set as `wish`."""

    def __init__(self, rig, body, arm, settings=None):
        self.rig, self.body = rig, body
        self.guard = Guard(arm, body.read())
        self.policy = Policy(arm, settings or Settings())
        self.wish = None if settings else lambda time: np.zeros(len(arm.muscles))
        self.controller_is_alive = True

    def enable(self):
        self.step()
        self.guard.enable(self.body.prepare)
        return self

    def step(self):
        guard, reading = self.guard, self.guard.reading
        self.policy.arm_enabled = guard.state is State.ENABLED
        if self.controller_is_alive and np.isfinite(reading.lengths).all():
            if self.wish:
                guard.want(self.wish(reading.time))
            else:
                guard.want(self.policy.step(reading.lengths, reading.tensions))
        if (command := guard.command()) is not None:
            self.body.write(command)
        self.rig.step(PERIOD)
        guard.sense(self.body.read())

    def run(self, seconds):
        """The hand's path, if there is a hand, and the true tensions."""
        hand, tensions = [], []
        for _ in range(round(seconds / PERIOD)):
            self.step()
            hand.append(getattr(self.rig.load, "hand", None))
            tensions.append(self.rig.tensions)
        return np.array(hand), np.array(tensions)
