import re
import struct

import numpy as np
import pytest
from fault_trial import FAULTS, run_once
from support.workshop import Workshop, physical_arm

from dep_controller.arm.body import Reading
from dep_controller.arm.guard import State
from dep_controller.arm.monitor import Monitor
from dep_controller.errors import DepError
from dep_controller.myorobotics.driver import Myorobotics
from dep_controller.myorobotics.homing import Homing, Zero
from dep_controller.rule.settings import Settings
from dep_controller.sim.guide import lead


@pytest.fixture
def shop(workshop):
    return workshop()


@pytest.fixture
def drive(shop):
    """In mid-motion, some millimetres from where the boards were switched on."""
    drive = shop.drive().enable()
    drive.wish = lambda time: np.full(3, -0.008 + 0.004 * np.sin(5 * time))
    drive.run(2.2)
    return drive


def references(shop, muscle, since):
    key = shop.rig.boards[muscle].config.reference_id
    return [struct.unpack("<f", data)[0] for t, k, data in shop.sent if k == key and t >= since]


def assert_refused(drive, words):
    with pytest.raises(DepError, match=words):
        drive.enable()


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_ends_in_a_hold_that_names_it(fault):
    run = run_once(fault, seed=0)
    assert run.passed, run


def test_a_reversed_winch_is_found_although_its_target_keeps_overtaking_it():
    run = run_once("reverse", seed=16)
    assert run.passed, run


def test_a_rebooted_board_holds_its_new_zero_and_needs_a_homing(shop, drive):
    board, rebooted = shop.rig.boards["b"], shop.rig.do("reboot", "b")
    drive.run(0.5)
    board.reference = 5.0  # A target from before the reboot that arrived late.
    drive.run(1.7)
    assert board.state == "window"
    assert set(references(shop, "b", rebooted + 0.11)) == {0.0}
    where = board.winch.length
    drive.run(1)
    assert board.state == "running"
    assert board.winch.length == pytest.approx(where, abs=4e-4)
    assert_refused(drive, "b: the board rebooted.*dep arm home")
    with pytest.raises(DepError, match="rebooted"):
        drive.body.actions()["confirm_homing"]()


def test_a_hung_board_cannot_be_stopped_so_the_user_is_told_to_cut_the_power(shop, drive):
    shop.rig.do("freeze", "b")
    drive.run(0.11)
    assert re.match("b: .*cut the motor power", drive.guard.reason)


def test_a_silent_board_that_still_obeys_is_not_sent_to_zero(shop, drive):
    silenced = shop.rig.do("silence", "b")
    drive.run(0.5)
    assert np.isnan(drive.guard.reading.lengths).tolist() == [False, True, False]
    assert references(shop, "b", silenced + 0.11) == []
    assert shop.rig.lengths[1] < -0.003


@pytest.mark.parametrize("seconds", [0.3, 1.5])
def test_nothing_moves_when_a_fault_clears_until_the_next_enable(shop, drive, seconds):
    shop.rig.do("disconnect", "b")
    drive.run(seconds)
    before = shop.rig.lengths
    shop.rig.do("repair")
    drive.run(1)
    assert drive.guard.state is State.FAULTED
    assert shop.rig.lengths == pytest.approx(before, abs=1e-4)
    drive.enable().run(0.1)
    assert shop.rig.lengths == pytest.approx(before, abs=2e-4)
    drive.run(2)
    assert drive.guard.state is State.ENABLED


def test_a_reboot_that_nobody_heard_is_found_by_the_missing_mark(shop, drive):
    shop.rig.do("disconnect", "b")
    shop.rig.do("reboot", "b")
    drive.run(3)
    back, before = shop.rig.do("repair"), shop.rig.lengths
    drive.run(1)
    assert references(shop, "b", back) == []
    assert shop.rig.lengths == pytest.approx(before, abs=1e-4)
    assert_refused(drive, "b: the board rebooted unseen")


@pytest.mark.parametrize("counts", [65_536, -65_536])
def test_an_encoder_jump_is_not_undone_with_the_tendon(shop, drive, counts):
    before = shop.rig.lengths
    shop.rig.do("encoder-jump", "a", counts)
    drive.run(1)
    assert shop.rig.lengths == pytest.approx(before, abs=1e-3)
    assert_refused(drive, f"a: the encoder jumped by {'-' * (counts < 0)}1[67]")
    assert shop.rig.boards["a"].config.i == 0  # The next start will ask for a homing.


def test_one_stray_sample_moves_nothing(shop, drive):
    shop.rig.boards["a"].outbox.append((0x120, struct.pack("<fi", 6.283186 * 4, 108_544)))
    drive.run(0.3)
    assert drive.guard.state is State.ENABLED
    assert drive.body.health()[1].values["damaged_frames"] == 1


def test_reversed_feedback_zeroes_that_boards_gains_even_after_a_reboot(shop, drive):
    shop.rig.do("reverse", "c")
    _, tensions = drive.run(0.5)
    assert [board.config.p for board in shop.rig.boards.values()] == [1000, 1000, 0]
    assert tensions.max() < 160 + shop.arm.limits.reserve
    shop.rig.do("reboot", "c")
    drive.run(3)
    assert shop.rig.boards["c"].config.p == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("block", "b"), "b: the (winch does not follow|motor draws)"),
        (("ganglion", "b", 1000), "b: .*ganglion"),
    ],
)
def test_a_winch_that_does_not_obey_is_a_fault(shop, drive, words, message):
    shop.rig.do(*words)
    drive.run(1.5)
    assert drive.guard.state is State.FAULTED
    assert re.match(message, drive.guard.reason)
    assert words[0] == "ganglion" or abs(shop.rig.boards["b"].duty) < 100


