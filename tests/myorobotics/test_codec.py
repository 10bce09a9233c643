import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dep_controller.errors import DepError
from dep_controller.myorobotics import codec, slcan
from dep_controller.myorobotics.codec import Config
from dep_controller.myorobotics.emulator import config as firmware

PUBLISHED = Config(1, 50, 250, 0, 0, 25, 25, 1, 16.113, 27_136, 0x110, 0x120, 0x140, 1)
frames = st.tuples(st.integers(0, 0x7FF), st.binary(max_size=8))


@pytest.mark.parametrize(
    ("angle", "data"), [(1.0, "00 00 80 3F"), (-2.5, "00 00 20 C0"), (10 / 4.5 * 4, "E4 38 0E 41")]
)
def test_references(angle, data):
    assert codec.reference(0x110, angle) == (0x110, bytes.fromhex(data))


@pytest.mark.parametrize(
    ("data", "count", "per_turn"),
    [
        ("DC 0F C9 41 00 A8 01 00", 108_544, 27_136),
        ("F3 19 6D BE 18 FC FF FF", -1000, 27_136),
        ("F3 19 6D BE E8 03 00 00", 1000, -27_136),
    ],
)
def test_positions(data, count, per_turn):
    angle = pytest.approx(codec.BOARD_TURN * count / per_turn, rel=1e-7)
    assert codec.ACTUAL.unpack(bytes.fromhex(data)) == (angle, count)


def test_current_spring_gain_and_period():
    assert codec.STATES.unpack(bytes.fromhex("3E 00 64 00 00 00 00 00")) == (62, 100, 0)
    assert codec.STATES.unpack(bytes.fromhex("00 00 FB FF 00 00 00 00")) == (0, -5, 0)
    assert codec.gain(0x140, codec.P_GAIN, 250)[1] == bytes.fromhex("01 00 00 00 7A 43 00 00")
    assert codec.period(50) == pytest.approx(5.0416e-3)
    assert slcan.encode([codec.reference(0x110, 1.0)]) == b"t11040000803F\r"


def test_a_config_as_frames_and_as_bytes():
    lines = """00 00 01 00 32 00 00 00, 03 00 7A 43 00 00 00 00, 06 00 00 00 00 00 00 00,
        09 00 C8 41 00 00 C8 41, 0C 00 00 00 80 3F 6D E7, 0F 00 80 41 00 6A 10 01,
        12 00 20 01 40 01 01 00"""
    expected = [bytes.fromhex(line) for line in lines.split(",")]
    assert PUBLISHED.frames(0) == [(0x700, data) for data in expected]
    assert PUBLISHED.pack() == b"".join(data[2:] for data in expected)
    assert PUBLISHED.frames(codec.BLANK_NODE)[0][0] == 0x6FF


def test_a_text_ends_at_its_nul_and_is_dropped_if_a_frame_is_lost():
    welcome = b"Welcome to the MyoMotorDriver V3!\0r "
    parts = [struct.pack("<H", at) + welcome[at : at + 6] for at in range(0, 36, 6)]
    assert parts[-1] == bytes.fromhex("1E 00 56 33 21 00 72 20")
    text = codec.Text()
    assert [text.add(part) for part in parts[:2] + parts[3:]] == [None] * 5
    assert [text.add(part) for part in parts][-1] == "Welcome to the MyoMotorDriver V3!"


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 3.5e38, -1e41])
def test_what_is_not_a_finite_float32_is_never_sent(value):
    with pytest.raises(DepError):
        codec.reference(0x110, value)
    with pytest.raises(DepError):
        codec.gain(0x140, codec.P_GAIN, value)


@pytest.mark.parametrize(
    ("name", "fits", "too_much"),
    [
        ("counts_per_turn", 32_767, (32_768, 108_544, 0)),
        ("counts_per_turn", -32_768, (-32_769, -3_276_800)),
        ("positive_duty", 100, (100.1, -0.1, math.nan)),
        ("cycle", 1040, (1041, 0)),
        ("reference_id", 0x7FF, (0x800, -1)),
    ],
)
def test_a_value_that_would_wrap_is_refused_by_name(name, fits, too_much):
    assert fits in firmware.Config.unpack(PUBLISHED._replace(**{name: fits}).pack())
    for value in too_much:
        with pytest.raises(DepError, match=name):
            PUBLISHED._replace(**{name: value}).pack()


@given(st.binary(min_size=42, max_size=42))
def test_the_dump_of_any_stored_bytes_reads_back(block):
    found = Config.from_dump("noise before" + firmware.dump(block).decode())
    expected = struct.unpack("<HH7fh4H", block)
    assert found == pytest.approx(expected, abs=1e-4, nan_ok=True)


def test_a_blank_board_is_recognised():
    assert Config.from_dump(firmware.dump(b"\xff" * 42).decode()).node == codec.BLANK_NODE


@given(st.integers(0, 800), st.integers(0, 40), st.binary(max_size=40))
def test_a_damaged_dump_never_raises(at, cut, noise):
    whole = firmware.dump(PUBLISHED.pack())
    found = Config.from_dump((whole[:at] + noise + whole[at + cut :]).decode("latin-1"))
    assert found is None or len(found) == len(PUBLISHED)


@given(st.lists(frames), st.lists(st.binary(max_size=80)), st.integers(1, 50))
def test_good_lines_arrive_whatever_lies_between_and_however_the_bytes_are_cut(good, noise, size):
    noise = [b"?" + each.replace(b"\r", b"").replace(b"\a", b"") + b"\r" for each in noise]
    stream = b"".join(
        slcan.encode([frame]) + b"".join(noise[k : k + 1]) for k, frame in enumerate(good)
    )
    lines = slcan.Lines()
    found = [f for at in range(0, len(stream), size) for f in lines.feed(stream[at : at + size])]
    assert found == good
    assert lines.damaged == min(len(good), len(noise))


@given(st.binary(max_size=300) | st.text("t012789AFaG\r\az", max_size=300).map(str.encode))
def test_any_bytes_give_only_well_formed_frames(stream):
    assert all(0 <= key <= 0x7FF and len(data) <= 8 for key, data in slcan.Lines().feed(stream))


def test_cut_merged_and_foreign_lines():
    lines, good = slcan.Lines(), b"t1212ABCD\r"
    bad = [b"t1212AB\r", b"t1212ABt1212ABCD\r", b"t1212ABXY\r", b"t\xff212ABCD\r", b"t8002ABCD\r"]
    harmless = b"z\r\r\aT0000012320102\rr1210\r"
    found = lines.feed(good.join(bad) + harmless + b"t1212abcdEA5F\r")
    assert found == [(0x121, b"\xab\xcd")] * 5
    assert (lines.damaged, lines.refusals) == (5, 1)
