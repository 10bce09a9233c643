"""The links, from the host's end: real pseudo-terminals and python-can's own drivers."""

import os
import random
import re
import socket

import can
import pytest
import serial
from emulator_host import bench

from dep_controller.errors import DepError
from dep_controller.myorobotics.emulator import BusPort, Rig, SerialAdapter, Uarts, ready_config

LINE = re.compile(rb"t1[23][0-9A-F]8[0-9A-F]{16}")


def drain(port):
    return b"".join(iter(lambda: port.read(4096), b""))


class Link:
    def __init__(self, rig, path, **options):
        self.rig, self.adapter = rig, rig.attach(SerialAdapter(path, **options))
        self.open()

    def open(self):
        self.port = serial.Serial(str(self.adapter.path), timeout=0, exclusive=True)

    def say(self, data=b"", seconds=0.002):
        self.port.write(data)
        heard = b""
        for _ in range(round(seconds / 0.002)):
            self.rig.step(0.002)
            heard += drain(self.port)
        return heard


@pytest.fixture
def link(tmp_path):
    links = []

    def connect(boards=9, **options):
        links.append(Link(bench(boards), tmp_path / "can", **options))
        return links[-1]

    yield connect
    for each in links:
        each.port.close()
        each.rig.close()


def test_commands_and_their_answers(link):
    host = link(1)
    host.rig.do("silence")
    for command, answer in [
        (b"C", b"\a"),
        (b"O", b"\a"),
        (b"t11040000803F", b"\a"),
        (b"S9", b"\a"),
        (b"S8", b"\r"),
        (b"", b"\r"),
        (b"V", b"V1013\r"),
        (b"O", b"\r"),
        (b"O", b"\a"),
        (b"S8", b"\a"),
        (b"t11040000803F", b"z\r"),
        (b"t1104000020", b"\a"),
        (b"t1104000020G0", b"\a"),
        (b"T000001104000020C0", b"Z\r"),
        (b"r1104", b"z\r"),
        (b"C", b"\r"),
        (b"L", b"\r"),
        (b"t1104000020C0", b"\a"),
    ]:
        assert host.say(command + b"\r") == answer, command
    assert host.rig.boards["a"].reference == 1
    assert (host.adapter.counts.received, host.adapter.counts.refused) == (1, 9)


def test_nothing_passes_at_another_bit_rate(link):
    host = link(acks=False)
    assert host.say(b"S6\rO\rt11040000803F\r", 0.05) == b"\r\r"
    assert host.rig.boards["a"].references == 0


def test_time_stamps(link):
    lines = link(1).say(b"S8\rZ1\rO\r", 0.1).split()
    assert all(LINE.fullmatch(line[:-4]) for line in lines)
    assert int(lines[-1][-4:], 16) == pytest.approx(100, abs=6)


def test_the_counters_prove_that_no_frame_was_lost(link):
    host = link()
    lines = host.say(b"S8\rO\r", 1).split()
    assert all(map(LINE.fullmatch, lines))
    assert len(lines) == host.adapter.counts.sent == pytest.approx(3570, abs=18)
    assert host.adapter.counts.dropped == 0


@pytest.mark.parametrize(("baud", "rate"), [(115_200, 523), (921_600, 3570)])
def test_a_slow_line_drops_whole_frames(link, baud, rate):
    host = link(baud=baud)
    *lines, _ = host.say(b"S8\rO\r", 1).lstrip().split(b"\r")
    assert all(map(LINE.fullmatch, lines))
    assert len(lines) == pytest.approx(rate, rel=0.01)
    assert (host.adapter.counts.dropped > 0) == (rate < 3570)


def test_the_latency_timer_releases_bursts(link):
    host = link(latency=0.016)
    host.say(b"S8\rO\r", 0.016)
    assert [bool(host.say()) for _ in range(24)] == ([False] * 7 + [True]) * 3


def test_the_host_may_go_away_and_come_back(link):
    host = link()
    host.say(b"S8\rO\r")
    host.port.close()
    host.rig.step(1.5)
    dropped = host.adapter.counts.dropped
    assert dropped > 1000
    host.open()
    _, *stale = host.say(seconds=0.01).split()
    assert len(stale) > 300
    dropped = host.adapter.counts.dropped
    assert all(map(LINE.fullmatch, stale + host.say(seconds=0.2).split()))
    assert host.adapter.counts.dropped == dropped


