"""Writing the boards' stored settings, by CAN or by UART. Both work only in the boot window."""

from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import msgspec
import platformdirs

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.files import blame, read_text, write_durably
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.codec import Config
from dep_controller.myorobotics.conversation import Person
from dep_controller.myorobotics.link import Clock
from dep_controller.myorobotics.network import STEP, Network, WakeUp
from dep_controller.myorobotics.slcan import open_serial, read_all, write_some
from dep_controller.myorobotics.survey import harmless, wanted_config
from dep_controller.schema import Record, convert

PATIENCE = 300.0  # s for a person to reach a switch
UART_BAUD = 57_600
_GATHERING = 0.5  # s; of the 2 s window, spent on seeing who else wakes up.
_AGAIN = "switch it off and on, and try again"

Fit = Callable[[Config, Config], Config]  # From a board's old and wanted config, what to store.


class Backup(Record, frozen=True):
    """A board's settings as its dump showed them, with floats to four decimals."""

    muscle: str
    config: dict[str, int | float]
    format: Literal[1] = 1


def read_backup(path: Path) -> Config:
    """The settings that an earlier `configure` kept."""
    with blame(path):
        try:
            values = convert(msgspec.json.decode(read_text(path, 4096)), Backup).config
        except (msgspec.DecodeError, RecursionError) as error:
            raise DepError(f"not a board's backup: {error}") from error
        if values.keys() != set(Config._fields):
            raise DepError(f"config must have exactly: {', '.join(Config._fields)}")
        config = convert([values[name] for name in Config._fields], Config)
        config.pack()
        return config


def plan(arm: ArmFile, muscles: tuple[str, ...]) -> dict[str, Config]:
    """What the arm file asks of these muscles' boards."""
    return {muscle: wanted_config(arm.boards[muscle], arm.winches) for muscle in muscles}


def exactly(_old: Config, wanted: Config) -> Config:
    """For restoring a backup."""
    return wanted


def as_measured(old: Config, wanted: Config) -> Config:
    """For calibration, which has just measured the board that has these ids."""
    return wanted if (old.node, old.ids) == (wanted.node, wanted.ids) else harmless(wanted)


def cautiously(old: Config, wanted: Config) -> Config:
    """Never gives a board its first gain or another sign: the file's may be a former unit's."""
    proven = old.p_gain and (old.mode, old.counts_per_turn) == (wanted.mode, wanted.counts_per_turn)
    return as_measured(old, wanted) if proven else harmless(wanted)


def configure_by_can(
    network: Network, wanted: Mapping[str, Config], person: Person, fit: Fit = cautiously
) -> dict[str, Config]:
    """Configure boards as they wake up. Those with their own ids may all do so at once.

    Returns what each board now stores.
    """
    left, singly = dict(wanted), len(wanted) == 1
    stored = {}
    network.wait(0.1)
    while left:
        unknown = [b.muscle for b in network.boards if b.muscle in left and not b.frames]
        # A board without its ids is told from the others only by being the one that wakes.
        called = next(iter(unknown or left)) if unknown or singly else None
        network.wake_ups.clear()
        person.switch(called)
        if not network.wait(PATIENCE, lambda: network.wake_ups):
            raise DepError(f"no board woke up on {network.link.name} within {PATIENCE:.0f} s")
        network.wait(_GATHERING)
        woken = _identify(network, left, called, person)
        singly |= not woken
        stale = {m: w for m, w in woken.items() if not _is_right(w.config, left[m], fit)}
        for muscle, wake in stale.items():
            _exchange(network, codec.hold_in_window(wake.node), muscle)
        olds = {muscle: _old_config(network, muscle, wake) for muscle, wake in stale.items()}
        changes = {muscle: (old, fit(old, left[muscle])) for muscle, old in olds.items()}
        if changes:
            _review(changes, person, network.step)
        for muscle, wake in woken.items():
            old = wake.config or olds[muscle]
            stored[muscle] = fit(old, left.pop(muscle))
            if muscle in stale:
                _write_by_can(network, muscle, wake.node, stored[muscle])
            person.tell(f"{muscle}: {'written and read back' if muscle in stale else 'is right'}")
    return stored


def _is_right(config: Config | None, wanted: Config, fit: Fit) -> bool:
    return config is not None and not config.differences(fit(config, wanted))


def _identify(
    network: Network, left: Mapping[str, Config], called: str | None, person: Person
) -> dict[str, WakeUp]:
    wake_ups = list(network.wake_ups)
    nodes = [wake.node for wake in wake_ups]
    single = [wake for wake in wake_ups if nodes.count(wake.node) == 1]
    woken, strangers = {}, [wake for wake in wake_ups if wake not in single]
    for wake in single:
        board = next((b for b in network.boards if b.board.node == wake.node), None)
        has_ids = board and (wake.config.ids == board.board.ids if wake.config else board.frames)
        # If those ids still report while this board boots, it is a twin of their owner.
        if board and has_ids and not board.is_talking(network.now):
            woken[board.muscle] = wake
        else:
            strangers.append(wake)
    if called and called not in woken and len(strangers) == 1:
        woken[called] = strangers[0]
    elif strangers:
        person.tell(f"{len(strangers)} boards without their own ids woke up; do them singly.")
        network.wait(2.0)  # Until their windows have closed.
    elif woken.keys().isdisjoint(left):
        person.tell(f"That was the board of {', '.join(woken)}.")
    return {muscle: wake for muscle, wake in woken.items() if muscle in left}


