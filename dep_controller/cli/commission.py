"""`dep arm scan`, `configure`, `calibrate`, `home` and `release`."""

import os
import select
import signal
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dep_controller.cli.arm import arm
from dep_controller.cli.root import printable
from dep_controller.errors import DepError, unknown

if TYPE_CHECKING:
    from dep_controller.arm.arm_file import ArmFile
    from dep_controller.myorobotics.network import Network

_port = click.option(
    "--port", default="", help="A serial adapter's path, or a CAN interface. Default: the file's."
)
_any_file = click.option("--arm-file", default="", help="Default: nine boards with the usual ids.")
_own_file = click.option("--arm-file", required=True, help="The file with the arm's calibration.")
_yes = click.option("--yes", is_flag=True, help="Do not wait for Enter: all is ready as asked.")


class Terminal:
    """The person at the keyboard. The arm stays under watch while it waits for them."""

    def __init__(self, *, yes: bool) -> None:
        self._yes = yes
        self.has_answered = False

    def tell(self, text: str) -> None:
        """Report progress."""
        click.echo(text)

    def switch(self, muscle: str | None) -> None:
        """Ask for a power cycle."""
        which = f"the board of {muscle}, and no other," if muscle else "all boards"
        click.secho(f"> With the arm supported, switch {which} off and on.", bold=True)

    def wait_for(self, task: str, meanwhile: Callable[[], object]) -> None:
        """Wait for Enter."""
        if self._yes:
            click.secho(f"> {task}.", bold=True)
        else:
            self._await_enter(task, meanwhile)
        self.has_answered = True

    def _await_enter(self, task: str, meanwhile: Callable[[], object]) -> None:
        if os.isatty(0):  # An Enter from before must not answer this.
            termios.tcflush(0, termios.TCIFLUSH)
        click.secho(f"> {task}. Press Enter to go on, or Ctrl-C to leave.", bold=True)
        while True:
            meanwhile()
            while select.select([0], [], [], 0)[0]:
                if not (key := os.read(0, 1)):
                    raise DepError("nobody answered; run this in a terminal, or pass --yes")
                if key == b"\n":
                    return


def _load(arm_file: str) -> "ArmFile":
    from dep_controller.arm.arm_file import ArmFile

    return ArmFile.load(arm_file, physical=True)


@contextmanager
def _network(described: "ArmFile", port: str) -> Iterator["Network"]:
    from dep_controller.myorobotics.network import Network

    # Each ends the command as Ctrl-C does, with the winches told to hold.
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)

    def interrupt(*_: object) -> None:
        for number in endings:  # A second one must not cut the hold short.
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    with ExitStack() as stack:
        for number in endings:
            stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield stack.enter_context(Network.open(described, port))


@contextmanager
def _moving(described: "ArmFile", port: str, *, yes: bool) -> Iterator[tuple["Network", Terminal]]:
    person = Terminal(yes=yes)
    try:
        with _network(described, port) as network:
            yield network, person
    except (DepError, KeyboardInterrupt):
        if person.has_answered:
            click.secho("> Keep the arm supported: tendons may be slack.", bold=True, err=True)
        raise


@arm.command()
@_port
@_any_file
@click.option(
    "--listen",
    type=click.IntRange(0, 600),
    default=0,
    metavar="SECONDS",
    help="First listen this long, while you switch the boards off and on. Finds any ids.",
)
def scan(port: str, arm_file: str, listen: int) -> None:
    """Show which boards answer, in what mode, and why one is silent. Moves nothing."""
    from dep_controller.myorobotics.survey import survey

    with _network(_load(arm_file), port) as network:
        if listen:
            Terminal(yes=True).switch(None)
            network.wait(listen)
        found = survey(network)
    width = max(len(name) for name in ("muscle", *network.arm.muscles))
    click.echo(f"{'muscle':{width}}  node  frames/s  {'mode':14}  duty")
    for board, (muscle, rate, config, *_) in zip(network.boards, found.findings, strict=True):
        mode, duty = (config.show("mode"), f"{config.positive_duty:g} %") if config else "--"
        click.echo(f"{muscle:{width}}  {board.board.node:4}  {rate:8.0f}  {mode:14}  {duty}")
    click.echo("\n".join(found.complaints + found.notes) or "All boards match the arm file.")
    sys.exit(int(bool(found.complaints)))


