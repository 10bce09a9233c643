"""One board against byte vectors that were worked out from the firmware's source."""

import math
import random
import struct

import pytest
from emulator_host import METRES_PER_RAD, Host, bench

from dep_controller.myorobotics.emulator import Config, Rig, Wiring, ready_config
from dep_controller.myorobotics.emulator.loop import Loop

EXAMPLE = ready_config(0)._replace(p=250.0, integrator_saturation=1.0)
EXAMPLE_FRAMES = [
    bytes.fromhex(line)
    for line in (
        "00 00 01 00 32 00 00 00",
        "03 00 7A 43 00 00 00 00",
        "06 00 00 00 00 00 00 00",
        "09 00 C8 41 00 00 C8 41",
        "0C 00 00 00 80 3F 6D E7",
        "0F 00 80 41 00 6A 10 01",
        "12 00 20 01 40 01 01 00",
    )
]
EXAMPLE_BYTES = b"".join(frame[2:] for frame in EXAMPLE_FRAMES)
TO_WINDOW, BOOT = 0.3, 2.4  # s


def running(**changes):
    return Host(bench(configs=[EXAMPLE._replace(**changes)]))


def booting(config):
    return Host(bench(start=Rig.stock, configs=[config], wirings=[Wiring()]))


def test_the_config_block_has_the_firmwares_layout():
    assert EXAMPLE.pack() == EXAMPLE_BYTES
    assert Config.blank().pack() == b"\xff" * 42


@pytest.mark.parametrize(
    ("data", "reference"), [("0000803F", 1), ("000020C0", -2.5), ("E4380E41", 8.888889)]
)
def test_a_reference_is_a_float32(data, reference):
    host = running()
    host.send(0x110, data)
    host.listen(0.002)
    assert host.board.reference == pytest.approx(reference, rel=1e-7)


@pytest.mark.parametrize(
    ("count", "per_turn", "data"),
    [
        (108_544, 27_136, "DC0FC94100A80100"),
        (-1000, 27_136, "F3196DBE18FCFFFF"),
        (1000, -27_136, "F3196DBEE8030000"),
    ],
)
def test_position_frames(count, per_turn, data):
    host = running(counts_per_turn=per_turn)
    host.rig.do("block")
    host.rig.do("encoder-jump", "a", count)
    assert host.listen(0.02).data(0x120)[-1] == bytes.fromhex(data)


def test_the_current_and_spring_frame():
    host = running(mode=0)
    host.rig.do("block")
    host.rig.do("jam", "a", 23.43)
    host.aim(-133)  # 0.798 V over 0.797 ohm
    assert host.listen(0.02).data(0x121)[-1] == bytes.fromhex("3E00640000000000")


def test_the_loops_arithmetic():
    config = EXAMPLE._replace(i=100.0, d=2.0)
    loop = Loop(config)
    assert [loop.cycle(config, 1.0, count)[1] for count in (0, 1000)] == [647, 101]
    assert Loop(config).cycle(config, 10.0, 0)[1] == 1000


@pytest.mark.parametrize(
    ("positive", "negative", "duties"),
    [
        (25, 10, [1000, -400]),
        (99.9, 0, [3996, 0]),
        (25, -25, [4000, -4000]),
        (101, 5, [4000, -4000]),
    ],
)
def test_one_bad_percentage_lifts_both_limits(positive, negative, duties):
    config = EXAMPLE._replace(positive_saturation=positive, negative_saturation=negative)
    assert [Loop(config).cycle(config, goal, 0)[1] for goal in (100.0, -100.0)] == duties


@pytest.mark.parametrize(("mode", "cycles"), [(0, 400), (1, 400), (2, 157), (3, 157), (7, 400)])
def test_which_modes_time_out(mode, cycles):
    config = EXAMPLE._replace(mode=mode)
    loop = Loop(config)
    assert sum(loop.cycle(config, 2.0, 0)[1] != 0 for _ in range(400)) == cycles


def test_a_reference_ends_the_time_out():
    host = running(mode=3)
    host.rig.do("block")
    host.aim(1)
    assert host.listen(0.9).board.duty == 0
    host.aim(1)
    assert host.listen(0.01).board.duty == 250


def test_mode_2_takes_a_position_for_a_speed():
    host = running(mode=2, p=10.0)
    host.aim(-8)
    first = host.listen(0.3).winch.length
    assert host.listen(0.3).winch.length == pytest.approx(2 * first, rel=0.1)
    assert struct.unpack("<fi", host.data(0x120)[-1])[0] == pytest.approx(
        -first / 0.3 / METRES_PER_RAD, rel=0.2
    )


