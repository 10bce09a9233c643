"""Commands for a running emulator, through a socket in its folder."""

import dataclasses
import json
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs

from dep_controller.errors import DepError
from dep_controller.myorobotics.emulator.adapter import SerialAdapter
from dep_controller.myorobotics.emulator.board import Frame
from dep_controller.myorobotics.emulator.ports import BusPort, Port
from dep_controller.myorobotics.emulator.rig import Rig

_LONGEST_MESSAGE = 1 << 16  # bytes
_PATIENCE = 10.0  # s


def default_folder(namespace: str = "") -> Path:
    """Where the emulator of a ROS domain and namespace keeps its ports."""
    parts = (os.environ.get("ROS_DOMAIN_ID") or "0", *filter(None, namespace.split("/")))
    name = "emulator-" + quote("-".join(parts), safe="")
    return platformdirs.user_state_path("dep_controller") / name


def status(rig: Rig) -> dict[str, Any]:
    """The truth about the rig, which no host could read from the bus."""
    links = [port for port in rig.ports if isinstance(port, SerialAdapter | BusPort)]
    return {
        "supported": rig.supported,
        "skipped": rig.skipped,
        "counts": dataclasses.asdict(links[0].counts) if links else None,
        "states": {muscle: board.state for muscle, board in rig.boards.items()},
        "lengths": rig.lengths.tolist(),
        "tensions": rig.tensions.tolist(),
    }


def ask(folder: Path, words: Sequence[str]) -> dict[str, Any]:
    """Have the emulator in `folder` carry out a command, or report its `status`.

    The answer has the moment of it: `time` on the rig's clock, and `monotonic` on this machine's.
    """
    request = json.dumps(list(words)).encode()
    if len(request) > _LONGEST_MESSAGE:
        raise DepError("the command is too long")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.settimeout(_PATIENCE)
        line.bind("")  # Any free address, for the answer.
        try:
            _at(folder, line.connect)
            line.send(request)
            answer: dict[str, Any] = json.loads(line.recv(_LONGEST_MESSAGE))
        except OSError as error:
            raise DepError(f"no emulator answers in {folder}; is `dep emulate` running?") from error
    if "error" in answer:
        raise DepError(answer["error"])
    return answer


def _at(folder: Path, use: Any) -> None:
    """Call `use` with the socket's address, which must be short however long the folder's is."""
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        use(f"/proc/self/fd/{descriptor}/commands")
    finally:
        os.close(descriptor)


class Remote(Port):
    """Answers `ask`. Whoever attaches it must have the folder to itself."""

    def __init__(self, folder: Path, rig: Rig) -> None:
        self._rig, self._path = rig, folder / "commands"
        if self._path.is_socket():  # Left by one that was killed.
            self._path.unlink()
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        _at(folder, self._socket.bind)
        self._path.chmod(0o600)

    def receive(self, seconds: float) -> Sequence[Frame]:
        """Serve one request, if there is any."""
        with suppress(OSError):  # Nobody asked, or the asker has gone.
            request, asker = self._socket.recvfrom(_LONGEST_MESSAGE)
            answer = json.dumps(self._answer(request)).encode()
            if asker:
                self._socket.sendto(answer, asker)
        return ()

    def close(self) -> None:
        """Remove the socket."""
        self._socket.close()
        self._path.unlink(missing_ok=True)

    def _answer(self, request: bytes) -> dict[str, Any]:
        moment = {"time": self._rig.time, "monotonic": time.monotonic()}
        try:
            words = json.loads(request)
            if words == ["status"]:
                return moment | status(self._rig)
            self._rig.do(*words)
        except (ValueError, TypeError, RecursionError) as error:
            return {"error": str(error)[:1000]}
        return moment
