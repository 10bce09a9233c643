"""Who is on the bus, whether each board is as the arm file says, and if not, why."""

import math
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NamedTuple

from dep_controller.arm.hardware import Board, Hardware
from dep_controller.errors import DepError
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.codec import Config
from dep_controller.myorobotics.network import Network
from dep_controller.myorobotics.slcan import BITS_PER_FRAME
from dep_controller.myorobotics.telemetry import AT_REST, Telemetry
from dep_controller.myorobotics.winch import CURRENT_MARGIN, STALL_TIME, Lasting, Winch

PROBE_DUTY = 5.0  # %; stalls at about 150 N, well below what the spring is rated for.
BOOT_TIME = 3.0  # s
ENOUGH = 0.95  # of the frames that the boards send
# What `dep arm calibrate` finds out, or changes while it does.
DIRECTION_FIELDS = ("p_gain", "positive_duty", "negative_duty", "counts_per_turn")
_COUNTING_TIME = 0.8  # s
_RAN_AWAY = (
    "the winch ran away by itself, as with reversed feedback, so its gains are zeroed. If it still "
    "turns, cut the motor power. Support the arm, check the wiring and run `dep arm calibrate`"
)
_NO_GAIN = "it has no gain, being new or stopped for running away; run `dep arm calibrate`"


def wanted_config(board: Board, hardware: Hardware) -> Config:
    """What a board should store."""
    reference_id, actual_id, gains_id = board.ids
    config = Config(
        mode=codec.POSITION_MODE,
        cycle=hardware.cycle,
        p_gain=hardware.gain,
        i_gain=0.0,
        d_gain=0.0,
        positive_duty=hardware.duty,
        negative_duty=hardware.duty,
        integrator_limit=0.0,  # With this at 0 the I gain has no effect; see homing.py.
        counts_per_turn=codec.COUNTS_PER_BOARD_TURN * (board.encoder or 1),
        reference_id=reference_id,
        actual_id=actual_id,
        gains_id=gains_id,
        node=board.node,
    )
    return config if board.calibrated else harmless(config)


def harmless(config: Config) -> Config:
    """For a board whose directions are unknown.

    With a gain and the wrong sign it would run away at every power-up, before a host could help.
    """
    return config._replace(
        p_gain=0.0,
        positive_duty=PROBE_DUTY,
        negative_duty=PROBE_DUTY,
        counts_per_turn=codec.COUNTS_PER_BOARD_TURN,
    )


class Finding(NamedTuple):
    """One muscle's board."""

    muscle: str
    rate: float  # frames/s
    config: Config | None
    problem: str  # Empty if there is none.
    asked_at: float = -math.inf  # The config says nothing about a boot after this.

    @property
    def needs_calibration(self) -> bool:
        """Whether only a calibration may give this board a gain."""
        return self.problem in (_NO_GAIN, _RAN_AWAY)


class Survey(NamedTuple):
    """A whole bus."""

    findings: list[Finding]
    problems: list[str]  # Of the link, or of the bus as a whole.
    notes: list[str]  # What else was heard. It may explain a silent board.

    @property
    def complaints(self) -> list[str]:
        """All that is wrong, with the muscles that share a problem named together."""
        muscles: dict[str, list[str]] = {}
        for finding in self.findings:
            if finding.problem:
                muscles.setdefault(finding.problem, []).append(finding.muscle)
        return self.problems + [f"{', '.join(names)}: {why}" for why, names in muscles.items()]

    def insist(self) -> None:
        """Raise unless the arm can be driven."""
        if self.complaints:
            raise DepError("\n".join(self.complaints + self.notes))


