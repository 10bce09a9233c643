"""How a command learns the running snapshot service's folder, without the start-up of ROS."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.parameters import SNAPSHOT_SERVICE

_PATIENCE = 5.0  # s
_LONGEST_ANSWER = 8192  # bytes


def tell_folder(claim: socket.socket, folder: Path) -> None:
    """From now on, answer whoever writes to the socket by which the service holds its place."""

    def answer() -> None:
        while claim.fileno() >= 0:
            with suppress(OSError, TypeError):  # The asker has left, or has no address.
                _, asker = claim.recvfrom(1)
                claim.sendto(_identity(folder) + bytes(folder), socket.MSG_DONTWAIT, asker)

    threading.Thread(target=answer, daemon=True).start()


def ask_folder(namespace: str) -> Path | None:
    """The folder, or None if the service is on another machine or sees other files."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.settimeout(_PATIENCE)
        try:
            line.bind("")  # Any free address.
            line.connect(place.address(SNAPSHOT_SERVICE, namespace))
            line.send(b"?")
            answer = line.recv(_LONGEST_ANSWER)
        except ConnectionRefusedError:
            return None
        except OSError as error:
            raise DepError(f"the snapshot service in {namespace} did not answer") from error
    folder = Path(os.fsdecode(answer.partition(b" ")[2]))
    return folder if answer.startswith(_identity(folder)) else None


def _identity(folder: Path) -> bytes:
    """Equal for two processes that can read the same thing there. The folder may be yet to come."""
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.R_OK))
    status = nearest.stat()
    return f"{status.st_dev}:{status.st_ino} ".encode()
