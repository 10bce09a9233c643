"""Finding a muscle's three signs, at low duty."""

import math
from typing import NamedTuple

from dep_controller.errors import DepError
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.motions import Muscle, Muscles
from dep_controller.myorobotics.survey import PROBE_DUTY
from dep_controller.myorobotics.telemetry import Telemetry

_NUDGE, _NUDGE_TIME = 0.0003, 0.4  # m and s
_FIRST_REACH, _LAST_REACH = 0.005, 0.02  # m
_FIRST_STRETCH, _LAST_STRETCH = 80, 320  # Spring counts; 19 and 73 N on the soft spring.


class Signs(NamedTuple):
    """As in the arm file."""

    encoder: int
    winding: int
    spring: int


def find_signs(muscles: Muscles, board: Telemetry) -> Signs:
    """Probe a board that is verified to be harmless, and leave it holding among `muscles`."""
    try:
        forth, back = _nudge(muscles, board, 1), _nudge(muscles, board, -1)
    finally:
        _set_gain(muscles, board, 0)
    if forth * back != -1:
        raise DepError(
            f"{board.muscle}: the winch does not turn both ways at {PROBE_DUTY:g} % duty; "
            "check the motor power and the encoder's cable, and unplug the ganglion"
        )
    muscle = Muscle(muscles.network, board)
    muscles.all.append(muscle)
    for _ in range(3):  # Its target is still the probe's.
        muscles.step()
    gain = muscles.network.arm.winches.gain
    _set_gain(muscles, board, math.copysign(gain, forth * board.counts_per_rad))
    tightening, spring = _find_tightening(muscles, muscle)
    return Signs(forth, tightening * forth, spring)


def _set_gain(muscles: Muscles, board: Telemetry, gain: float) -> None:
    network = muscles.network
    for _ in range(3):
        network.link.send([board.gain(codec.P_GAIN, gain)], urgent=True)
        network.step()


def _nudge(muscles: Muscles, board: Telemetry, duty_sign: int) -> int:
    """Which way the count goes under a small duty of this sign, or 0.

    A target that stays 1 rad from the winch gives a steady duty, whatever the feedback's sign.
    """
    network, start = muscles.network, board.count
    deadline = network.now + _NUDGE_TIME
    while network.now < deadline and board.is_talking(network.now):
        network.link.send(
            [
                board.reference(board.count + duty_sign * board.counts_per_rad),
                board.gain(codec.P_GAIN, codec.FULL_DUTY * PROBE_DUTY / 100),
            ]
        )
        muscles.step(patience=0)  # This board may be running away.
        if abs(board.count - start) * network.arm.winches.metres_per_count > _NUDGE:
            return 1 if board.count > start else -1
    return 0


def _find_tightening(muscles: Muscles, muscle: Muscle) -> tuple[int, int]:
    """The direction of the count in which tension rises, and the sign of the spring's answer.

    Neither sign is known, so only this tells them apart: paying out ends in slack, where the
    spring stops changing, and winding in does not.
    """
    origin, unchanged = muscle.position, muscle.board.spring
    reach, stretch = _FIRST_REACH, _FIRST_STRETCH
    while reach <= _LAST_REACH and stretch <= _LAST_STRETCH:
        changes, slack = {}, set()
        for direction in (1, -1):
            for flat in muscle.sweep(direction):
                muscles.step()
                if abs(change := muscle.board.spring - unchanged) >= stretch:
                    changes[direction] = 1 if change > 0 else -1
                    break
                if direction * (muscle.position - origin) >= reach or (flat and changes):
                    slack |= {direction} if flat else set()
                    break
            muscles.run(muscle.go_to(origin))
        if len(changes) == len(slack) == 1:
            return changes.popitem()
        if len(changes) == 2:
            stretch *= 2
        else:
            reach *= 2
    raise muscle.error(
        f"the spring does not answer within {_LAST_REACH * 1000:.0f} mm either way; hook the "
        "tendon on, take up its slack by hand, and check the spring sensor's cable"
        if stretch <= _LAST_STRETCH
        else "the tendon does not go slack; support the arm, and ease the tendon by hand"
    )