def survey(network: Network, *, ignore: Collection[str] = ()) -> Survey:
    """Listen, then ask each board for its config. Sends no target.

    Boards that pass are marked as verified, without which no target can be sent to them.
    """
    boards, lookout = network.boards, _Lookout(network)
    lookout.wait(BOOT_TIME, lambda: all(board.is_talking(network.now) for board in boards))
    for _ in range(3):  # One hiccup of this computer must not condemn the link.
        before, start = [board.frames for board in boards], network.now
        lookout.wait(_COUNTING_TIME)
        rates = [
            (b.frames - n) / (network.now - start) for b, n in zip(boards, before, strict=True)
        ]
        if not (slow := _too_slow(network, rates)):
            break
    problems = [slow] if slow else []
    if network.has_rival:
        problems.append(f"another program is sending targets on {network.link.name}")
    findings = []
    for board, rate in zip(boards, rates, strict=True):
        finding = Finding(board.muscle, rate, None, "")
        if not (problems and rate):
            finding = _examine(network, board, rate, ignore)
        mode = finding.config.mode if finding.config else codec.POSITION_MODE
        # An uncalibrated board has no gain, so a taut tendon may simply have unwound it.
        if board in lookout.runaways and mode == codec.POSITION_MODE and board.board.calibrated:
            finding, board.counts_per_rad = finding._replace(problem=_RAN_AWAY), 0.0
        findings.append(finding)
    if any(finding.config is None for finding in findings) and not problems:
        _ask_factory_boards(network)
    return Survey(findings, problems, _notes(network))


