"""Checks of an installation, an arm file and a link. None of them moves anything."""

import importlib
import sys
from collections.abc import Iterator
from importlib import metadata

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Health
from dep_controller.errors import DepError
from dep_controller.myorobotics.driver import require_calibration
from dep_controller.myorobotics.homing import Homing
from dep_controller.myorobotics.link_watch import LinkWatch
from dep_controller.myorobotics.network import STEP, Network
from dep_controller.myorobotics.socketcan import INTERFACES
from dep_controller.myorobotics.survey import survey

_LIBRARIES = {"numpy": "numpy", "mujoco": "mujoco", "can": "python-can", "serial": "pyserial"}
_QUEUE = 32  # frames; the usual 10 leave no room beside one cycle's targets.


def check_libraries() -> Iterator[Health]:
    """Whether each library loads."""
    yield Health("python", "ok", sys.version.split()[0], {})
    for module, package in _LIBRARIES.items():
        try:
            importlib.import_module(module)
            yield Health(package, "ok", metadata.version(package), {})
        except (ImportError, OSError) as error:
            yield Health(package, "error", f"does not load: {error}", {})


def check_arm(arm: ArmFile) -> Iterator[Health]:
    """What a valid arm file means, and where that is unwise."""
    limits = arm.limits
    summary = (
        f"{len(arm.muscles)} muscles, calibration {arm.calibration!r}, travel "
        f"{limits.travel * 1000:g} mm, speed {limits.speed * 1000:g} mm/s, tension "
        f"{limits.min_tension:g} to {limits.max_tension:g} N, reserve {limits.reserve:.0f} N"
    )
    yield Health("arm file", "ok", summary, {})
    if (hardware := arm.hardware) is None:
        return
    force = f"{hardware.duty:g} % stalls at {hardware.stall_force:.0f} N; fit a power switch"
    yield Health("duty", "warn" if hardware.duty > 25 else "ok", force, {})
    if limits.speed > 1.1 * (top := hardware.limits["speed"]):
        yield Health("speed", "warn", f"at this duty the winches follow only {top:g} m/s", {})
    try:
        require_calibration(arm)
    except DepError as error:
        yield Health("calibration", "warn", str(error), {})


def check_link(arm: ArmFile, port: str) -> Iterator[Health]:
    """Whether the bridge would start on this port."""
    with Network.open(arm, port) as network:
        yield from examine(network)
    queue = INTERFACES / port / "tx_queue_len"
    if "/" not in port and (length := int(queue.read_text())) < _QUEUE:
        cure = f"queues {length} frames; run: sudo ip link set {port} txqueuelen {_QUEUE}"
        yield Health("queue", "warn", cure, {})


def examine(network: Network) -> Iterator[Health]:
    """The boards, their homing and the link's timing."""
    found = survey(network)
    yield from (Health("boards", "error", complaint, {}) for complaint in found.complaints)
    yield from (Health("bus", "warn", note, {}) for note in found.notes)
    if found.complaints:
        return
    yield Health("boards", "ok", f"all {len(found.findings)} match the arm file", {})
    homing = Homing.load(network.arm)
    if homing and all(homing.holds_for(finding.config) for finding in found.findings):
        yield Health("homing", "ok", "no board has rebooted since the last one", {})
    else:
        yield Health("homing", "warn", "none holds; run `dep arm home`", {})
    watch, end, fault = LinkWatch(network), network.now + 1.1, None
    while network.now < end:
        network.clock.sleep(STEP)
        fault = watch.poll()
    bus = watch.health(fault)
    rate = f"{bus.values['frames_per_second']:,} frames/s"
    yield bus._replace(message=rate if bus.level == "ok" else bus.message)