def test_a_dead_spring_sensor_is_caught_by_the_motors_current(workshop):
    shop = workshop(physical_arm(muscles=["a"], stiffness=25_000))
    drive = shop.drive().enable()
    shop.rig.do("stick-spring", "a")
    drive.wish = lambda _: np.array([-0.022])
    _, tensions = drive.run(3)
    assert "a: the motor draws" in drive.guard.reason
    assert 50 < tensions[-1] < 150 < tensions.max() < 320


def test_a_tendon_that_snaps_in_a_hold_is_named_and_bars_the_enable(shop, drive):
    drive.guard.stop()
    shop.rig.do("snap", "c")
    drive.run(0.4)
    assert re.match("c: .*snapped", drive.guard.reason)
    assert_refused(drive, "c: .*snapped")


def test_a_spring_that_reads_below_zero_demands_a_homing(shop, drive):
    shop.rig.winches["a"].stuck_spring = -40
    drive.run(0.1)
    assert_refused(drive, "a: the spring reads below zero")


def test_a_spring_stuck_below_the_floor_is_not_reeled_in_for_ever(shop):
    drive = shop.drive()
    shop.rig.do("stick-spring", "a")
    _, tensions = drive.enable().run(4)
    assert drive.guard.reason.startswith("a: the spring stayed at 28 N")
    assert tensions[-1, 0] < 35 < tensions.max() < 150
    shop.rig.winches["a"].stuck_spring = None  # It has lost counts meanwhile.
    drive.run(0.1)
    assert_refused(drive, "a: .*sensor is stuck.*dep arm home")


def test_targets_beyond_the_wire_or_the_limits_keep_their_sign_and_nan_is_not_sent(shop):
    body = shop.open()
    body.prepare()
    for size in (0.045, 0.0451, 4.5, 1e300):
        body.write(np.array([size, -size, 0]))
        shop.rig.step(0.004)
        body.read()
        a, b, _ = (board.reference for board in shop.rig.boards.values())
        assert -4 < a < -2 < 2 < b < 4  # 3 mm ahead of the winch, and no more
    for bad in (np.nan, np.inf):
        sent = len(shop.sent)
        body.write(np.array([0, bad, 0]))
        shop.rig.step(0.01)
        assert shop.sent[sent:] == []
        assert f"b: the target is {bad}" in map(str, body.read().faults)


@pytest.mark.parametrize("frequency", [0.4, 0.85])
def test_a_guiding_hand_is_no_fault(frequency):
    with Workshop(scene="table") as shop:
        drive = shop.drive(settings=Settings.from_preset("myorobotics")).enable()
        shop.rig.load.guide = lead("fore-aft", shop.rig.time, 8, frequency)
        hand, _ = drive.run(9)
        assert np.ptp(hand[:, 0]) > 0.15
        assert drive.guard.state is State.ENABLED, drive.guard.reason


def test_closing_in_mid_motion_holds_the_measured_position(shop, drive):
    drive.run(0.01)
    drive.body.write(np.full(3, -0.02))
    shop.rig.step(0.01)
    before = shop.rig.lengths
    drive.body.close()
    shop.rig.step(1)
    assert shop.rig.lengths == pytest.approx(before, abs=4e-4)


@pytest.mark.parametrize("heard", [True, False])
def test_a_reboot_after_the_config_was_read_bars_the_enable(shop, heard):
    with shop.network() as bus:
        homing = Homing.stamp(bus, dict.fromkeys(shop.arm.muscles, Zero()))
        ask = bus.ask

        def ask_after_a_reboot(gains_id, tries):
            if gains_id == bus.boards[1].gains_id:
                shop.rig.do("repair" if heard else "disconnect", "a")
                shop.rig.do("reboot", "a")
                bus.wait(3)
                shop.rig.do("repair")
            return ask(gains_id, tries)

        bus.ask = ask_after_a_reboot
        drive = shop.drive(Myorobotics(bus, homing))
        drive.run(1)
        assert_refused(drive, "no homing holds for a;" if heard else "a: the board rebooted unseen")


def test_a_brief_disconnect_at_full_speed_clears(shop):
    drive = shop.drive().enable()
    drive.run(2.1)
    start = shop.rig.time
    drive.wish = lambda time: np.full(3, -shop.arm.limits.speed * (time - start))
    drive.run(0.3)
    shop.rig.do("disconnect", "b")
    drive.run(0.3)
    shop.rig.do("repair")
    drive.run(3)
    assert drive.enable().guard.state is State.ENABLED


@pytest.mark.parametrize(("length", "at_end"), [(-0.045, True), (-0.02, False)])
def test_slack_at_the_end_of_the_travel_is_named_and_not_suspect(length, at_end):
    monitor, none = Monitor(physical_arm(muscles=["a"])), np.zeros(1)
    for time in (0, 2):
        faults = monitor.check(Reading(time, np.array([length]), none, none), driven=True)
    [fault] = faults
    assert ("at the end of its travel" in fault.cause, fault.suspect) == (at_end, not at_end)


def test_paying_out_slowly_under_load_is_no_runaway(shop):
    """The load keeps the winch a few microns ahead of its target, which must not add up."""
    drive = shop.drive().enable()
    drive.wish = lambda _: np.full(3, -0.018)
    drive.run(2.5)
    start = shop.rig.time
    drive.wish = lambda time: -0.018 + np.array([0.0003, 0.0005, 0.001]) * (time - start)
    drive.run(6)
    assert drive.guard.state is State.ENABLED, drive.guard.reason
