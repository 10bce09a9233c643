"""Opens the Myorobotics driver for the bridge, on a real arm or on the emulator."""

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Body
from dep_controller.errors import DepError
from dep_controller.myorobotics.driver import open_arm
from dep_controller.myorobotics.emulated import open_emulator, wait_for_emulator
from dep_controller.myorobotics.emulator.remote import default_folder
from dep_controller.myorobotics.link import Clock
from dep_controller.nodes.parameters import BridgeOptions

RATES = (50, 100)  # Hz; slower would notice faults late, and faster would crowd the bus.


def open_hardware(options: BridgeOptions, arm: ArmFile, namespace: str) -> Body:
    """The emulator's built-in zeros are used on its own port only, never on one that is given."""
    if not RATES[0] <= options.rate <= RATES[1]:
        raise DepError(f"rate: the boards take {RATES[0]} to {RATES[1]} Hz, not {options.rate:g}")
    if options.arm == "myorobotics":
        return open_arm(arm, options.port)
    if options.port:
        raise DepError("port: the arm `emulator` has its own; for this one use `myorobotics`")
    port = default_folder(namespace) / "can"
    wait_for_emulator(port, Clock())
    return open_emulator(arm, str(port))
