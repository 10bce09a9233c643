"""The bridge on a serial-line CAN adapter: what its reading costs, and whether it loses frames.

First one recorded stream is played at full rate into the driver and into python-can's reader.
Then the real bridge drives the emulated boards, and both ends' counts of frames are compared.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import tty
from contextlib import suppress
from pathlib import Path

import can
import click
from diagnostic_msgs.msg import DiagnosticArray

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.msg import ArmStatus
from dep_controller.myorobotics import codec, slcan
from dep_controller.myorobotics.emulator.remote import ask, default_folder
from dep_controller.myorobotics.network import Network
from dep_controller.nodes.client import Client
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.supervisor import Supervisor
from dep_controller.nodes.wire import LISTENING

ROUNDS = 1500  # of 18 frames; 7.6 s
FRAMES = 18 * ROUNDS


def play(device):
    """Nine boards' frames, in one write for each of their periods."""
    start = time.monotonic()
    for step in range(ROUNDS):
        frames = []
        for board in range(9):
            count = 100 * step + board
            angle = codec.BOARD_TURN * count / codec.COUNTS_PER_BOARD_TURN
            frames.append((0x120 + 2 * board, codec.ACTUAL.pack(angle, count)))
            frames.append((0x121 + 2 * board, codec.STATES.pack(40, 100 + board, 0)))
        time.sleep(max(0, start + step * codec.period(50) - time.monotonic()))
        os.write(device, slcan.encode(frames))


def with_driver(port):
    with Network.open(ArmFile.load(None, physical=True), port) as network:
        for board in network.boards:
            board.counts_per_rad = codec.COUNTS_PER_BOARD_TURN / codec.BOARD_TURN
        yield
        while sum(board.frames for board in network.boards) < FRAMES:
            network.step()
        yield


def with_python_can(port):
    with can.Bus(interface="slcan", channel=port, sleep_after_open=0) as bus:
        yield
        for _ in range(FRAMES):
            bus.recv()
        yield


def reading_cost(reader):
    """CPU seconds for the stream. The driver decodes and checks the frames too."""
    device, host = os.openpty()
    tty.setraw(host)
    steps = reader(os.ttyname(host))
    next(steps)
    with subprocess.Popen([sys.executable, __file__, "--play", str(device)], pass_fds=[device]):
        start = time.process_time()
        next(steps)
        cost = time.process_time() - start
    steps.close()
    return cost


def cpu_seconds(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def endure(seconds):
    graph = Graph.from_launch({"arm": "emulator", "namespace": f"serial_link_{os.getpid()}"})
    folder, latest = default_folder(graph.namespace), {}
    with (
        Supervisor(graph.processes(), subprocess.DEVNULL) as supervisor,
        Client(graph.namespace, timeout=60) as client,
    ):

        def take(report):
            for entry in report.status:
                if entry.name == f"{graph.namespace[1:]}/arm_bridge: bus":
                    latest["bus"] = {pair.key: pair.value for pair in entry.values}

        def enable():
            with suppress(DepError):
                return client.trigger("arm/enable")

        def sample():
            counts = ask(folder, ["status"])["counts"]
            used = cpu_seconds(supervisor.children["arm_bridge"].pid)
            return time.monotonic(), used, counts["sent"], counts["received"]

        node, states = client.node, []
        node.create_subscription(DiagnosticArray, "/diagnostics", take, LISTENING)
        node.create_subscription(
            ArmStatus, "arm/status", lambda m: states.append(m.state), LISTENING
        )
        client.wait(enable, "the arm could not be enabled")
        first = sample()
        states.clear()
        while time.monotonic() < first[0] + seconds:
            client.receive(ArmStatus, "arm/status")
            time.sleep(0.1)
            if states and states[-1] != "enabled":
                enable()
        elapsed, used, inward, outward = (b - a for a, b in zip(first, sample(), strict=True))
        holds = sum(a == "enabled" != b for a, b in itertools.pairwise(states))

        ask(folder, ["silence"])  # Both directions come to rest, so the counts can be compared.
        for _ in range(3):
            latest.clear()
            client.wait(lambda: latest, "no diagnostics came")
        bus, counts = latest["bus"], ask(folder, ["status"])["counts"]
    lost_in = counts["sent"] + counts["dropped"] - int(bus["received"])
    lost_out = int(bus["sent"]) + int(bus["unsent"]) - counts["received"]
    print(f"in:  {inward / elapsed:,.0f} frames/s for {elapsed:.0f} s, {lost_in} lost")
    print(f"out: {outward / elapsed:,.0f} frames/s, {lost_out} lost; {holds} holds on the way")
    print(f"the whole bridge: {used / elapsed:.3f} of one core (target: at most 0.25)")


@click.command()
@click.option("--seconds", default=600.0, help="How long the bridge runs.")
@click.option("--play", "device", type=int, hidden=True)
def main(seconds, device):
    if device is not None:
        return play(device)
    ours, theirs = reading_cost(with_driver), reading_cost(with_python_can)
    print(
        f"reading a frame: {ours / FRAMES * 1e6:.1f} us of CPU, python-can {can.__version__} "
        f"{theirs / FRAMES * 1e6:.1f} us; ratio {ours / theirs:.3f} (target: at most 0.5)"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, XDG_DATA_HOME=folder)
        return endure(seconds)


if __name__ == "__main__":
    main()
