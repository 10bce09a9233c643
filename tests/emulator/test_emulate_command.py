"""`dep emulate` as a user runs it, with and without ROS."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import serial
from click.testing import CliRunner

from dep_controller.cli.main import dep
from dep_controller.myorobotics.emulator.remote import ask, default_folder
from dep_controller.nodes.emulation import USAGE

MAIN = "from dep_controller.cli.main import main; main()"
WITHOUT_ROS = f"import sys; sys.modules['rclpy'] = None; {MAIN}"
NAMESPACE = f"test_emulate_{os.getpid()}"


@pytest.fixture(autouse=True)
def _own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("long" * 30)))


@contextmanager
def emulator(program, *arguments):
    command = [sys.executable, "-c", program, "emulate", "--namespace", NAMESPACE, *arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            process.greeting = [process.stdout.readline().strip() for _ in range(12)]
            assert "Ctrl-C" in process.greeting[-1], process.stderr.read()
            yield process
        finally:
            process.kill()


def do(*words):
    return CliRunner().invoke(dep, ["emulate", "do", "--namespace", NAMESPACE, *words])


def test_stock_boards_without_ros():
    folder = default_folder(NAMESPACE)
    with emulator(WITHOUT_ROS, "--stock") as process:
        assert process.greeting[1] == f"CAN adapter: {folder}/can"
        with serial.Serial(process.greeting[2].split(": ")[1], timeout=60) as uart:
            process.stdin.write("\nsnapp\n  power-only shoulder_1\r\n")
            process.stdin.close()
            assert "did you mean 'snap'?" in process.stderr.readline()
            assert process.stdout.readline().startswith("power-only shoulder_1: done at")
            assert uart.read_until(b"ControlMode: -1\n").endswith(b"-1\n")
        status = ask(folder, ["status"])
        assert status["supported"]
        assert list(status["states"].values()).count("off") == 8

        before = time.monotonic()
        moment = json.loads(do("encoder-jump", "shoulder_1", "-500", "--json").output)
        assert before < moment["monotonic"] < time.monotonic()
        assert "let-go" in do("help").output
        for words, cause in [
            (["guide", "sideways"], "use: guide PATTERN SECONDS"),
            (["guide", "sideways", "soon"], "SECONDS must be a number"),
            (["guide", "up", "2"], "unknown pattern 'up'"),
            (["x" * 2000], "longer than 1024 bytes"),
        ]:
            refusal = do(*words)
            assert (refusal.exit_code, cause in refusal.output) == (1, True)

        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert not list(folder.iterdir())
    assert "no emulator answers" in do("status").output


def test_a_killed_emulator_leaves_no_link_to_a_terminal_and_does_not_block_the_next():
    port = default_folder(NAMESPACE) / "can"
    with emulator(WITHOUT_ROS):
        pass
    assert port.is_symlink()
    assert not port.exists()
    with emulator(WITHOUT_ROS):
        assert "The arm is free." in do("status").output


@pytest.mark.ros
def test_the_node_serves_the_boards_and_the_guided_hand():
    from geometry_msgs.msg import PointStamped

    from dep_controller.nodes.client import Client
    from dep_controller.nodes.wire import LISTENING

    folder = default_folder(NAMESPACE)
    with emulator(MAIN, "--scene", "free") as process:
        with serial.Serial(str(folder / "can"), timeout=60) as port:
            port.write(b"S8\rO\r")
            assert port.read_until(b"t1318").endswith(b"t1318")
        with Client(NAMESPACE, "localhost") as client:
            sideways = []
            client.node.create_subscription(
                PointStamped, "sim/hand", lambda hand: sideways.append(hand.point.y), LISTENING
            )
            assert do("guide", "sideways", "60", "1").exit_code == 0
            client.wait(lambda: max(map(abs, sideways), default=0) > 0.05, "no motion", 60)
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert not list(folder.iterdir())


def test_the_manual_lists_every_command():
    manual = (Path(__file__).parents[2] / "docs" / "emulator.md").read_text()
    assert [usage for usage in USAGE if f"`{usage.split()[0]}" not in manual] == []
