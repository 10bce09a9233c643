"""Emulated motor boards, their winches and the links that lead to them.

This package follows the firmware and shares no code with the driver, so that one mistake
cannot stand on both sides of a test.
"""

from dep_controller.myorobotics.emulator.adapter import SerialAdapter
from dep_controller.myorobotics.emulator.bench import Bench
from dep_controller.myorobotics.emulator.config import Config, ready_config
from dep_controller.myorobotics.emulator.ports import BusPort, Uarts
from dep_controller.myorobotics.emulator.rig import Rig
from dep_controller.myorobotics.emulator.winch import Wiring

__all__ = ["Bench", "BusPort", "Config", "Rig", "SerialAdapter", "Uarts", "Wiring", "ready_config"]
