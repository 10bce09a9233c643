"""A board's 42 bytes of configuration, and the text in which it reports them."""

import struct
from typing import NamedTuple, Self

SPI_MODE = 0xFFFF
SIZE = 42

_LAYOUT = struct.Struct("<HH7fh4H")
_ERASED = b"\xff" * SIZE
_END = "readyForConfiguration.\n"


class Config(NamedTuple):
    """The defaults are the factory's."""

    mode: int = SPI_MODE
    cycle: int = 30  # x 100.8 us
    p: float = 1.0
    i: float = 1.0
    d: float = 1.0
    positive_saturation: float = 99.9  # % duty
    negative_saturation: float = 99.9
    integrator_saturation: float = 1.0
    current_factor: float = 16.113
    counts_per_turn: int = 1000
    reference_id: int = 0x110
    actual_id: int = 0x120
    gain_id: int = 0x135
    node: int = 0

    @classmethod
    def unpack(cls, memory: bytes | bytearray) -> Self:
        """Read the block as the firmware does: without any check."""
        return cls(*_LAYOUT.unpack(memory))

    @classmethod
    def blank(cls) -> Self:
        """What a newly programmed board holds."""
        return cls.unpack(_ERASED)

    def pack(self) -> bytes:
        """The block as it lies in memory."""
        return _LAYOUT.pack(*self)


def ready_config(index: int) -> Config:
    """Position control at 25 % duty for the muscle at `index`, with ids of its own."""
    return Config(
        mode=1,
        cycle=50,
        p=1000.0,
        i=0.0,
        d=0.0,
        positive_saturation=25.0,
        negative_saturation=25.0,
        integrator_saturation=0.0,
        counts_per_turn=27_136,
        reference_id=0x110 + index,
        actual_id=0x120 + 2 * index,
        gain_id=0x140 + index,
        node=1 + index,
    )


def wrapped(value: int, bits: int) -> int:
    """What is left of `value` in a signed integer of that width."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def dump(memory: bytes | bytearray) -> bytes:
    """The report, with the firmware's own spelling and trailing spaces."""
    if memory == _ERASED:
        return f"Device not configurerd, data checked: 0 \n, {_END}".encode()
    config = Config.unpack(memory)
    lines = (
        "Motor Configuration:",
        f"DataLength: {SIZE} ",
        f"ControlMode: {wrapped(config.mode, 16)}",
        f"CycleTimeIn100usIncrements: {wrapped(config.cycle, 16)} ",
        f"PGain: {config.p:12.4f}  ",
        f"IGain: {config.i:12.4f}  ",
        f"DGain: {config.d:12.4f}  ",
        f"positiveSaturation: {config.positive_saturation:12.4f} ",
        f"negativeSaturation: {config.negative_saturation:12.4f} ",
        f"integratorSaturation: {config.integrator_saturation:12.4f} ",
        f"currentConversionFactor: {config.current_factor:12.4f} ",
        f"encoderCountsPerRevolution: {config.counts_per_turn} ",
        f"referenceValueMessageId:  0x{config.reference_id:x}",
        f"actualValueMessageId: 0x{config.actual_id:x}",
        f"pidGainsMessageId: 0x{config.gain_id:x}",
        f"nodeID: {wrapped(config.node, 16)} ",
        _END,
    )
    return ("\n" + 20 * " ").join(lines).encode()