def test_the_boot_sequence():
    host = booting(EXAMPLE).listen(BOOT)
    texts, (wake_up,) = host.data(0x601), host.times(0x501)
    assert texts[-6] == bytes.fromhex("000057656C636F6D")
    assert texts[-1] == bytes.fromhex("1E00563321007220")
    assert [data[:2] for data in texts[:3]] == [b"\0\0", b"\x06\0", b"\x0c\0"]
    assert host.data(0x501) == [b""]
    assert host.times(0x601)[-1] <= wake_up
    assert host.times(0x120)[0] - wake_up == pytest.approx(2.048 + 0.005, abs=0.004)

    assert host.text(0x601) == host.board.uart_output.decode()
    first, *lines = host.text(0x601).splitlines()
    assert first == "Motor Configuration:"
    assert [line.removeprefix(20 * " ") for line in lines] == [
        "DataLength: 42 ",
        "ControlMode: 1",
        "CycleTimeIn100usIncrements: 50 ",
        "PGain:     250.0000  ",
        "IGain:       0.0000  ",
        "DGain:       0.0000  ",
        "positiveSaturation:      25.0000 ",
        "negativeSaturation:      25.0000 ",
        "integratorSaturation:       1.0000 ",
        "currentConversionFactor:      16.1130 ",
        "encoderCountsPerRevolution: 27136 ",
        "referenceValueMessageId:  0x110",
        "actualValueMessageId: 0x120",
        "pidGainsMessageId: 0x140",
        "nodeID: 1 ",
        "readyForConfiguration.",
    ]


def test_a_stock_board_only_misses_its_ganglion():
    host = booting(Config()).listen(3)
    assert "ControlMode: -1\n" in host.text(0x600)
    assert {identifier for _, identifier, _ in host.heard} == {0x600, 0x500, 0x300}
    assert host.data(0x300) == [b"\xff" * 8]
    assert host.times(0x300)[0] - host.times(0x500)[0] == pytest.approx(2.2, abs=0.01)
    host.aim(5)
    assert host.listen(0.1).board.duty == 0


def test_a_blank_boards_ids_wrap():
    host = booting(Config.blank()).listen(0.2)
    assert host.text(0x5FF).startswith("Device not configurerd")
    assert host.data(0x4FF) == [b""]
    host.send(0x6FF, EXAMPLE_FRAMES[0])
    assert host.listen(0.01).data(0x011) == EXAMPLE_FRAMES[:1]


def test_configuring_by_can():
    host = booting(Config()).listen(TO_WINDOW)
    for frame in EXAMPLE_FRAMES:
        assert host.board.stored.mode == 0xFFFF
        host.send(0x700, frame)
        assert host.listen(0.004).data(0x011) == [frame]
    host.board.uart_output.clear()
    assert "nodeID: 1 " in host.listen(0.3).text(0x601)
    assert host.board.uart_output.startswith(b"CONFIGURATION COMPLETE\nMotor Configuration:")
    assert host.data(0x120)
    assert not host.data(0x501)
    host.rig.do("reboot")
    assert host.board.config.pack() == EXAMPLE_BYTES


def test_a_half_configured_board_waits_for_ever_and_the_last_word_commits():
    host = booting(Config()).listen(TO_WINDOW)
    host.send(0x700, "1500 0000 0000 0000")
    assert len(host.listen(4).heard) == 1
    assert host.board.state == "configuring"
    host.send(0x700, EXAMPLE_FRAMES[-1])
    host.listen(0.01)
    assert host.board.stored.pack() == Config(gain_id=0x140, node=1).pack()


def test_config_is_ignored_after_the_window():
    host = running()
    host.send(0x701, "1200 0000 0000 0900")
    host.board.hear_uart(bytes(42))
    assert not host.listen(0.1).data(0x011)
    assert not host.board.uart_output
    assert host.board.config.pack() == EXAMPLE_BYTES


@pytest.mark.parametrize("stray", [b"", b"\n"])
def test_a_stray_byte_on_the_uart_shifts_the_block(stray):
    host = booting(Config()).listen(TO_WINDOW)
    host.board.hear_uart(stray + EXAMPLE_BYTES)
    assert host.listen(0.01).board.stored.pack() == (stray + EXAMPLE_BYTES)[:42]


def test_uart_bytes_right_after_the_marker_are_echoed_but_not_counted():
    host = booting(Config())
    while not host.board.uart_output.endswith(b"readyForConfiguration.\n"):
        host.listen(0.002)
    host.board.uart_output.clear()
    for byte in EXAMPLE_BYTES:
        host.board.hear_uart(bytes([byte]))
        host.listen(0.002)
    assert host.board.uart_output == EXAMPLE_BYTES
    assert host.listen(0.1).board.state == "configuring"


def test_gains_live_in_ram_and_show_in_the_dump():
    host = running(p=1.0)
    for frame in ("01000000 7A430000", "02000000 803F0000", "03000000 00400000", "00" * 8):
        host.send(0x140, frame)
    gains = [line.split()[-1] for line in host.listen(0.2).text(0x601).splitlines()[4:7]]
    assert gains == ["250.0000", "1.0000", "2.0000"]
    host.rig.do("reboot")
    assert host.board.config[2:5] == (1, 0, 0)


