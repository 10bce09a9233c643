"""What a person, or bad luck, can do to the rig. Python and the command line share the words."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dep_controller.errors import DepError, unknown
from dep_controller.myorobotics.emulator.adapter import SerialAdapter
from dep_controller.myorobotics.emulator.board import Board

if TYPE_CHECKING:
    from dep_controller.myorobotics.emulator.rig import Rig


class Amount(NamedTuple):
    """A command's optional number."""

    name: str
    default: float
    low: float
    high: float

    def read(self, word: str) -> float:
        """The number in `word`, if it is in range."""
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if not self.low <= value <= self.high:
            raise DepError(
                f"{self.name} must be a number from {self.low:g} to {self.high:g}, not {word!r}"
            )
        return value


class Command(NamedTuple):
    """`act` gets the rig, one of the things that it acts `on`, and the amount."""

    description: str
    on: Literal["board", "adapter", "rig"]
    act: Callable[["Rig", Any, float], object]
    amount: Amount | None = None

    @property
    def arguments(self) -> str:
        """What may follow the command's name."""
        muscle = ["[MUSCLE]"] if self.on == "board" else []
        return " ".join(muscle + ([f"[{self.amount.name}]"] if self.amount else []))


def _set(**values: object) -> Callable[["Rig", Any, float], None]:
    return lambda _, target, __: vars(target).update(values)


def _reboot(rig: "Rig", board: Board, _: float) -> None:
    board.power_off()
    board.power_on(rig.start_delay())


def _repair(rig: "Rig", board: Board, _: float) -> None:
    board.mute = board.deaf = board.loses_actual = board.loses_states = False
    board.winch.reversed = board.winch.snapped = board.winch.blocked = False
    board.ganglion = board.winch.jam = board.winch.stuck_spring = None


COMMANDS = {
    "power-off": Command("Cut the power.", "board", lambda _, board, __: board.power_off()),
    "power-on": Command(
        "Switch the power on.", "board", lambda rig, board, _: board.power_on(rig.start_delay())
    ),
    "reboot": Command("Switch off and on again.", "board", _reboot),
    "power-only": Command("Switch all boards off, then this one on.", "board", _reboot),
    "support": Command(
        "Carry the arm to its central pose and hold it.", "rig", _set(supported=True)
    ),
    "let-go": Command("Leave the arm to its tendons.", "rig", _set(supported=False)),
    "silence": Command("The board sends nothing, but still obeys.", "board", _set(mute=True)),
    "silence-act": Command("Its position frames are lost.", "board", _set(loses_actual=True)),
    "silence-spring": Command("Its spring frames are lost.", "board", _set(loses_states=True)),
    "disconnect": Command("Its CAN cable comes off.", "board", _set(mute=True, deaf=True)),
    "freeze": Command(
        "It hangs at its last duty until a reboot.", "board", lambda _, board, __: board.freeze()
    ),
    "encoder-jump": Command(
        "Its encoder count jumps.",
        "board",
        lambda _, board, counts: board.winch.shift_encoder(round(counts)),
        Amount("COUNTS", 65_536, -1e9, 1e9),
    ),
    "reverse": Command(
        "Its encoder counts backwards from now on.",
        "board",
        lambda _, board, __: setattr(board.winch, "reversed", True),
    ),
    "snap": Command(
        "The tendon snaps.", "board", lambda _, board, __: setattr(board.winch, "snapped", True)
    ),
    "jam": Command(
        "The tendon is caught, and paying out brings no relief.",
        "board",
        lambda _, board, newtons: setattr(board.winch, "jam", newtons),
        Amount("NEWTONS", 350, 0, 10_000),
    ),
    "block": Command(
        "The reel cannot turn.", "board", lambda _, board, __: setattr(board.winch, "blocked", True)
    ),
    "stick-spring": Command(
        "The spring's sensor stops counting.",
        "board",
        lambda _, board, __: setattr(board.winch, "stuck_spring", board.winch.spring_count),
    ),
    "ganglion": Command(
        "A ganglion, left plugged in, sets the duty.",
        "board",
        lambda _, board, duty: setattr(board, "ganglion", round(duty)),
        Amount("DUTY", 0, -4000, 4000),
    ),
    "garble": Command(
        "The adapter damages a share of its lines.",
        "adapter",
        lambda _, adapter, share: setattr(adapter, "garble", share),
        Amount("SHARE", 0.05, 0, 1),
    ),
    "unplug": Command("Pull the adapter out.", "adapter", lambda _, adapter, __: adapter.close()),
    "plug": Command("Plug the adapter in.", "adapter", lambda _, adapter, __: adapter.plug()),
    "repair": Command("End the faults. A reboot or a jump is not undone.", "board", _repair),
}


def carry_out(rig: "Rig", words: Sequence[str]) -> None:
    """Act on one command. A refused one changes nothing."""
    name, *rest = words or [""]
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    command = COMMANDS[name]
    adapters = [port for port in rig.ports if isinstance(port, SerialAdapter)]
    targets: Sequence[object] = [rig]
    if command.on == "board":
        targets = _boards(rig, rest.pop(0) if rest else "all")
    elif command.on == "adapter":
        if not adapters:
            raise DepError(f"{name} needs a serial adapter, and these boards have none")
        targets = adapters
    amount = 0.0
    if command.amount:
        amount = command.amount.read(rest.pop(0)) if rest else command.amount.default
    if rest:
        raise DepError(f"unexpected {rest[0]!r}; use: {name} {command.arguments}".rstrip())

    if name == "power-only":
        carry_out(rig, ["power-off"])
    if name == "repair" and len(targets) == len(rig.boards):
        for adapter in adapters:
            adapter.garble = 0.0
            adapter.plug()
    for target in targets:
        command.act(rig, target, amount)


def _boards(rig: "Rig", muscle: str) -> list[Board]:
    if muscle in rig.boards:
        return [rig.boards[muscle]]
    if muscle != "all":
        raise unknown("muscle", muscle, [*rig.boards, "all"])
    return list(rig.boards.values())
