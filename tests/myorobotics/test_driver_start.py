import numpy as np
import pytest
from support.workshop import physical_arm

from dep_controller.arm.guard import State
from dep_controller.errors import DepError
from dep_controller.myorobotics import commission
from dep_controller.myorobotics.driver import open_arm
from dep_controller.myorobotics.emulated import as_emulated
from dep_controller.myorobotics.emulator import ready_config


def targets_sent(shop):
    return sum(board.references for board in shop.rig.boards.values())


def start(shop):
    return shop.enter_context(open_arm(as_emulated(shop.arm), shop.port, shop.clock))


def homed(shop):
    with shop.network() as network:
        commission.home(network, shop)
    return shop


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mode": 0}, r"b: in mode 0 \(open loop\)"),
        ({"mode": 2}, r"b: in mode 2 \(velocity\)"),
        ({"mode": 3}, "b: in mode 3"),
        ({"mode": 0xFFFF}, "b: in SPI mode"),
        ({"positive_saturation": 100.0}, "b: positive_duty is 100, not 25"),
        ({"negative_saturation": 250.0}, "b: negative_duty is 250, not 25"),
        ({"counts_per_turn": 1000}, "b: counts_per_turn is 1000, not 27136"),
        ({"integrator_saturation": 1.0}, "b: integrator_limit is 1, not 0"),
        ({"reference_id": 0x115}, "b: reference_id is 0x115, not 0x111"),
        ({"gain_id": 0x135}, "b: reports, but does not answer"),
        ({"p": 0.0}, "b: it has no gain"),
        ({"actual_id": 0x120}, "a: two boards share its ids"),
    ],
)
def test_a_board_with_other_settings_is_refused_before_any_target(workshop, change, message):
    configs = [ready_config(0), ready_config(1)._replace(**change), ready_config(2)]
    shop = workshop(configs=configs)
    with pytest.raises(DepError, match=message):
        shop.open()
    assert targets_sent(shop) == 0
    shop.network().link.close()  # The port is free again.


def test_a_board_that_is_turning_is_not_asked_for_its_config(workshop):
    shop = workshop(configs=[ready_config(0)._replace(mode=0), ready_config(1), ready_config(2)])
    shop.rig.boards["a"].reference = -50.0
    with pytest.raises(DepError, match="a: the winch is turning"):
        shop.open()
    assert 0x140 not in {key for _, key, _ in shop.sent}


@pytest.mark.parametrize("head_start", [0, 8])
def test_a_board_that_runs_away_by_itself_loses_its_gains(workshop, head_start):
    shop = workshop()
    shop.rig.do("reverse", "b")
    shop.rig.boards["b"].reference = 0.2
    shop.rig.step(head_start)
    with pytest.raises(DepError, match=r"^b: the winch ran away"):
        shop.open()
    assert [board.config.p for board in shop.rig.boards.values()] == [1000, 0, 1000]


def test_a_board_without_power_is_named(workshop):
    shop = workshop()
    shop.rig.do("power-off", "c")
    with pytest.raises(DepError, match=r"^c: silent: no power"):
        shop.open()


def test_boards_that_are_still_booting_are_waited_for(workshop):
    shop = workshop()
    shop.rig.do("reboot")
    assert not shop.open().read().faults


def test_a_slow_link_is_refused_with_what_would_do(workshop):
    with pytest.raises(DepError, match=r"too slow: 52\d frames/s.*3,570.*786,000 baud"):
        workshop(physical_arm(), adapter={"baud": 115_200}).open()
    drive = workshop(physical_arm(), adapter={"baud": 921_600}).drive().enable()
    drive.run(1.2)
    assert drive.guard.state is State.ENABLED


def test_no_target_is_sent_before_the_first_enable_nor_on_closing(workshop):
    shop = workshop()
    drive = shop.drive()
    drive.body.write(np.full(3, 0.01))
    drive.run(0.5)
    drive.body.close()
    assert targets_sent(shop) == 0


def test_an_arm_without_a_calibration_is_refused():
    with pytest.raises(DepError, match=r"no calibration for shoulder_1, .*dep arm calibrate"):
        open_arm(physical_arm(), "/nowhere")


def test_without_a_homing_not_even_the_user_can_enable(workshop):
    body = start(workshop())
    assert "dep arm home" in str(body.read().faults[0])
    for attempt in (body.prepare, body.actions()["confirm_homing"]):
        with pytest.raises(DepError, match="no homing holds for the arm"):
            attempt()


def test_after_a_kill_the_boards_hold_and_a_restart_moves_nothing_until_confirmed(workshop):
    shop = homed(workshop())
    drive = shop.drive(start(shop)).enable()
    drive.wish = lambda _: np.full(3, -0.015)
    drive.run(1)
    killed_at = shop.rig.lengths
    drive.body._network.link._port.close()  # No farewell to the boards or the adapter.
    shop.rig.step(3)
    before, sent = shop.rig.lengths, targets_sent(shop)
    assert before == pytest.approx(killed_at, abs=1e-3)

    drive = shop.drive(start(shop))
    drive.run(0.5)
    with pytest.raises(DepError, match="not homed for this start"):
        drive.enable()
    assert targets_sent(shop) == sent
    assert drive.guard.reading.lengths == pytest.approx(before, abs=3e-4)
    drive.body.actions()["confirm_homing"]()
    drive.enable().run(0.1)
    assert shop.rig.lengths == pytest.approx(before, abs=2e-4)
    drive.run(2.5)
    stretch = shop.arm.limits.reserve / shop.arm.stiffness
    assert shop.rig.lengths == pytest.approx(-stretch, abs=3e-4)


def test_a_homing_serves_one_start_unconfirmed(workshop):
    shop = homed(workshop())
    start(shop).close()
    with pytest.raises(DepError, match="not homed for this start"):
        start(shop).prepare()


def test_a_power_cycle_while_the_bridge_was_off_cannot_be_confirmed_away(workshop):
    shop = homed(workshop())
    shop.rig.do("reboot", "b")
    shop.rig.step(3)
    with pytest.raises(DepError, match="no homing holds for b;"):
        start(shop).actions()["confirm_homing"]()
