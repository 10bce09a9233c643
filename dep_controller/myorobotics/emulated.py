"""The driver on `arm:=emulator`, whose boards start configured, calibrated and homed."""

from contextlib import ExitStack
from pathlib import Path

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.myorobotics.configure import plan
from dep_controller.myorobotics.driver import Myorobotics
from dep_controller.myorobotics.homing import Zero
from dep_controller.myorobotics.link import Clock
from dep_controller.myorobotics.network import Network

GUIDING_FREQUENCY = 0.35  # Hz; a hand that leads faster outruns the winches.
_START_TIME = 60.0  # s


def as_emulated(arm: ArmFile) -> ArmFile:
    """The arm with the signs of the emulator's ready boards."""
    signs = {"encoder": 1, "winding": 1, "spring": 1}
    return arm.with_boards(dict.fromkeys(arm.muscles, signs))


def ready_blocks(arm: ArmFile) -> list[bytes]:
    """What `dep arm configure` would have stored in them."""
    return [config.pack() for config in plan(as_emulated(arm), arm.muscles).values()]


def wait_for_emulator(port: Path, clock: Clock) -> None:
    """It starts beside the bridge, and takes longer."""
    deadline = clock.now() + _START_TIME
    while not port.exists():
        if clock.now() > deadline:
            raise DepError(f"no emulator has opened {port}")
        clock.sleep(0.05)


def open_emulator(arm: ArmFile, port: str, clock: Clock | None = None) -> Myorobotics:
    """Open ready boards, whose counts are 0 in the central pose and on a relaxed spring."""
    with ExitStack() as resources:
        network = resources.enter_context(Network.open(as_emulated(arm), port, clock))
        body = Myorobotics(network, dict.fromkeys(arm.muscles, Zero()))
        resources.pop_all()
        return body
