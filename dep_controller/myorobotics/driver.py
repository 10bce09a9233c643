"""The Myorobotics arm as a body."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack

import msgspec
import numpy as np

from dep_controller.arm import spring
from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Body, Fault, Health, Reading
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.myorobotics.homing import Homing, Zero
from dep_controller.myorobotics.link import Clock
from dep_controller.myorobotics.link_watch import LinkWatch
from dep_controller.myorobotics.network import DUMP_TIME, Network
from dep_controller.myorobotics.spring_watch import SpringWatch
from dep_controller.myorobotics.survey import survey
from dep_controller.myorobotics.winch import CURRENT_MARGIN, Lasting, Winch

WRONG_ZERO = -20  # Spring counts; 5 N less than none.
_COULD_REBOOT = 1.0  # s unseen. A boot takes over 2 s.
_UNEXPLAINED = 180.0  # N by the current, beyond what the spring shows
_UNDISTURBED = 0.002  # m from where the homing left a winch


def open_arm(arm: ArmFile, port: str = "", clock: Clock | None = None) -> "Myorobotics":
    """The arm on a port, with the zeros of its last homing if they still hold."""
    require_calibration(arm)
    with ExitStack() as resources:
        network = resources.enter_context(Network.open(arm, port, clock))
        homing = Homing.load(arm)
        body = Myorobotics(network, homing)
        if homing and not homing.used:
            msgspec.structs.replace(homing, used=True).save(arm)
        resources.pop_all()
        return body


def require_calibration(arm: ArmFile) -> None:
    """Refuse an arm whose directions nobody has measured."""
    if missing := [muscle for muscle, board in arm.boards.items() if not board.calibrated]:
        raise DepError(
            f"the arm file has no calibration for {', '.join(missing)}; "
            "run `dep arm calibrate --arm-file FILE`, and pass that file"
        )


class Myorobotics(Body):
    """Boards in position mode. It sends no target before `prepare` has succeeded."""

    def __init__(self, network: Network, homing: Homing | dict[str, Zero] | None) -> None:
        """Verify the boards, or raise. Bare zeros are ones that the caller knows to be right."""
        self._network, self._arm = network, network.arm
        found = survey(network)
        found.insist()
        if isinstance(homing, dict):
            homing, marked = Homing.stamp(network, homing), set(self._arm.muscles)
        else:
            marked = {f.muscle for f in found.findings if homing and homing.holds_for(f.config)}
        # The last board to print its config has only just taken up reporting again.
        network.wait(DUMP_TIME, lambda: all(b.is_talking(network.now) for b in network.boards))
        self._unhomed = [
            board.muscle
            for board, finding in zip(network.boards, found.findings, strict=True)
            if board.muscle not in marked or board.booted_at >= finding.asked_at
        ]

        hardware, boards = self._arm.winches, network.boards
        self._homing = homing or Homing(0, {b.muscle: Zero(b.count, b.spring) for b in boards})
        self._winches = [Winch(board, hardware, network.now) for board in boards]
        zeros = [self._homing.zeros[board.muscle] for board in boards]
        self._centres = np.array([zero.encoder for zero in zeros], dtype=float)
        self._relaxed = np.array([zero.spring for zero in zeros], dtype=float)
        self._scales = hardware.metres_per_count * np.array([w.paying_out for w in self._winches])
        self._spring_signs = np.array([board.board.spring for board in boards], dtype=float)
        self._negative = [Lasting(0.05) for _ in boards]
        self._springs = {w: SpringWatch(w, self._arm) for w in self._winches}
        self._link = LinkWatch(network)
        self._link_fault: Fault | None = None
        self._faults: list[Fault | None] = [None] * len(boards)
        self._bad_target: Fault | None = None
        # Such a board may have missed targets. Catching up would be a motion nobody asked for.
        self._parked: set[Winch] = set()
        self._asked: Winch | None = None
        self._asked_at = -math.inf
        self._prepared = self._driven = self._closed = False
        undisturbed = abs(self._lengths()).max() < _UNDISTURBED
        self._confirmed = not self._homing.used and bool(undisturbed)

    def read(self) -> Reading:
        """The latest state. A muscle that has stopped reporting reads NaN."""
        self._link_fault = self._link.poll()
        now, boards = self._network.now, self._network.boards
        counts = self._spring_signs * ([board.spring for board in boards] - self._relaxed)
        travel = np.maximum(counts, 0)
        lengths, tensions = self._lengths(), spring.tension_at(travel, self._arm.winches.spring)
        states = zip(self._winches, self._negative, counts.tolist(), tensions.tolist(), strict=True)
        self._faults = [self._check(now, *state) for state in states]
        springs = travel * spring.METRES_PER_COUNT
        if not (self._link_fault or self._bad_target or self._unhomed or any(self._faults)):
            return Reading(now, lengths, tensions, springs)

        for winch, own in zip(self._winches, self._faults, strict=True):
            if self._link_fault or (own and own.suspect):
                self._parked.add(winch)
                winch.target = None  # The board may never have got it.
        self._tend(now)
        stale = [bool(self._link.lost) or not board.is_talking(now) for board in boards]
        lengths[stale] = tensions[stale] = springs[stale] = np.nan
        return Reading(now, lengths, tensions, springs, self._all_faults())

    def write(self, targets: Array) -> None:
        """Send targets to the boards that are sound. The others keep their last."""
        self._bad_target = None
        if not self._prepared or self._closed:
            return
        if not np.isfinite(targets).all():
            index = int(np.isfinite(targets).argmin())
            self._bad_target = Fault(f"the target is {targets[index]}", self._arm.muscles[index])
            return
        travel = self._arm.limits.travel
        targets = np.minimum(np.maximum(targets, -travel), travel)
        self._driven = True
        self._aim((self._centres + targets / self._scales).tolist())

    def prepare(self) -> None:
        """Raise unless every board is sound and the zeros are known to hold."""
        if faults := self._all_faults():
            raise DepError("; ".join(map(str, faults)))
        if not self._confirmed:
            raise DepError(
                "the arm was not homed for this start. Stop and run `dep arm home`, or, if nobody "
                "has unhooked a tendon or moved a reel since, `dep arm enable --homed`"
            )
        self._prepared = True
        self._parked.clear()

    def actions(self) -> Mapping[str, Callable[[], str]]:
        """`confirm_homing`: the user vouches for the last homing."""
        return {"confirm_homing": self._confirm_homing}

    def health(self) -> list[Health]:
        """One entry for each muscle, and one for the bus."""
        entries = [self._link.health(self._link_fault)]
        for board, fault in zip(self._network.boards, self._faults, strict=True):
            values = {
                "node": board.board.node,
                "current_A": round(board.amperes, 2),
                "encoder_count": board.count,
                "spring_count": board.spring,
                "frames": board.frames,
                "damaged_frames": board.damaged,
            }
            if fault := fault or self._link.lost:
                entries.append(Health(board.muscle, "error", fault.cause, values))
            elif board.muscle in self._unhomed:
                entries.append(Health(board.muscle, "warn", "not homed", values))
            else:
                entries.append(Health(board.muscle, "ok", "ok", values))
        return entries

    def close(self) -> None:
        """Tell every board that we have driven to hold where it is."""
        if self._closed:
            return
        self._closed = True
        try:
            self.read()
            here = [float(board.count) for board in self._network.boards]
            for _ in range(3 * self._driven):
                self._aim(here, urgent=True)
                self._network.clock.sleep(0.002)
        finally:
            self._network.link.close()

    def _lengths(self) -> Array:
        counts = [board.count for board in self._network.boards]
        lengths: Array = (counts - self._centres) * self._scales
        return lengths

    def _aim(self, counts: list[float], *, urgent: bool = False) -> None:
        now, pairs = self._network.now, zip(self._winches, counts, strict=True)
        frames = [w.aim(now, count) for w, count in pairs if w not in self._parked]
        self._link.send(frames, urgent=urgent)

    def _check(
        self, now: float, winch: Winch, negative: Lasting, counts: float, tension: float
    ) -> Fault | None:
        board = winch.board
        homed = board.muscle not in self._unhomed
        # A load that the spring does show is the guard's to relieve.
        most_pull = _UNEXPLAINED + CURRENT_MARGIN * (tension if homed else math.inf)
        tension = tension if homed else 0.0
        if not (fault := winch.check(now, tension, most_pull)):
            self._springs[winch].check(tension)
            fault = winch.broken
        if negative(now, homed and counts < WRONG_ZERO and not fault):
            winch.give_up("the spring reads below zero, so its zero is wrong; run `dep arm home`")
            return winch.broken
        if board.longest_gap > _COULD_REBOOT and not fault:
            return Fault("checking whether the board rebooted unseen", board.muscle, suspect=True)
        return fault

    def _tend(self, now: float) -> None:
        """Give first aid, and ask boards that were long unseen for their mark, one at a time."""
        network = self._network
        self._link.send(
            [f for w in self._winches if w.broken for f in w.first_aid(now)], urgent=True
        )
        if self._asked and (config := network.answer(self._asked.board.gains_id)):
            if not self._homing.holds_for(config):
                self._asked.give_up("the board rebooted unseen; stop and run `dep arm home`")
            self._asked.board.longest_gap, self._asked = 0.0, None
        if self._asked and now - self._asked_at < DUMP_TIME:
            return
        for winch in self._winches:
            board = winch.board
            if board.longest_gap > _COULD_REBOOT and not winch.broken and board.is_at_rest(now):
                self._asked, self._asked_at = winch, now
                self._link.send([network.dump_request(board.gains_id)])
                return

    def _all_faults(self) -> list[Fault]:
        if self._link_fault:  # It explains the muscles' own, except the lasting ones.
            return [self._link_fault, *(w.broken for w in self._winches if w.broken)]
        faults = [fault for fault in (*self._faults, self._bad_target) if fault]
        if self._unhomed:
            some = len(self._unhomed) < len(self._winches)
            which = ", ".join(self._unhomed) if some else "the arm"
            cause = f"no homing holds for {which}; stop and run `dep arm home`"
            faults.append(Fault(cause, suspect=True))
        return faults

    def _confirm_homing(self) -> str:
        if self._unhomed or any(winch.broken for winch in self._winches):
            raise DepError("; ".join(map(str, self._all_faults())))
        self._confirmed = True
        return "the last homing is confirmed; no board has rebooted since"