def _old_config(network: Network, muscle: str, wake: WakeUp) -> Config:
    board = next(board for board in network.boards if board.muscle == muscle)
    config = wake.config or network.ask(board.gains_id, tries=2)
    if config is None:
        raise DepError(f"{muscle}: its old settings arrived damaged; nothing was written; {_AGAIN}")
    return config


def _exchange(network: Network, frame: codec.Frame, muscle: str) -> None:
    for sent in (1, 2, 3):
        network.echoes.clear()
        network.link.send([frame])
        if network.wait(0.25, lambda: frame[1] in network.echoes):
            network.step()
            if network.echoes.count(frame[1]) > sent:
                raise DepError(
                    f"{muscle}: two boards answer; nothing was stored. Reboot each singly"
                )
            return
    raise DepError(f"{muscle}: the board does not echo its config; nothing was stored; {_AGAIN}")


def _write_by_can(network: Network, muscle: str, old_node: int, config: Config) -> None:
    *first, last = config.frames(old_node)
    for frame in first:  # The last word commits whatever came before, so that must be sure.
        _exchange(network, frame, muscle)
    network.dumps.pop(config.node, None)
    for _ in range(3):
        network.link.send([last])
        if network.wait(1.0, lambda: config.node in network.dumps):
            break
    _verify(muscle, network.dumps.get(config.node) or network.ask(config.gains_id, 2), config)


def configure_by_uart(
    path: str, muscle: str, config: Config, person: Person, clock: Clock, fit: Fit = cautiously
) -> Config:
    """Configure the one board on a micro-USB cable. Returns what it now stores."""
    now, sleep = clock
    with closing(open_serial(path, UART_BAUD)) as port:

        def listen(ending: bytes, seconds: float) -> bytes:
            heard, deadline = b"", now() + seconds
            while not heard.endswith(ending) and now() < deadline:
                sleep(STEP / 2)
                heard = (heard + read_all(port))[-codec.MAX_TEXT :]
            return heard

        def send(byte: bytes) -> None:
            # One byte too many or too few would shift the whole block, so none is sent twice.
            if not write_some(port, byte) or listen(byte, 1.0) != byte:
                raise DepError(f"{muscle}: a wrong echo on {path}; nothing was stored; {_AGAIN}")

        def read_dump(seconds: float) -> Config | None:
            return Config.from_dump(listen(codec.END_OF_DUMP.encode(), seconds).decode("latin-1"))

        person.switch(muscle)
        if (old := read_dump(PATIENCE)) is None:
            raise DepError(f"{muscle}: no readable settings came from {path}; is it the board's?")
        config = fit(old, config)
        if not old.differences(config):
            person.tell(f"{muscle}: is right")
            return config
        block = config.pack()
        sleep(0.15)  # The board clears its byte counter only after it has printed on CAN too.
        send(block[:1])  # From here on it waits for us.
        _review({muscle: (old, config)}, person, lambda: sleep(STEP))
        for place in range(1, len(block) - 1):
            send(block[place : place + 1])
        write_some(port, block[-1:])
        _verify(muscle, read_dump(3.0), config)
        person.tell(f"{muscle}: written and read back")
        return config


def _review(
    changes: Mapping[str, tuple[Config, Config]], person: Person, meanwhile: Callable[[], object]
) -> None:
    for muscle, (old, new) in changes.items():
        blank = old.node == codec.BLANK_NODE
        lines = [
            f"  {name}: {'blank' if blank else old.show(name)} -> {new.show(name)}"
            for name in old.differences(new)
        ]
        person.tell("\n".join((f"{muscle} will change:", *lines)))
    person.wait_for("Check the changes. If you leave now, switch off and on again", meanwhile)
    for muscle, (old, _) in changes.items():
        if old.node != codec.BLANK_NODE:
            person.tell(f"{muscle}: the old settings are kept in {_keep(muscle, old)}")


def _keep(muscle: str, config: Config) -> Path:
    folder = platformdirs.user_data_path("dep_controller") / "boards"
    path = folder / f"{quote(muscle, safe='')}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.json"
    with blame(path):
        folder.mkdir(parents=True, exist_ok=True)
        content = msgspec.json.encode(Backup(muscle, config._asdict()))
        write_durably(path, msgspec.json.format(content) + b"\n", overwrite=False)
    return path


def _verify(muscle: str, found: Config | None, wanted: Config) -> None:
    if found is None:
        raise DepError(f"{muscle}: the new settings could not be read back; {_AGAIN}")
    if wrong := found.differences(wanted):
        raise DepError(
            f"{muscle}: the board stored a wrong {', '.join(wrong)}. Cut its motor power now; "
            f"then {_AGAIN}"
        )
