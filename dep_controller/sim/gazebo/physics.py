"""The arm in Gazebo, as the bridge sees it."""

import contextlib
import fcntl
import math
import os
import secrets
import select
import signal
import subprocess
from multiprocessing import Pipe
from pathlib import Path

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.sim.gazebo.installation import ADVICE, gazebo_python
from dep_controller.sim.gazebo.protocol import Advance, Report, Rewind
from dep_controller.sim.gazebo.rigging import rigging_of
from dep_controller.sim.gazebo.sdf import sdf
from dep_controller.sim.model import ArmModel
from dep_controller.sim.physics import Physics
from dep_controller.sim.skeleton import Skeleton

LONGEST_STEP = 0.005  # s
PATIENCE = 60.0  # s for Gazebo to start, or to answer
_BLOW_UP = 1e6  # m, N or rad


def step_for(arm: ArmModel, period: float) -> float:
    """The longest step in s that divides a control period, and that no damper overshoots in."""
    quickest = (arm.model.dof_damping * arm.model.dof_invweight0).max()
    return period / math.ceil(round(period * max(1 / LONGEST_STEP, quickest), 6))


class GazeboPhysics(Physics):
    """Gazebo's server in a child process, which ends when this one does.

    Its world can also be paused, stepped and reset from its window and its services. `paused`
    and `rewound` tell of that, as of the last `advance` or `listen`.
    """

    def __init__(
        self, arm: ArmModel, period: float = 0.01, partition: str = "", *, gui: bool = False
    ) -> None:
        """Time can then pass in multiples of `period` s."""
        super().__init__(arm)
        if gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise DepError("gui: there is no screen for Gazebo's window (DISPLAY is not set)")
        self.partition = partition or f"dep_{secrets.token_hex(8)}"
        self.pause_next = False  # Set it to have the world pause after the coming `advance`.
        self.paused = True
        self.lost = ""  # Why Gazebo is gone for good.
        self._skeleton, self._step = Skeleton(arm.model), step_for(arm, period)
        self._orders = self._rewinds = self._rewinds_seen = 0
        python, environment = gazebo_python(self.partition)
        self._server, far_end = Pipe()
        self._news = select.poll()  # The connection's own poll sets one up anew each time.
        self._news.register(self._server, select.POLLIN)
        lifeline, self._lifeline = Pipe(duplex=False)
        with far_end, lifeline:
            self._process = subprocess.Popen(
                [python, "-P", Path(__file__).with_name("__main__.py"), str(far_end.fileno())],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[far_end.fileno(), lifeline.fileno()],
                start_new_session=True,  # One group with the window, and out of Ctrl-C's reach.
            )
            # When our end closes, however we end, the kernel kills that group, even if it hangs.
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -self._process.pid)
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        try:
            self._ask((sdf(arm.model, self._step, gui=gui), rigging_of(arm), gui))
            if self.lost:
                raise DepError(self.lost)
        except BaseException:
            self.close()
            raise

    @property
    def rewound(self) -> bool:
        """Whether someone has reset the world in Gazebo, so that `reset` must follow."""
        return self._rewinds != self._rewinds_seen

    def listen(self) -> None:
        """Take in what has happened in Gazebo meanwhile."""
        while not self.lost and self._news.poll(0):
            self._receive()

    def close(self) -> None:
        """End the server and its window."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._server.close()
        self._lifeline.close()
        self.lost = self.lost or "Gazebo was closed"

    def _integrate(self, winch_speeds: Array, hand_force: Array, seconds: float) -> None:
        steps = round(seconds / self._step)
        if not steps or not math.isclose(steps * self._step, seconds):
            raise DepError(f"{seconds:g} s is no multiple of Gazebo's step, {self._step:g} s")
        self._orders += 1
        self._ask(Advance(steps, winch_speeds.tolist(), hand_force.tolist(), self.pause_next))

    def _restart(self) -> None:
        self._orders += 1
        self._ask(Rewind())
        self._rewinds_seen = self._rewinds

    def _ask(self, message: object) -> None:
        with contextlib.suppress(OSError):  # Its last words may still be there to read.
            self._server.send(message)
        while not self.lost and self._receive() != self._orders:
            pass
        self.problem = self.lost or self.problem

    def _receive(self) -> int | None:
        """Returns how many orders Gazebo has carried out."""
        try:
            report = self._server.recv() if self._news.poll(1000 * PATIENCE) else None
        except (EOFError, OSError):
            self.lost = "Gazebo's server has ended"
            return None
        if report is None:
            self.lost = f"Gazebo did not answer for {PATIENCE:g} s"
        elif isinstance(report, ImportError):
            self.lost = f"Gazebo was not found ({report}). {ADVICE}"
        elif isinstance(report, Exception):
            self.lost = f"Gazebo failed: {report}"
        elif report.step and abs(report.step - self._step) > 2e-6:  # It comes in whole us.
            self.lost = f"Gazebo's step was changed from {self._step:g} to {report.step:g} s"
        else:
            self._accept(report)
            return int(report.orders)
        return None

    def _accept(self, report: Report) -> None:
        self.paused, self._rewinds = report.paused, report.rewinds
        if self.problem:
            return
        if math.hypot(*report.tensions, *report.hand) < _BLOW_UP:
            self._state = report
        else:
            self.problem = f"the physics diverged at {self.time:.2f} s"

    @property
    def lengths(self) -> Array:
        """Tendon paid out since the central pose, m."""
        return np.array(self._state.lengths, float)

    @property
    def tensions(self) -> Array:
        """Tendon tensions, N."""
        return np.array(self._state.tensions, float)

    @property
    def hand(self) -> Array:
        """The position of the hand, m."""
        return np.array(self._state.hand)

    @property
    def pose(self) -> Array:
        """All joint coordinates, laid out like `qpos` of the model."""
        names = self._skeleton.joint_names
        return self._skeleton.qpos(dict(zip(names, self._state.joints, strict=True)))
