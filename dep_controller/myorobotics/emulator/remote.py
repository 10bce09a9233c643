"""Commands for a running emulator, typed into it or sent to a socket in its folder."""

import json
import os
import select
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs

from dep_controller.errors import DepError
from dep_controller.myorobotics.emulator.board import Frame
from dep_controller.myorobotics.emulator.ports import Port

Obey = Callable[[Sequence[str]], dict[str, Any]]  # From a command's words to its answer.

_LONGEST_REQUEST, _LONGEST_ANSWER = 1024, 1 << 16  # bytes
_PATIENCE = 10.0  # s


def default_folder(namespace: str = "") -> Path:
    """Where the emulator of a ROS domain and namespace keeps its ports."""
    parts = (os.environ.get("ROS_DOMAIN_ID") or "0", *filter(None, namespace.split("/")))
    name = "emulator-" + quote("-".join(parts), safe="")
    return platformdirs.user_state_path("dep_controller") / name


def ask(folder: Path, words: Sequence[str]) -> dict[str, Any]:
    """Have the emulator in `folder` carry out a command, or report its `status`.

    The answer has the moment of it: `time` on the rig's clock, and `monotonic` on this machine's.
    """
    request = os.fsencode(" ".join(words))
    if len(request) > _LONGEST_REQUEST:
        raise DepError(f"the command is longer than {_LONGEST_REQUEST} bytes")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.settimeout(_PATIENCE)
        line.bind("")  # Any free address, for the answer.
        try:
            _at(folder, line.connect)
            line.send(request)
            answer: dict[str, Any] = json.loads(line.recv(_LONGEST_ANSWER))
        except OSError as error:
            raise DepError(f"no emulator answers in {folder}; is `dep emulate` running?") from error
    if "error" in answer:
        raise DepError(answer["error"])
    return answer


def _at(folder: Path, use: Callable[[str], None]) -> None:
    """Call `use` with the socket's address, which must be short however long the folder's is."""
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        use(f"/proc/self/fd/{descriptor}/commands")
    finally:
        os.close(descriptor)


class Remote(Port):
    """Answers `ask`. Whoever attaches it must have the folder to itself."""

    def __init__(self, folder: Path, obey: Obey) -> None:
        self._obey, self._path = obey, folder / "commands"
        if self._path.is_socket():  # Left by one that was killed.
            self._path.unlink()
        if os.path.lexists(self._path):
            raise DepError(f"{self._path}: already exists")
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        _at(folder, self._socket.bind)
        self._path.chmod(0o600)

    def receive(self, seconds: float) -> Sequence[Frame]:
        """Serve one request, if there is any."""
        with suppress(OSError):  # Nobody asked, or the asker has gone.
            request, asker = self._socket.recvfrom(_LONGEST_REQUEST)
            try:
                answer = self._obey(request.decode(errors="replace").split())
            except DepError as error:
                answer = {"error": str(error)}
            if asker:
                self._socket.sendto(json.dumps(answer).encode(), asker)
        return ()

    def close(self) -> None:
        """Remove the socket."""
        self._socket.close()
        self._path.unlink(missing_ok=True)


class Console(Port):
    """Takes commands from the standard input, one on each line, until that ends."""

    def __init__(self, obey: Obey) -> None:
        self._obey, self._line = obey, b""
        self._input = select.poll()
        self._input.register(0, select.POLLIN)
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # It would suspend a job in the background.

    def receive(self, seconds: float) -> Sequence[Frame]:
        """Carry out the lines that are complete."""
        if not self._input.poll(0):
            return ()
        try:
            typed = os.read(0, _LONGEST_REQUEST)
        except OSError:  # The terminal is the shell's for now.
            return ()
        if not typed:
            self._input.unregister(0)
        *lines, rest = (self._line + (typed or b"\n")).split(b"\n")
        self._line = rest[:_LONGEST_REQUEST]
        for line in lines:
            if words := line.decode("utf-8-sig", errors="replace").split():
                try:
                    print(self._obey(words)["message"], flush=True)
                except DepError as error:
                    print(f"Error: {error}", file=sys.stderr)
        return ()
