"""Runs the graph's processes for those with no `ros2 launch`. Needs no ROS."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from typing import IO, Self

from dep_controller.errors import DepError
from dep_controller.nodes.graph import Process
from dep_controller.nodes.parameters import BRIDGE
from dep_controller.nodes.place import STOP_SIGNAL, SUPERVISOR_VARIABLE

GRACE = 5.0  # s between asking a process to end and killing it


class Supervisor:
    """Starts processes together and ends them together. They also end if this one is killed."""

    def __init__(self, processes: Sequence[Process], output: IO[str] | None = None) -> None:
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self._essential = {process.name for process in processes if process.essential}
        # Children inherit the block, so a stop that comes early waits for the bridge.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [STOP_SIGNAL])
        try:
            for name, command, environment, _ in processes:
                self.children[name] = subprocess.Popen(
                    command,
                    env=os.environ | environment | {SUPERVISOR_VARIABLE: str(os.getpid())},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,  # Ctrl-C reaches only us, and we keep the order.
                )
        except BaseException:
            self.close()
            raise
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def finished(self) -> bool:
        """Whether the bridge has ended in good order. Any other end raises DepError."""
        statuses = {name: child.poll() for name, child in self.children.items()}
        ended = {n: s for n, s in statuses.items() if s is not None and n in self._essential}
        for name, status in ended.items():
            if status < 0:
                raise DepError(f"{name} was killed ({signal.strsignal(-status)})")
            if status or name != BRIDGE:
                raise DepError(f"{name} ended with status {status}")
        return bool(ended)

    def stop_arm(self) -> None:
        """Make the bridge hold the arm, by a route that does not depend on ROS."""
        self.children[BRIDGE].send_signal(STOP_SIGNAL)

    def close(self) -> None:
        """End the bridge first, so that it holds the arm while the rest are still there."""
        bridge = [child for name, child in self.children.items() if name == BRIDGE]
        for group in (bridge, self.children.values()):
            deadline = time.monotonic() + GRACE
            for child in group:
                child.terminate()
            for child in group:
                try:
                    child.wait(max(0, deadline - time.monotonic()))
                except subprocess.TimeoutExpired:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
