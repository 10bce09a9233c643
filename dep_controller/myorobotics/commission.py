"""Calibrating, homing and releasing an arm that a person supports."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime

import msgspec
import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.configure import as_measured, configure_by_can, plan
from dep_controller.myorobotics.conversation import Person
from dep_controller.myorobotics.directions import find_signs
from dep_controller.myorobotics.driver import require_calibration
from dep_controller.myorobotics.homing import Homing
from dep_controller.myorobotics.motions import SPEED, SPRING_NOISE, Muscle, Muscles
from dep_controller.myorobotics.network import Network
from dep_controller.myorobotics.survey import DIRECTION_FIELDS, PROBE_DUTY, survey
from dep_controller.myorobotics.winch import Lasting

LIGHT = 8.0  # N; the tendons stay taut, and a hand can still place the arm.
_PRETENSIONS = (5.0, 120.0)  # N
_STIFFNESSES = (1000.0, 60_000.0)  # N/m
_STIFFNESS_RISE = 30.0  # N
_TOLERANCE, _STEADY, _SETTLING = 2.0, 0.4, 20.0  # N, s and s
_SUPPORT = "Support the arm: its tendons will go slack"


def home(network: Network, person: Person) -> None:
    """Find the zeros of both sensors on every muscle, and keep them for the next start."""
    require_calibration(network.arm)
    survey(network).insist()
    person.wait_for(_SUPPORT, network.step)
    with Muscles(network, network.boards) as muscles:
        _centre(muscles, person, _pretensions(network.arm))
        zeros = {muscle.name: muscle.zero(muscle.position) for muscle in muscles.all}
    Homing.stamp(network, zeros).save(network.arm)


def release(network: Network, person: Person) -> None:
    """Slacken every tendon whose board is sound. It needs no homing, so it works after faults."""
    require_calibration(network.arm)
    found = survey(network)
    sound = [board for board in network.boards if board.counts_per_rad]
    if not sound:
        found.insist()
    for complaint in found.complaints:
        person.tell(f"Cannot be released: {complaint}")
    unsupported = {board.muscle: board.spring for board in sound}
    person.wait_for(_SUPPORT, network.step)
    with Muscles(network, sound) as muscles:
        for muscle in muscles.all:  # Taking the arm's weight may have slackened it already.
            change = muscle.board.spring - unsupported[muscle.name]
            muscle.spring_answered = abs(change) > SPRING_NOISE
        muscles.run(*(muscle.relax() for muscle in muscles.all))
    doubts = []
    if left := [board.muscle for board in network.boards if board not in sound]:
        doubts.append(f"{', '.join(left)} may still be taut")
    if mute := [muscle.name for muscle in muscles.all if not muscle.spring_answered]:
        doubts.append(
            f"{', '.join(mute)}: the spring never changed, so the tendon was slack already, or "
            "its sensor is stuck and it is still taut; feel it before you unhook anything"
        )
    if doubts:
        raise DepError("; ".join(doubts) + ". Any other tendon is slack")


def calibrate(network: Network, person: Person, save: Callable[[ArmFile], None]) -> None:
    """Measure what the arm file cannot know, `save` it, and leave the arm homed."""
    network = _calibrate_directions(network, person, save)
    arm = network.arm
    least = dict.fromkeys(arm.muscles, _within(arm.scaling.pretension, _PRETENSIONS))
    with Muscles(network, network.boards) as muscles:
        _centre(muscles, person, least)
        unloaded = [(muscle.position, muscle.tension) for muscle in muscles.all]
        for muscle in muscles.all:
            muscle.stiffness = _measure_stiffness(muscles, muscle)
            person.tell(f"{muscle.name}: {muscle.stiffness:,.0f} N/m")
        carried = _weigh(muscles, person, least)
        # Wound in by this much more, the springs carry the arm's weight in the central pose.
        centres = {
            m.name: position - m.winch.paying_out * (carried[m.name] - tension) / m.stiffness
            for m, (position, tension) in zip(muscles.all, unloaded, strict=True)
        }
        muscles.run(*(muscle.go_to(centres[muscle.name]) for muscle in muscles.all))
    arm = arm.with_boards({name: {"pretension": value} for name, value in carried.items()})
    arm = msgspec.structs.replace(arm, stiffness={m.name: m.stiffness for m in muscles.all})
    save(arm)
    zeros = {muscle.name: muscle.zero(centres[muscle.name]) for muscle in muscles.all}
    Homing.stamp(network, zeros).save(arm)


def _calibrate_directions(
    network: Network, person: Person, save: Callable[[ArmFile], None]
) -> Network:
    # What the file says of the signs is not trusted here: that may be why we were called.
    unknown = dict.fromkeys(("encoder", "winding", "spring"))
    arm = network.arm.with_boards(dict.fromkeys(network.arm.muscles, unknown))
    network = _make_harmless(Network(arm, network.link, network.clock), person)
    signs = {}
    with Muscles(network) as muscles:
        for board in network.boards:
            signs[board.muscle] = mine = find_signs(muscles, board)._asdict()
            person.tell(f"{board.muscle}: {', '.join(f'{k} {v:+}' for k, v in mine.items())}")
    label = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
    arm = msgspec.structs.replace(arm.with_boards(signs), calibration=label)
    save(arm)

    network = Network(arm, network.link, network.clock)
    person.tell("The boards must now store their directions. Keep the arm supported.")
    configure_by_can(network, plan(arm, arm.muscles), person, as_measured)
    survey(network).insist()
    return network


def _make_harmless(network: Network, person: Person) -> Network:
    """Leave every board verified to have no gain and the probe's duty, or raise.

    If we die in a probe, the duty that a board has stored is all that limits its winch.
    """
    arm = network.arm
    found = survey(network, ignore=DIRECTION_FIELDS)
    # A repaired board is best left off until we can catch it in its boot window.
    on = [f for f in found.findings if f.rate or f.config or found.notes or found.problems]
    found._replace(findings=on).insist()
    person.wait_for(_SUPPORT, network.step)

    wanted = plan(arm, arm.muscles)
    # A dump shows the gains in RAM. The duty tells what is stored, unless the arm's own is as low.
    in_ram = {"i_gain"} if arm.winches.duty == PROBE_DUTY else {"i_gain", "p_gain"}
    for finding in on:
        if finding.config and set(finding.config.differences(wanted[finding.muscle])) <= in_ram:
            del wanted[finding.muscle]
    network = Network(arm, network.link, network.clock)  # The angles may change their sign.
    if wanted:
        person.tell(f"{', '.join(wanted)} must first store no gain and {PROBE_DUTY:g} % duty.")
        configure_by_can(network, wanted, person)
    for _ in range(3):
        network.link.send([board.gain(codec.P_GAIN, 0) for board in network.boards])
        network.step()
    survey(network).insist()
    return network


def _pretensions(arm: ArmFile) -> dict[str, float]:
    usual = _within(arm.scaling.pretension, _PRETENSIONS)
    return {muscle: board.pretension or usual for muscle, board in arm.boards.items()}


def _centre(muscles: Muscles, person: Person, pretensions: Mapping[str, float]) -> None:
    """Zero the springs, then tension the tendons around the pose in which the arm is held."""
    for muscle in muscles.all:  # One at a time, so that the others keep the joint in its socket.
        muscles.run(muscle.relax())
        _settle(muscles, {muscle: LIGHT})
        person.tell(f"{muscle.name}: found the spring's zero")

    def give_way() -> None:
        for muscle in muscles.all:
            muscle.follow(LIGHT)
        muscles.step()

    person.wait_for("Move the arm slowly to its central pose, and hold it there", give_way)
    _settle(muscles, {muscle: pretensions[muscle.name] for muscle in muscles.all})


def _settle(muscles: Muscles, tensions: Mapping[Muscle, float], *, at_least: bool = False) -> None:
    steady, deadline = Lasting(_STEADY), muscles.network.now + _SETTLING
    while True:
        errors = {muscle: muscle.tension - tension for muscle, tension in tensions.items()}
        errors = {muscle: abs(e) for muscle, e in errors.items() if e < 0 or not at_least}
        if steady(muscles.network.now, max(errors.values(), default=0) < _TOLERANCE):
            return
        if muscles.network.now > deadline and errors:
            worst = max(errors, key=errors.__getitem__)
            raise worst.error(
                f"the tension does not settle at {tensions[worst]:.0f} N; "
                "hold the arm still, and check the tendon"
            )
        for muscle in errors:
            muscle.follow(tensions[muscle])
        muscles.step()


def _measure_stiffness(muscles: Muscles, muscle: Muscle) -> float:
    start, top = muscle.target, muscle.tension + _STIFFNESS_RISE
    samples = []
    while muscle.tension < top and abs(muscle.position - start) < _STIFFNESS_RISE / _STIFFNESSES[0]:
        muscle.move(-muscle.winch.paying_out * SPEED / 2)
        muscles.step()
        samples.append((muscle.position, muscle.tension))
    for _ in muscle.go_to(start):  # Both ways, so that friction in the pulleys cancels.
        muscles.step()
        samples.append((muscle.position, muscle.tension))
    positions, tensions = np.transpose(samples)
    stiffness = -muscle.winch.paying_out * float(np.polyfit(positions, tensions, 1)[0])
    if stiffness != _within(stiffness, _STIFFNESSES):
        raise muscle.error(
            f"a stiffness of {stiffness:,.0f} N/m is not believable; hold the arm firmly, "
            "and check hardware.spring and hardware.reel_radius"
        )
    return round(stiffness, -1)


def _weigh(muscles: Muscles, person: Person, least: Mapping[str, float]) -> dict[str, float]:
    """The tensions that carry the arm, none of them below its least."""

    def keep_taut() -> None:
        for muscle in muscles.all:
            if muscle.tension < least[muscle.name]:
                muscle.follow(least[muscle.name])
        muscles.step()

    person.wait_for("Let go of the arm slowly", keep_taut)
    _settle(muscles, {muscle: least[muscle.name] for muscle in muscles.all}, at_least=True)
    return {
        m.name: round(_within(m.tension, (least[m.name], _PRETENSIONS[1])), 1) for m in muscles.all
    }


def _within(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])
