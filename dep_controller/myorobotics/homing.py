"""The zeros of an arm's sensors, and the proof that they still hold.

Both sensors count from wherever they were at power-up. So a homing leaves a random mark in each
board's I gain, which lives in RAM and does nothing while the integrator's limit is 0. A board
that shows the mark has not rebooted since.
"""

import hashlib
import secrets
from pathlib import Path
from typing import Literal, Self

import msgspec
import platformdirs

from dep_controller.arm.arm_file import ArmFile
from dep_controller.files import blame, write_durably
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.codec import Config
from dep_controller.myorobotics.network import Network


class Zero(msgspec.Struct, frozen=True):
    """One muscle's counts."""

    encoder: int = 0  # In the central pose.
    spring: int = 0  # With the tendon relaxed.


class Homing(msgspec.Struct, frozen=True):
    """What `dep arm home` found."""

    mark: int
    zeros: dict[str, Zero]
    used: bool = False  # A bridge has started on it, so the next one must ask the user.
    format: Literal[1] = 1

    @classmethod
    def stamp(cls, network: Network, zeros: dict[str, Zero]) -> Self:
        """Mark the verified boards. One that misses all three frames will ask for a homing."""
        mark = 1000 + secrets.randbelow(99_000)
        for _ in range(3):
            network.link.send([board.gain(codec.I_GAIN, mark) for board in network.boards])
            network.step()
        return cls(mark, zeros)

    @classmethod
    def load(cls, arm: ArmFile) -> Self | None:
        """The arm's last homing. One that cannot be read is as good as none."""
        try:
            homing = msgspec.json.decode(_path(arm).read_bytes(), type=cls)
        except (OSError, msgspec.MsgspecError):
            return None
        return homing if homing.zeros.keys() == set(arm.muscles) else None

    def save(self, arm: ArmFile) -> None:
        """Keep it for the next start."""
        path = _path(arm)
        with blame(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_durably(path, msgspec.json.encode(self), overwrite=True)

    def holds_for(self, config: Config | None) -> bool:
        """Whether the board that printed this config still bears the mark."""
        return config is not None and abs(config.i_gain - self.mark) < 0.5


def _path(arm: ArmFile) -> Path:
    key = hashlib.sha256(msgspec.json.encode((arm.boards, arm.calibration))).hexdigest()[:16]
    return platformdirs.user_state_path("dep_controller") / f"homing-{key}.json"