@arm.command()
@click.argument("muscles", nargs=-1)
@_port
@click.option("--uart", metavar="PATH", help="Use one board's micro-USB port instead of CAN.")
@_own_file
@click.option("--restore", type=Path, metavar="FILE", help="Write back what an earlier run kept.")
@_yes
def configure(
    muscles: tuple[str, ...],
    port: str,
    uart: str | None,
    arm_file: str,
    restore: Path | None,
    *,
    yes: bool,
) -> None:
    """Store the arm file's settings in the boards of MUSCLES, or in all that need it.

    A board listens only for 2 s after power-up, so you will be asked to switch it off and on.
    The changes are shown first, the old settings are kept, and the new ones are read back.
    """
    from dep_controller.myorobotics import configure as boards
    from dep_controller.myorobotics.link import Clock
    from dep_controller.myorobotics.survey import survey

    if not arm_file:
        raise DepError("--arm-file is empty; the default arm would take every board's gain")
    described, person = _load(arm_file), Terminal(yes=yes)
    for muscle in set(muscles) - set(described.muscles):
        raise unknown("muscle", muscle, described.muscles)
    if (uart or restore) and len(muscles) != 1:
        raise DepError("--uart and --restore work on one board: name its muscle")
    wanted = boards.plan(described, muscles)
    if restore:
        wanted[muscles[0]] = boards.read_backup(restore)
    fit = boards.exactly if restore else boards.cautiously
    limp: list[str] = []
    if uart:
        [(muscle, config)] = wanted.items()
        stored = {muscle: boards.configure_by_uart(uart, muscle, config, person, Clock(), fit)}
    else:
        with _network(described, port) as network:
            if not muscles:
                found = survey(network)
                for problem in found.problems:
                    person.tell(f"Note: {problem}")
                # A power cycle would give a board that ran away its gain back.
                limp = [f.muscle for f in found.findings if f.needs_calibration]
                amiss = [f.muscle for f in found.findings if f.problem or f.config is None]
                wanted = boards.plan(described, tuple(m for m in amiss if m not in limp))
            stored = boards.configure_by_can(network, wanted, person, fit)
    limp += [muscle for muscle, config in stored.items() if not (config.p_gain or restore)]
    if limp:
        person.tell(f"No gain yet for {', '.join(limp)}; now run `dep arm calibrate`.")
    else:
        person.tell("Done." if stored else "All boards match the arm file already.")


@arm.command()
@_port
@_own_file
@_yes
def calibrate(port: str, arm_file: str, *, yes: bool) -> None:
    """Measure a supported arm, and write the result into the arm file.

    It finds each muscle's directions at low duty, its spring's zero, the central pose, its
    stiffness and the pretension that carries the arm. The file is made if there is none;
    otherwise the old one is kept beside it. The arm ends homed.
    """
    from dep_controller.myorobotics import commission
    from dep_controller.myorobotics.calibration_file import CalibrationFile

    file = CalibrationFile(Path(arm_file))
    with _moving(_load(arm_file if file.path.exists() else ""), port, yes=yes) as (network, person):
        commission.calibrate(network, person, file.save)
    kept = f"; the old file is {file.backup}" if file.backup else ""
    click.echo(printable(f"Calibrated and homed. Written to {file.path}{kept}."))


@arm.command()
@_port
@_own_file
@_yes
def home(port: str, arm_file: str, *, yes: bool) -> None:
    """Find the sensors' zeros on a supported arm. Needed after each power-up."""
    from dep_controller.myorobotics import commission

    with _moving(_load(arm_file), port, yes=yes) as (network, person):
        commission.home(network, person)
    click.echo("Homed. The boards hold the central pose; you can let go.")


@arm.command()
@_port
@_own_file
@_yes
def release(port: str, arm_file: str, *, yes: bool) -> None:
    """Pay out a supported arm's tendons until they are just slack."""
    from dep_controller.myorobotics import commission

    with _moving(_load(arm_file), port, yes=yes) as (network, person):
        commission.release(network, person)
    click.echo("Released. Keep the arm supported.")
