"""`dep doctor`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from dep_controller.cli.root import dep, printable, require_ros
from dep_controller.errors import DepError

if TYPE_CHECKING:
    from dep_controller.arm.body import Health

_COLOURS = {"ok": "green", "warn": "yellow", "error": "red"}


@dep.command()
@click.option("--arm-file", default="", help="Check this arm file too.")
@click.option("--port", default="", help="Check this link too. Default: the arm file's.")
@click.option("--offline", is_flag=True, help="Leave the arm file's port alone.")
def doctor(arm_file: str, port: str, *, offline: bool) -> None:
    """Check the installation, an arm file and the link to its boards. Moves nothing.

    The exit status is 1 if anything would keep the arm from running.
    """
    failed = False
    for name, level, message, _ in _checks(arm_file, port, offline=offline):
        mark = click.style(f"{level:5}", fg=_COLOURS[level])
        click.echo(f"{mark} {name}: {printable(message)}")
        failed |= level == "error"
    sys.exit(int(failed))


def _checks(arm_file: str, port: str, *, offline: bool) -> Iterator["Health"]:
    from dep_controller.arm.arm_file import ArmFile
    from dep_controller.arm.body import Health
    from dep_controller.myorobotics import doctor
    from dep_controller.nodes.place import domain_id

    yield from doctor.check_libraries()
    try:
        require_ros()
        yield Health("ros", "ok", f"rclpy and the messages load; domain {domain_id()}", {})
    except DepError as error:
        yield Health("ros", "error", str(error), {})
    if not (arm_file or port):
        return
    subject = "arm file"
    try:
        arm = ArmFile.load(arm_file, physical=bool(port))
        yield from doctor.check_arm(arm)
        subject = "link"
        if (port := port or arm.winches.port) and not offline:
            yield from doctor.check_link(arm, port)
    except DepError as error:
        yield Health(subject, "error", str(error), {})
