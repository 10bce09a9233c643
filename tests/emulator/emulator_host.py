"""A host that writes its bytes by hand, so that no codec stands between a test and a board."""

import struct

from dep_controller.arm.arm_file import ArmFile
from dep_controller.myorobotics.emulator import Bench, Rig
from dep_controller.myorobotics.emulator.ports import Port

METRES_PER_RAD = 0.001125


class Host(Port):
    acknowledges = True

    def __init__(self, rig):
        self.rig, self.heard, self._outgoing = rig, [], []
        self.board, self.winch = next(iter(rig.boards.values())), next(iter(rig.winches.values()))
        rig.attach(self)

    def receive(self, seconds):
        frames, self._outgoing = self._outgoing, []
        return frames

    def deliver(self, frames, seconds):
        self.heard += [(self.rig.time, *frame) for frame in frames]

    def send(self, identifier, data):
        self._outgoing.append((identifier, bytes.fromhex(data) if isinstance(data, str) else data))

    def aim(self, reference, index=0):
        self.send(0x110 + index, struct.pack("<f", reference))

    def listen(self, seconds):
        """Forget what came before."""
        self.heard = []
        self.rig.step(seconds)
        return self

    def times(self, identifier):
        return [time for time, heard, _ in self.heard if heard == identifier]

    def data(self, identifier):
        return [data for _, heard, data in self.heard if heard == identifier]

    def text(self, identifier):
        return b"".join(data[2:] for data in self.data(identifier)).partition(b"\0")[0].decode()

    def count(self, index=0):
        return struct.unpack("<fi", self.data(0x120 + 2 * index)[-1])[1]

    def spring(self, index=0):
        return struct.unpack("<hh4x", self.data(0x121 + 2 * index)[-1])[1]


def bench(boards=1, start=Rig.ready, **options):
    arm = ArmFile(muscles=tuple("abcdefghi"[:boards]))
    return start(Bench(arm), arm, **options)
