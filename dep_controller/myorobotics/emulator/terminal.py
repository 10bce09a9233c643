"""A pseudo-terminal that stands in for a USB serial device."""

import os
import tty
from contextlib import suppress
from pathlib import Path

from dep_controller.errors import DepError
from dep_controller.files import blame


class Terminal:
    """The device's end. Hosts open and close the other end by `path`, as often as they like."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with blame(path):
            if path.is_symlink() and not path.exists():
                path.unlink()
            if os.path.lexists(path):
                raise DepError("already exists; is another emulator running?")
            # Held open, the host's end keeps its settings and never hangs up.
            self._device, self._host = os.openpty()
            tty.setraw(self._host)
            os.set_blocking(self._device, False)
            # Not /dev/pts/N: if this process is killed, that name passes to someone's shell.
            path.symlink_to(f"/proc/{os.getpid()}/fd/{self._host}")

    def fileno(self) -> int:
        """For `select`."""
        return self._device

    def read(self, most: int = 4096) -> bytes:
        """What the host has written. Never waits."""
        data = b""
        # Only a read that finds nothing makes the kernel hand over the bytes still on their way.
        with suppress(BlockingIOError):
            while len(data) < most:
                data += os.read(self._device, most - len(data))
        return data

    def write(self, data: bytes | bytearray) -> int:
        """Send as much as the kernel has room for, and say how much that was."""
        try:
            return os.write(self._device, data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        """Vanish, as when the cable is pulled."""
        self.path.unlink(missing_ok=True)
        os.close(self._host)
        os.close(self._device)
