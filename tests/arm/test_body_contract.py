"""What the bridge may assume of any body. A new body is one entry in BODIES."""

import socket
import uuid
from contextlib import contextmanager

import numpy as np
import pytest
from support.workshop import PERIOD, Workshop, load_for, physical_arm

from dep_controller.arm import spring
from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import Guard, State
from dep_controller.errors import DepError
from dep_controller.experiments.crosscheck import open_arm
from dep_controller.myorobotics.driver import Myorobotics
from dep_controller.myorobotics.emulated import as_emulated
from dep_controller.myorobotics.emulator import BusPort
from dep_controller.myorobotics.homing import Zero
from dep_controller.myorobotics.network import Network
from dep_controller.sim.body import SimulatedBody

# Each yields the arm file, an open body in the scene `free`, and a function that lets time pass.


@contextmanager
def mujoco():
    arm = ArmFile()
    with SimulatedBody(load_for(arm, "free", 0), 0) as body:
        yield arm, body, body.advance


@contextmanager
def gazebo():
    with open_arm("gazebo", "free", 0) as body:
        yield ArmFile(), body, body.advance


@contextmanager
def serial_adapter():
    with Workshop(scene="free") as shop:
        yield shop.arm, shop.open(), shop.rig.step


@contextmanager
def on_can_bus(far_end, open_link):
    arm = physical_arm()
    with Workshop(arm, scene="free") as shop:
        shop.rig.attach(BusPort(far_end))
        with Network(as_emulated(arm), open_link(), shop.clock) as network:
            yield arm, Myorobotics(network, dict.fromkeys(arm.muscles, Zero())), shop.rig.step


def virtual_bus():
    import can

    from dep_controller.myorobotics.socketcan import CanLink

    channel = uuid.uuid4().hex
    ends = [can.Bus(interface="virtual", channel=channel) for _ in range(2)]
    return on_can_bus(ends[0], lambda: CanLink("virtual", ends[1]))


def vcan():
    import can

    from dep_controller.myorobotics.socketcan import open_socketcan

    if "vcan0" not in dict(socket.if_nameindex()).values():
        pytest.skip("no vcan0; hardware/can-up.sh vcan0 makes one where the kernel can")
    far_end = can.Bus(interface="socketcan", channel="vcan0")
    return on_can_bus(far_end, lambda: open_socketcan("vcan0"))


BODIES = [mujoco, pytest.param(gazebo, marks=pytest.mark.gazebo), serial_adapter, virtual_bus, vcan]


class Subject:
    def __init__(self, arm, body, advance):
        self.arm, self.body, self._advance = arm, body, advance

    def run(self, seconds, targets=None):
        """`targets` is an array, or a function of the reading that may return None."""
        readings = [self.body.read()]
        for _ in range(round(seconds / PERIOD)):
            command = targets(readings[-1]) if callable(targets) else targets
            if command is not None:
                self.body.write(command)
            self._advance(PERIOD)
            readings.append(self.body.read())
        return readings


@pytest.fixture(params=BODIES)
def subject(request):
    with request.param() as parts:
        yield Subject(*parts)


def test_an_opened_body_reports_every_muscle_and_moves_nothing(subject):
    readings = subject.run(0.5)
    for reading in readings:
        assert not reading.faults
        for values in (reading.lengths, reading.tensions, reading.springs):
            assert values.shape == (len(subject.arm.muscles),)
            assert values.dtype == np.float64
        assert abs(reading.lengths).max() < 2e-4
        assert 5 < reading.tensions.min() <= reading.tensions.max() < subject.arm.limits.overload
        counts = reading.springs / spring.METRES_PER_COUNT
        assert spring.tension_at(counts) == pytest.approx(reading.tensions)
    assert np.diff([reading.time for reading in readings]) == pytest.approx(PERIOD)
    assert abs(readings[-1].lengths - readings[0].lengths).max() < 5e-5


def test_arrays_are_never_shared_with_the_caller(subject):
    subject.body.prepare()
    first = subject.body.read()
    targets = first.lengths.copy()
    subject.body.write(targets)
    for values in (targets, first.lengths, first.tensions, first.springs):
        values[:] = 1.0
    last = subject.run(0.3)[-1]
    assert abs(last.lengths).max() < 3e-4
    assert last.tensions.min() > 5


def test_each_winch_follows_its_own_target_and_winding_in_raises_tension(subject):
    subject.body.prepare()
    before = subject.body.read()
    targets = -np.linspace(0.002, 0.004, len(subject.arm.muscles))
    after = subject.run(1.0, targets)[-1]
    assert not after.faults
    assert after.lengths == pytest.approx(targets, abs=1.5e-4)
    assert (after.tensions > before.tensions + 5).all()


def test_the_last_target_is_held_when_no_more_come(subject):
    subject.body.prepare()
    reached = subject.run(0.5, np.full(len(subject.arm.muscles), -0.002))[-1]
    later = subject.run(1.2)[-1]
    assert not later.faults
    assert later.lengths == pytest.approx(reached.lengths, abs=5e-5)


def test_behind_the_guard_wild_targets_leave_the_tendons_taut_and_a_stop_holds(subject):
    guard, random = Guard(subject.arm, subject.body.read()), np.random.default_rng(0)
    wishes = random.uniform(-1, 1, (8, len(subject.arm.muscles)))

    def guarded(reading):
        guard.sense(reading)
        guard.want(wishes[int(reading.time) % len(wishes)])
        return guard.command()

    subject.run(0.05, guarded)
    subject.body.prepare()
    guard.enable()
    readings = subject.run(3.5, guarded)
    assert guard.state is State.ENABLED, guard.reason
    assert 0.005 < max(abs(r.lengths).max() for r in readings) <= subject.arm.limits.travel
    assert np.mean([r.tensions < 1 for r in readings]) < 0.03
    assert max(r.tensions.max() for r in readings) < subject.arm.limits.overload
    guard.stop()
    held = subject.run(1.5, guarded)
    assert abs(held[-1].lengths - held[-30].lengths).max() < 3e-4
    assert held[-1].tensions.min() > 5


def test_health_and_actions_are_well_formed_and_closing_twice_is_safe(subject):
    subject.run(0.05)
    assert all(entry.level == "ok" and entry.message for entry in subject.body.health())
    for name, action in subject.body.actions().items():
        assert name.isidentifier()
        try:
            message = action()
        except DepError as error:
            message = str(error)
        assert message
    subject.body.close()
    subject.body.close()