def test_a_dump_stalls_the_loop_with_the_duty_frozen():
    host = running()
    host.aim(-30)
    host.listen(0.05).send(0x140, bytes(8))
    start, length = host.rig.time, host.winch.length
    host.aim(0)
    host.listen(0.14)
    assert host.winch.length - length == pytest.approx(0.14 * 0.036, rel=0.05)
    assert host.listen(0.05).times(0x120)[0] - start == pytest.approx(0.15, abs=0.01)
    assert host.board.reference == -30


def test_zero_gains_let_a_loaded_tendon_run_out():
    host = running()
    host.aim(12)
    assert host.listen(1).winch.tension > 120
    host.send(0x140, "0100 00000000 0000")
    assert host.listen(1.5).winch.tension < 30


@pytest.mark.parametrize(("duty", "force"), [(1000, 738), (400, 292)])
def test_only_the_duty_limits_the_force(duty, force):
    host = running(mode=0)
    host.aim(duty)
    assert host.listen(20).winch.tension == pytest.approx(force, rel=0.02)


def test_top_speed():
    host = running(mode=0, negative_saturation=100.0)
    host.rig.do("snap")
    host.aim(-4000)
    start = host.listen(0.05).winch.length
    assert (host.listen(0.1).winch.length - start) / 0.1 / 0.0045 == pytest.approx(31.9, rel=0.01)


def test_a_reboot_zeroes_both_sensors_and_obeys_an_old_target():
    host = running()
    host.aim(4)
    host.listen(1)
    assert host.count() > 15_000
    assert host.spring() > 250
    host.rig.do("block")
    host.rig.do("reboot")
    assert (host.listen(BOOT).count(), host.spring()) == (0, 0)

    before = host.winch.length
    host.rig.do("reboot")
    host.listen(TO_WINDOW).aim(-4)
    assert host.listen(1).board.duty == 0
    host.rig.do("repair")
    assert host.listen(2).winch.length - before == pytest.approx(4 * METRES_PER_RAD, rel=0.05)
    assert host.spring() < -100


@pytest.mark.parametrize(("bad", "sticks"), [(math.nan, True), (math.inf, False)])
def test_nan_stays_until_a_reboot(bad, sticks):
    host = running()
    host.rig.do("block")
    host.aim(bad)
    host.listen(0.02).aim(0)
    assert host.listen(0.1).board.duty == (4000 if sticks else 0)
    host.rig.do("reboot")
    assert host.listen(BOOT).board.duty == 0


def test_a_short_frame_is_completed_by_the_one_before_and_an_empty_one_is_dropped():
    host = running()
    host.send(0x222, "0000 803F")
    host.send(0x110, "0000")
    host.send(0x222, "0000 20C0")
    host.send(0x110, "")
    assert host.listen(0.002).board.reference == 1


@pytest.mark.parametrize("feedback", [1, -1])
@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("per_turn", [27_136, -27_136])
def test_the_loop_holds_only_if_n_has_the_feedbacks_sign(winding, feedback, per_turn):
    config = EXAMPLE._replace(counts_per_turn=per_turn)
    host = Host(bench(configs=[config], wirings=[Wiring(winding, feedback)]))
    host.aim(1)
    length = host.listen(1).winch.length
    if per_turn * feedback > 0:
        assert length == pytest.approx(-winding * METRES_PER_RAD, rel=0.25)
    else:
        assert -winding * length > 0.02
    assert host.count() * winding * feedback == pytest.approx(-length * 3.839e6, rel=0.01)


def test_a_ganglion_overrides_the_loop():
    host = running()
    host.rig.do("ganglion", "a", -2000)
    assert host.listen(0.5).winch.length > 0.01
    host.rig.do("repair")
    assert abs(host.listen(2).winch.length) < 2e-4  # Friction leaves a dead band.


def test_a_frozen_board_drives_on_in_silence():
    host = running()
    host.aim(-5)
    host.listen(0.02).rig.do("freeze")
    assert not host.listen(1).heard
    assert host.winch.length > 0.03


def test_a_lone_board_that_nobody_answers_loses_its_position_frames():
    host = running()
    host.acknowledges = False
    assert {identifier for _, identifier, _ in host.listen(0.1).heard} == {0x121}


def test_no_config_and_no_frame_upsets_the_emulator():
    draw = random.Random(0)
    for _ in range(150):
        config = Config.unpack(draw.randbytes(42))._replace(
            mode=draw.choice((0, 1, 2, 3, 0xFFFF)), cycle=draw.choice((0, 1, 50, 1041, 65_535))
        )
        config = config._replace(counts_per_turn=draw.choice((0, config.counts_per_turn)))
        host = Host(bench(configs=[config]))
        for _ in range(5):
            host.send(draw.choice(sorted(host.board.ids)), draw.randbytes(draw.randrange(9)))
            assert abs(host.listen(0.01).board.duty) <= 4000
        assert abs(host.winch.length) < 0.05 * 0.16