def test_garbled_lines(link):
    host = link()
    host.rig.do("garble", 0.1)
    lines = host.say(b"S8\rO\r", 0.5).split()
    counts, bad = host.adapter.counts, sum(not LINE.fullmatch(line) for line in lines)
    assert counts.garbled == pytest.approx(0.1 * counts.sent, rel=0.3)
    assert 0.9 * counts.garbled < bad <= counts.garbled
    host.rig.do("repair")
    assert all(map(LINE.fullmatch, host.say(seconds=0.1).split()[1:]))


def test_unplugging(link):
    host = link()
    host.say(b"S8\rO\r")
    host.rig.do("unplug")
    with pytest.raises(serial.SerialException):
        host.say()
    assert not os.path.lexists(host.adapter.path)
    host.port.close()
    host.rig.do("plug")
    host.open()
    assert host.say(seconds=0.02) == b""
    assert LINE.search(host.say(b"S8\rO\r", 0.02))


def test_arbitrary_bytes_do_not_upset_the_adapter(link):
    host, draw = link(1), random.Random(0)
    host.say(b"S8\rO\r")
    for _ in range(300):
        host.say(bytes(draw.choices(b"ttTrR0114488AFZSOLC\r\r\a\n\xff\0", k=draw.randrange(200))))
    host.say(b"t" * 3000)
    host.say(b"\rC\rS8\rO\rt11040000803F\r")
    assert host.rig.boards["a"].reference == 1


def test_a_path_in_use_is_refused_and_a_dead_link_is_replaced(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(DepError, match="already exists"):
        SerialAdapter(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
    (tmp_path / "can").symlink_to(tmp_path / "gone")
    with bench() as rig:
        rig.attach(SerialAdapter(tmp_path / "can"))
        with pytest.raises(DepError, match="already exists"):
            SerialAdapter(tmp_path / "can")
        assert (tmp_path / "can").is_char_device()


def test_configuring_by_uart(tmp_path):
    with bench(2, Rig.stock) as rig:
        uarts, block = rig.attach(Uarts(tmp_path, rig.boards)), ready_config(1).pack()
        with serial.Serial(str(uarts.paths["b"]), 57_600, timeout=0) as port:
            rig.step(0.4)
            assert drain(port).endswith(b"readyForConfiguration.\n")
            for place in range(42):
                port.write(block[place : place + 1])
                rig.step(0.002)
                assert port.read(1) == block[place : place + 1]
            rig.step(0.2)
            assert re.match(b"(?s)CONFIGURATION COMPLETE\n.*nodeID: 2 ", drain(port))
        assert [board.stored.mode for board in rig.boards.values()] == [0xFFFF, 1]
    assert not list(tmp_path.iterdir())


def has_vcan():
    return "vcan0" in dict(socket.if_nameindex()).values()


@pytest.mark.parametrize(
    "interface",
    [
        "slcan",
        "virtual",
        pytest.param("socketcan", marks=pytest.mark.skipif(not has_vcan(), reason="no vcan0")),
    ],
)
def test_python_can_drives_a_board(interface, tmp_path):
    with bench() as rig:
        options = {"interface": interface, "channel": "vcan0"}
        if interface == "slcan":
            path = rig.attach(SerialAdapter(tmp_path / "can")).path
            options |= {"channel": str(path), "bitrate": 1_000_000, "sleep_after_open": 0}
        else:
            rig.attach(BusPort(can.Bus(**options)))
        with can.Bus(**options) as bus:
            bus.send(can.Message(arbitration_id=0x110, data=b"\0\0\x80\x3f", is_extended_id=False))
            bus.send(can.Message(arbitration_id=0x110, data=b"\0\0\x20\xc0"))  # Extended.
            rig.step(0.02)
            frames = []
            while len(frames) < 4:  # slcan gives None for each acknowledgement.
                frames += filter(None, [bus.recv(5)])
        assert rig.boards["a"].reference == 1
        assert [(frame.arbitration_id, frame.dlc) for frame in frames] == [
            (0x120, 8),
            (0x121, 8),
        ] * 2
