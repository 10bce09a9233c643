"""Emulated boards on the MuJoCo arm, served in a folder. Needs no ROS."""

import dataclasses
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError, unknown
from dep_controller.files import blame
from dep_controller.myorobotics.emulated import GUIDING_FREQUENCY, ready_blocks
from dep_controller.myorobotics.emulator import BusPort, Config, Rig, SerialAdapter, Uarts
from dep_controller.myorobotics.emulator.commands import COMMANDS, Amount
from dep_controller.myorobotics.emulator.remote import Console, Remote, default_folder
from dep_controller.nodes.parameters import ArmFilePath
from dep_controller.schema import Record, about
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.guide import lead
from dep_controller.sim.model import ArmModel
from dep_controller.sim.mujoco_physics import MujocoPhysics
from dep_controller.sim.scenes import scene_named

_GUIDE = "guide PATTERN SECONDS [HZ]"
_GUIDE_AMOUNTS = (Amount("SECONDS", 0, 0, 3600), Amount("HZ", GUIDING_FREQUENCY, 0, 5))

USAGE = {
    **{f"{name} {each.arguments}".strip(): each.description for name, each in COMMANDS.items()},
    _GUIDE: "Lead the hand, as in `guide anticlockwise 20 0.4`.",
    "status": "Show the true state of the muscles, and the link's counters.",
    "help": "Show this list.",
}


class EmulatorOptions(Record, frozen=True):
    """The parameters of the emulator."""

    stock: Annotated[bool, about("Start with factory boards in a supported, relaxed arm.")] = False
    scene: Annotated[str, about("What the arm has around it.")] = "table"
    arm_file: ArmFilePath = ""
    seed: Annotated[int, about("Shifts the central pose and mixes the wiring.", 0, 2**63 - 1)] = 0
    folder: Annotated[str, about("Where the ports appear. Empty: in the user's state folder.")] = ""
    socketcan: Annotated[str, about("Put the boards on this interface too, such as vcan0.")] = ""
    baud: Annotated[int, about("The serial line's rate. 0: native USB.", 0, 10**8)] = 0
    latency: Annotated[float, about("The adapter's latency timer, s.", 0, 1)] = 0.0
    console: Annotated[bool, about("Take commands from the standard input.")] = False


class Emulation:
    """Builds the rig; `serve` then lets hosts reach it."""

    def __init__(self, options: EmulatorOptions, namespace: str) -> None:
        self._options = options
        self._folder = Path(options.folder or default_folder(namespace)).absolute()
        arm = ArmFile.load(options.arm_file)
        model = ArmModel.build(arm, scene_named(options.scene), Anatomy(), options.seed)
        self.physics = MujocoPhysics(model)
        if options.stock:
            self.rig = Rig.stock(self.physics, arm, options.seed)
        else:
            configs = [Config.unpack(block) for block in ready_blocks(arm)]
            self.rig = Rig.ready(self.physics, arm, options.seed, configs)

    def serve(self) -> None:
        """Open the ports, and say where they are."""
        options, rig, folder = self._options, self.rig, self._folder
        try:
            with blame(folder):
                folder.mkdir(parents=True, exist_ok=True)
            adapter = SerialAdapter(folder / "can", options.baud or None, options.latency)
            self._counts = rig.attach(adapter).counts
            rig.attach(Uarts(folder, rig.boards))
            if options.socketcan:
                rig.attach(_socketcan(options.socketcan))
            rig.attach(Remote(folder, self.obey))
        except BaseException:
            rig.close()
            raise
        lines = [
            f"Emulating {len(rig.boards)} {'stock' if options.stock else 'ready'} boards.",
            f"CAN adapter: {adapter.path}",
            *(f"UART of {muscle}: {folder}/uart-{muscle}" for muscle in rig.boards),
        ]
        if options.console:
            rig.attach(Console(self.obey))
            lines.append("Type `help` for the commands. Ctrl-C ends it.")
        print("\n".join(lines if options.console else lines[:2]), flush=True)

    def run(self) -> None:
        """Serve in real time until a signal ends it."""
        signals: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: signals.append(number))
        self.serve()
        with self.rig:
            self.rig.run(lambda: bool(signals or self.physics.problem))
        self.check()

    def check(self) -> None:
        """Raise DepError if the arm can no longer be trusted."""
        if self.physics.problem:
            raise DepError(self.physics.problem)

    def obey(self, words: Sequence[str]) -> dict[str, Any]:
        """Carry out a command. The answer has its moment and a `message` to show."""
        answer = {"time": self.rig.time, "monotonic": time.monotonic()}
        name, *rest = words or ["help"]
        if name == "status":
            return answer | self._status()
        if name == "help":
            lines = [f"{usage:32}{description}" for usage, description in USAGE.items()]
            return answer | {"message": "\n".join([*lines, "No MUSCLE, or `all`, means all."])}
        if name == "guide":
            self._guide(rest)
        elif name in COMMANDS:
            self.rig.do(*words)
        else:
            raise unknown("command", name, (usage.split()[0] for usage in USAGE))
        return answer | {"message": f"{' '.join(words)}: done at {self.rig.time:.3f} s"}

    def _guide(self, words: Sequence[str]) -> None:
        if len(words) not in (2, 3):
            raise DepError(f"use: {_GUIDE}")
        amounts = (each.read(word) for each, word in zip(_GUIDE_AMOUNTS, words[1:], strict=False))
        self.physics.guide = lead(words[0], self.physics.time, *amounts)

    def _status(self) -> dict[str, Any]:
        rig, counts = self.rig, dataclasses.asdict(self._counts)
        lines = [
            f"{muscle:16}{board.state:12}{board.winch.length * 1000:7.2f} mm"
            f"{board.winch.tension:7.1f} N   duty {board.duty}"
            for muscle, board in rig.boards.items()
        ]
        lines.append(f"The arm is {'supported' if rig.supported else 'free'}.")
        lines.append("Frames: " + ", ".join(f"{number} {kind}" for kind, number in counts.items()))
        return {
            "message": "\n".join(lines),
            "states": {muscle: board.state for muscle, board in rig.boards.items()},
            "lengths": rig.lengths.tolist(),
            "tensions": rig.tensions.tolist(),
            "hand": self.physics.hand.tolist(),
            "supported": rig.supported,
            "skipped": rig.skipped,
            "counts": counts,
        }


def _socketcan(interface: str) -> BusPort:
    import can

    with blame(interface):
        return BusPort(can.Bus(interface="socketcan", channel=interface))
