"""From stock boards to a recalled wiping mode, with the commands of docs/hardware.md.

    python tests/myorobotics/bring_up.py [SEED]

Everything is a real process, in real time, over the pseudo-terminal. This script is the person:
it reads the prompts, works the emulator's switches and presses Enter. It takes six minutes.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dep_controller.experiments.metrics import Shape
from dep_controller.myorobotics.emulator.remote import ask

DEP = [sys.executable, "-m", "dep_controller"]
EXAMPLE = Path(__file__).parents[2] / "hardware" / "arm.yaml"
PATTERN = "anticlockwise"


def do(*words):
    return ask(Path("boards"), words)


def dep(line, *, must_work=True):
    print(f"$ dep {line}", flush=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*DEP, *line.split()], text=True, bufsize=1, **pipes) as command:
        for said in command.stdout:
            if not said.startswith("  "):
                print(f"    {said}", end="", flush=True)
            if "off and on." in said and said.startswith("> With"):
                do("reboot", said.split("board of ")[1].split(",")[0] if " of " in said else "all")
            if said.startswith(("> Support", "> Let go")):
                do("support" if "Support" in said else "let-go")
                time.sleep(1)
            if "Press Enter" in said:
                print(file=command.stdin)
    if must_work and command.returncode:
        sys.exit(f"FAILED: dep {line}")
    return command.returncode


@contextmanager
def running(line):
    print(f"$ dep {line} &", flush=True)
    with subprocess.Popen([*DEP, *line.split()], stdin=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("FAILED: waited for a minute")
        time.sleep(0.5)


def watch(seconds=6):
    hand = []
    for _ in range(seconds * 20):
        hand.append(do("status")["hand"])
        time.sleep(0.05)
    shape = Shape.of(np.array(hand))
    print(f"The hand: {shape.pattern}, {shape.size * 100:.1f} cm RMS", flush=True)
    return shape.pattern


def main(seed="0"):
    arm = "--arm-file my-arm.yaml --port boards/can"
    shutil.copy(EXAMPLE, "my-arm.yaml")
    with running(f"emulate --stock --seed {seed} --folder boards"):
        wait_until(Path("boards/commands").exists)
        checks = {"stock boards are refused": dep(f"arm scan {arm}", must_work=False) == 1}
        dep(f"arm configure {arm}")
        dep(f"arm calibrate {arm}")
        dep(f"doctor {arm}")
        with running(f"run --arm myorobotics {arm}"):
            wait_until(lambda: not dep("arm enable", must_work=False))
            dep(f"guide {PATTERN} --seconds 12")
            time.sleep(17)
            dep("snapshot save wipe")
            checks["it learns"] = watch() == PATTERN
        dep(f"arm release {arm}")
        checks["it is released"] = max(do("status")["tensions"]) == 0

        print("The next day.")
        do("reboot")
        start = time.monotonic()
        dep(f"arm home {arm}")
        print(f"Homing took {time.monotonic() - start:.0f} s")
        do("let-go")
        with running(f"run --arm myorobotics {arm}"):
            wait_until(lambda: not dep("arm enable", must_work=False))
            time.sleep(10)
            checks["untaught, it does something else"] = watch() != PATTERN
            dep("snapshot recall wipe")
            time.sleep(12)
            checks["it recalls"] = watch() == PATTERN
    for name, passed in checks.items():
        print("passed:" if passed else "FAILED:", name)
    return int(not all(checks.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(XDG_DATA_HOME=folder, XDG_STATE_HOME=folder)
        # Apart from any arm in use.
        os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
        sys.exit(main(*sys.argv[1:]))