class _Lookout:
    """Waits, and meanwhile takes the gains from a board that runs away, or has done so."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._winches: dict[Telemetry, Winch] = {}
        self._straining = {board: Lasting(STALL_TIME) for board in network.boards}
        self.runaways: set[Telemetry] = set()

    def wait(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        self._network.wait(seconds, lambda: self._look() or until())

    def _look(self) -> bool:
        network, hardware = self._network, self._network.arm.winches
        most_pull = CURRENT_MARGIN * network.arm.limits.overload
        for board in network.boards:
            if board.is_talking(network.now) and not network.has_rival:
                if board not in self._winches:
                    self._winches[board] = Winch(board, hardware, network.now)
                self._winches[board].check(network.now, 0.0, math.inf)
                stalled = self._straining[board](network.now, board.pull > most_pull)
                if stalled or self._winches[board].limp:
                    self.runaways.add(board)
                    network.link.send(board.zero_gains(), urgent=True)
        return False


def _too_slow(network: Network, rates: list[float]) -> str:
    each = 2 / codec.period(network.arm.winches.cycle)
    # A board that has lost one kind of frame is no fault of the link.
    whole = [
        rate
        for board, rate in zip(network.boards, rates, strict=True)
        if min(board.count_at, board.spring_at) > network.now - 0.5
    ]
    if sum(whole) >= ENOUGH * each * len(whole) or sum(rate < ENOUGH * each for rate in whole) < 2:
        return ""
    needed = each * len(rates)
    return (
        f"the link is too slow: {sum(rates):,.0f} frames/s arrive on {network.link.name}, and "
        f"{len(rates)} boards send {needed:,.0f}. Use SocketCAN, an adapter with native USB, or "
        f"one at {math.ceil(needed * BITS_PER_FRAME / 1000) * 1000:,} baud or more (set "
        "hardware.baud to match). If the boards have a longer cycle, run `dep arm configure`"
    )


def _examine(network: Network, board: Telemetry, rate: float, ignore: Collection[str]) -> Finding:
    # Printing its config freezes a board's duty for a moment, so it must be standing still.
    has_position = network.now - board.count_at < 1
    if has_position and not network.wait(4 * AT_REST, lambda: board.is_at_rest(network.now)):
        problem = "the winch is turning. Let go of the arm; if it goes on, cut the motor power"
        return Finding(board.muscle, rate, None, problem)
    asked_at, board.longest_gap = network.now, 0.0
    config = network.ask(board.gains_id, tries=3 if rate else 1)
    wanted = wanted_config(board.board, network.arm.winches)
    problem = _mismatch(config, wanted, ignore) if config else ""
    problem = problem or _trouble(network, board, rate, answered=config is not None)
    if config and not problem:
        board.counts_per_rad = config.counts_per_turn / codec.BOARD_TURN
    return Finding(board.muscle, rate, config, problem, asked_at)


def _mismatch(config: Config, wanted: Config, ignore: Collection[str]) -> str:
    cure = "run `dep arm configure`"
    if config.mode == codec.SPI_MODE:
        return f"in SPI mode, in which a board is silent on CAN; {cure}"
    if config.mode != wanted.mode:
        return f"in mode {config.show('mode')}, and only position mode is safe; {cure}"
    fields = [name for name in config.differences(wanted) if name not in (*ignore, "i_gain")]
    if abs(config.counts_per_turn) != codec.COUNTS_PER_BOARD_TURN:
        fields = list(dict.fromkeys((*fields, "counts_per_turn")))
    if "p_gain" in fields and not config.p_gain and set(fields) <= set(DIRECTION_FIELDS):
        return _NO_GAIN
    found = ", ".join(f"{f} is {config.show(f)}, not {wanted.show(f)}" for f in fields)
    return found and f"{found}; {cure}"


def _trouble(network: Network, board: Telemetry, rate: float, *, answered: bool) -> str:
    expected = 2 / board.period
    if not rate and answered:
        return "half configured, or waiting for the rest of a config; switch it off and on"
    if not rate:
        return (
            "silent: no power, no CAN cable, or other ids, as on a factory board "
            "(see `dep arm scan --listen 10`)"
        )
    if not answered:
        return "reports, but does not answer on its gains_id; run `dep arm configure`"
    if rate > 1.5 * expected or network.texts[board.board.node].overlapped:
        return "two boards share its ids; configure them one at a time"
    if not network.wait(0.5, lambda: board.is_talking(network.now)):
        return "sends only one of its two frames; check the wiring and the terminators"
    if rate < 0.8 * expected:
        return "many of its frames are lost; check the wiring and the terminators"
    return ""


def _ask_factory_boards(network: Network) -> None:
    gains_id = Config().gains_id
    taken = any(gains_id in (*board.board.ids, board.actual_id + 1) for board in network.boards)
    moving = any(network.now - board.moved_at < AT_REST for board in network.boards)
    # A board with other ids may be running, and we could not see whether it stands still.
    if not (taken or moving or _chatter(network)):
        network.ask(gains_id)


def _chatter(network: Network) -> list[int]:
    """Unknown ids that keep sending. Joint sensors are welcome on the bus."""
    return sorted(key for key, n in network.strangers.items() if n > 20 and key >> 2 != 0x050 >> 2)


def _notes(network: Network) -> list[str]:
    ours = {board.board.node for board in network.boards}
    heard = {wake.node: wake.config for wake in network.wake_ups} | network.dumps
    notes = []
    for node in sorted((heard.keys() | network.texts.keys() | network.spi_nodes) - ours):
        config, woke = heard.get(node), [w.time for w in network.wake_ups if w.node == node]
        several = network.texts[node].overlapped or any(b - a < 0.2 for a, b in pairwise(woke))
        if node == codec.BLANK_NODE:
            what = "a blank board"
        elif config:
            what = f"node {node} (mode {config.show('mode')}, actual_id {config.show('actual_id')})"
        else:
            what = f"node {node}" + " (SPI mode, no ganglion)" * (node in network.spi_nodes)
        notes.append(
            f"heard {what}, which the arm file does not list"
            + "; several boards share this node, as they do from the factory" * several
            + ". Run `dep arm configure`"
        )
    if chatter := _chatter(network):
        notes.append(f"frames with unknown ids: {', '.join(f'{k:#05x}' for k in chatter[:20])}")
    traffic = network.link.traffic
    if traffic.damaged > max(5, traffic.received / 100):
        notes.append(
            f"{traffic.damaged} frames arrived damaged; check hardware.baud, the bit rate of "
            "1 Mbit/s and the two terminators"
        )
    return notes
