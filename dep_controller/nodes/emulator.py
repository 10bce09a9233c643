"""The node `emulator`: emulated boards in real time, with the arm's hand on the graph."""

import itertools
import sys

from dep_controller.myorobotics.emulated import GUIDING_FREQUENCY
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.emulation import Emulation, EmulatorOptions
from dep_controller.nodes.runtime import run_node
from dep_controller.nodes.sim_topics import SimTopics

_PERIOD = 0.005  # s; waking the executor costs more than a tick of the rig.


class EmulatorNode(BaseNode):
    """Stands in for the physical arm. The bridge reaches it only through its ports."""

    def __init__(self) -> None:
        super().__init__("emulator")
        self._emulation = Emulation(self.load(EmulatorOptions), self.get_namespace())
        self._topics = SimTopics(self, self._emulation.physics, GUIDING_FREQUENCY)
        self._hand_due = itertools.cycle((True, False))  # 100 Hz
        self.every(_PERIOD, self._advance)
        self._emulation.serve()

    def close(self) -> None:
        """Remove the ports."""
        self._emulation.rig.close()

    def _advance(self) -> None:
        self._emulation.rig.keep_pace()
        self._emulation.check()
        if next(self._hand_due):
            self._topics.publish(self.get_clock().now().to_msg())


def main() -> int:
    """Run the node."""
    return run_node(EmulatorNode)


if __name__ == "__main__":
    sys.exit(main())
