import errno
import os
import tty
import uuid

import can
import numpy as np
import pytest
import serial
from support.workshop import physical_arm

from dep_controller.arm.guard import State
from dep_controller.errors import DepError
from dep_controller.myorobotics import commission, slcan
from dep_controller.myorobotics.driver import Myorobotics
from dep_controller.myorobotics.emulated import as_emulated
from dep_controller.myorobotics.emulator import BusPort
from dep_controller.myorobotics.homing import Zero
from dep_controller.myorobotics.link import Clock, open_link
from dep_controller.myorobotics.network import Network
from dep_controller.myorobotics.socketcan import CanLink

INSTANT = Clock(sleep=lambda _: None)


def swaying(shop, body=None):
    drive = shop.drive(body).enable()
    drive.wish = lambda time: np.full(len(shop.arm.muscles), -0.005 + 0.004 * np.sin(5 * time))
    drive.run(1)
    return drive


def test_damaged_lines_are_counted_and_dropped(workshop):
    shop = workshop()
    drive = swaying(shop)
    shop.rig.do("garble", 0.1)
    for _ in range(300):
        drive.step()
        assert drive.guard.reading.lengths == pytest.approx(shop.rig.lengths, abs=1.5e-3)
    bus = drive.body.health()[0]
    assert drive.guard.state is State.ENABLED, drive.guard.reason
    assert bus.level == "warn"
    assert bus.values["damaged"] > 0.5 * shop.adapter.counts.garbled > 100


def test_a_latency_timer_is_reported_with_its_cure_and_sending_keeps_its_rate(workshop):
    shop = workshop(adapter={"latency": 0.016})
    drive = swaying(shop)
    before = shop.rig.boards["a"].references
    drive.run(2)
    assert drive.guard.state is State.ENABLED, drive.guard.reason
    assert shop.rig.boards["a"].references - before == 200
    assert "latency_timer" in drive.body.health()[0].message


def test_an_unplugged_adapter_is_one_fault_with_no_stale_readings(workshop):
    shop = workshop()
    drive = swaying(shop)
    shop.rig.do("unplug")
    drive.run(0.2)
    [fault] = drive.guard.faults
    assert shop.port in fault.cause
    assert np.isnan(drive.guard.reading.lengths).all()
    assert {entry.level for entry in drive.body.health()} == {"error"}
    drive.body.close()


def test_a_stall_of_this_computer_is_no_fault_of_a_board(workshop):
    shop = workshop()
    drive = swaying(shop)
    shop.rig.step(0.5)
    assert not drive.body.read().faults


@pytest.fixture
def on_can(workshop):
    """A drive on python-can's virtual bus, and the host's end of that bus."""
    shop, channel = workshop(), uuid.uuid4().hex
    shop.rig.attach(BusPort(can.Bus(interface="virtual", channel=channel)))
    bus = can.Bus(interface="virtual", channel=channel)
    network = Network(as_emulated(shop.arm), CanLink("can9", bus), shop.clock)
    with Myorobotics(network, dict.fromkeys(shop.arm.muscles, Zero())) as body:
        yield shop, swaying(shop, body), bus


def test_a_full_queue_is_survived_briefly_and_nothing_stale_is_sent_later(on_can):
    shop, drive, bus = on_can
    send, refusals = bus.send, [3]

    def refusing(message, timeout):
        if refusals[0]:
            refusals[0] -= 1
            raise can.CanOperationError("Transmit buffer full", errno.ENOBUFS)
        send(message, timeout)

    bus.send = refusing
    drive.run(0.3)
    assert drive.guard.state is State.ENABLED
    refusals[0] = 600  # Three boards for 2 s
    drive.run(0.12)
    assert "can9 takes no more frames" in drive.guard.reason
    drive.run(1.88)
    refusals[0] = 0
    before, sent = shop.rig.lengths, len(shop.sent)
    drive.run(0.5)
    assert len(shop.sent) == sent
    assert shop.rig.lengths == pytest.approx(before, abs=1e-5)
    drive.enable().run(0.5)
    assert len(shop.sent) - sent == 150


def test_another_host_on_the_bus_is_a_fault(on_can):
    _, drive, bus = on_can
    with can.Bus(interface="virtual", channel=bus.channel_id) as rival:
        for _ in range(3):
            rival.send(can.Message(arbitration_id=0x110, data=bytes(4), is_extended_id=False))
            drive.step()
    assert "another program" in drive.guard.reason


def test_a_serial_port_that_takes_nothing_never_blocks_or_cuts_a_line():
    device, host = os.openpty()
    tty.setraw(host)
    link, lines, found = open_link(os.ttyname(host), 115_200, INSTANT), slcan.Lines(), []
    while not os.read(device, 100).endswith(b"O\r"):  # The set-up may arrive in two parts.
        pass
    os.set_blocking(device, False)
    batch = [(0x110 + k, bytes(4)) for k in range(9)]
    assert not all([link.send(batch) for _ in range(2000)])  # noqa: C419 - all are to be sent
    for _ in range(50):
        link.send([])
        try:
            found += lines.feed(os.read(device, 1 << 16))
        except BlockingIOError:
            continue
    assert len(found) == link.traffic.sent == 18_000 - link.traffic.unsent
    assert lines.damaged == 0
    link.close()
    os.close(host)
    os.close(device)


def test_a_port_is_opened_by_one_program_only(workshop):
    shop = workshop()
    drive = swaying(shop)
    with pytest.raises(DepError, match="in use by another program"):
        shop.network()
    drive.run(0.2)
    assert drive.guard.state is State.ENABLED


@pytest.mark.parametrize(
    ("port", "message"),
    [
        ("", "no port"),
        ("/dev/no-such-adapter", "/dev/no-such-adapter: no such port"),
        (__file__, "not a usable serial port"),
        ("ttyACM0", "ttyACM0: no such CAN interface"),
        ("..", "no such CAN interface"),
        ("lo", "lo: not a CAN interface"),
    ],
)
def test_a_wrong_port_is_refused_with_the_cause(port, message):
    with pytest.raises(DepError, match=message):
        Network.open(physical_arm(), port, INSTANT)


def test_writes_in_flight_on_native_usb_are_not_taken_for_a_backlog(workshop, monkeypatch):
    shop, write, times = workshop(), slcan.write_some, []
    drive = swaying(shop)
    monkeypatch.setattr(slcan, "write_some", lambda *a: times.append(shop.rig.time) or write(*a))
    in_flight = property(lambda _: 1280 * times.count(shop.rig.time))
    monkeypatch.setattr(serial.Serial, "out_waiting", in_flight)
    shop.rig.do("reverse", "b")
    _, tensions = drive.run(1)
    assert shop.rig.boards["b"].config.p == 0
    assert tensions.max() < 160
    assert drive.body.health()[0].values["unsent"] == 0


def test_a_backlog_drops_targets_but_never_first_aid(workshop, monkeypatch):
    shop = workshop()
    drive = swaying(shop)
    monkeypatch.setattr(serial.Serial, "out_waiting", 4000)
    drive.run(0.3)
    assert "takes no more frames" in drive.guard.reason
    shop.rig.do("reverse", "b")
    shop.rig.winches["b"].shift_encoder(1000)
    drive.run(1)
    assert shop.rig.boards["b"].config.p == 0


def test_targets_that_outlast_a_power_cut_are_named_and_overruled(workshop):
    shop = workshop()
    drive = swaying(shop)
    shop.rig.do("power-off")
    drive.run(0.3)
    assert "replug the adapter or run hardware/can-up.sh" in drive.guard.reason
    shop.rig.do("power-on")
    drive.run(0.3)
    for board in shop.rig.boards.values():
        board.reference = 10.0  # From the kernel's queue.
    drive.run(3)
    assert [board.winch.count for board in shop.rig.boards.values()] == pytest.approx(
        [0, 0, 0], abs=2000
    )


def test_a_power_cut_in_a_homing_names_the_queued_targets_too(workshop):
    shop = workshop()
    shop.tell = lambda _: shop.rig.do("power-off")
    with shop.network() as bus, pytest.raises(DepError, match="replug the adapter"):
        commission.home(bus, shop)
