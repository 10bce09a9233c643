"""Nine boards on one bus and on the arm, and what can be done to them."""

import numpy as np
import pytest
from emulator_host import METRES_PER_RAD, Host, bench

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.myorobotics.emulator import Config, Rig, ready_config
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.model import ArmModel
from dep_controller.sim.mujoco_physics import MujocoPhysics
from dep_controller.sim.scenes import scene_named

FLEXOR, EXTENSOR = 7, 8


def on_arm(start=Rig.ready):
    arm = ArmFile()
    physics = MujocoPhysics(ArmModel.build(arm, scene_named("free"), Anatomy(), 0))
    return Host(start(physics, arm))


def test_nine_boards_send_3570_frames_a_second_out_of_step():
    host = Host(bench(9)).listen(2)
    assert len(host.heard) == pytest.approx(2 * 3570, abs=18)
    assert len({tuple(host.times(0x120 + 2 * index)) for index in range(9)}) == 9


def test_the_bus_carries_no_more_than_a_megabit():
    host = Host(bench(9, configs=[ready_config(k)._replace(cycle=10) for k in range(9)]))
    assert 1e6 / 135 < len(host.listen(1).heard) < 1e6 / 111
    assert len(host.data(0x120)) > 980
    assert not host.data(0x130)


def test_boards_hear_each_other():
    host = Host(bench(2, configs=[ready_config(0), ready_config(1)._replace(reference_id=0x120)]))
    host.aim(-3)
    assert host.listen(0.5).rig.lengths == pytest.approx([3 * METRES_PER_RAD] * 2, rel=0.02)


def test_a_run_depends_on_the_seed_and_not_on_the_size_of_the_steps():
    def heard(seed, step):
        host = Host(bench(3, seed=seed))
        host.aim(2)
        for _ in range(round(0.21 / step)):
            host.rig.step(step)
        return host.heard

    assert heard(1, 0.21) == heard(1, 0.003) == heard(1, 0.0007) != heard(2, 0.21)


def test_the_ready_arm_stands_still_and_follows_its_winches():
    host = on_arm()
    rig, hand = host.rig, host.rig.load.hand
    host.listen(1)
    assert abs(rig.lengths).max() < 5e-5
    assert rig.tensions.min() > 15
    assert rig.load.hand == pytest.approx(hand, abs=0.002)
    springs = np.array([host.spring(index) for index in range(9)])
    assert 0.237536 * springs - 0.000032 * springs**2 == pytest.approx(rig.tensions, abs=0.2)

    host.aim(0.01 / METRES_PER_RAD, FLEXOR)
    host.aim(-0.01 / METRES_PER_RAD, EXTENSOR)
    host.listen(1.5)
    assert rig.lengths[FLEXOR:] == pytest.approx([-0.01, 0.01], abs=2e-4)
    assert rig.load.lengths == pytest.approx(rig.lengths, abs=1e-9)
    assert rig.load.hand[2] - hand[2] > 0.07


def test_a_snapped_tendon_drops_the_forearm_until_it_is_repaired():
    host = on_arm()
    rig, hand = host.rig, host.rig.load.hand
    assert rig.do("snap", "elbow_flexor") == rig.time
    assert host.listen(0.01).spring(FLEXOR) == 0
    assert host.listen(1).rig.load.hand[2] < hand[2] - 0.05
    rig.do("repair")
    assert host.listen(4).rig.load.hand == pytest.approx(hand, abs=0.01)


def test_support_carries_a_fallen_arm_back_to_its_central_pose():
    host = on_arm(Rig.stock)
    rig, hand = host.rig, host.rig.load.hand
    host.listen(0.5)
    assert not rig.tensions.any()
    assert rig.load.hand == pytest.approx(hand, abs=0.002)
    rig.do("let-go")
    assert host.listen(1).rig.load.hand[2] < hand[2] - 0.03
    rig.do("support")
    assert host.listen(1).rig.load.hand == pytest.approx(hand, abs=0.005)


def test_a_supported_tendon_has_the_springs_stiffness():
    host = on_arm()
    rig = host.rig
    rig.do("support")
    hand, tension = rig.load.hand, rig.tensions[0]
    host.aim(8)
    host.listen(0.6)
    assert (tension - rig.tensions[0]) / rig.lengths[0] == pytest.approx(8000, rel=0.01)
    assert rig.load.hand == pytest.approx(hand, abs=0.002)


def test_stock_wiring_is_mixed_by_the_seed():
    def wirings(seed):
        return [winch.wiring for winch in bench(9, Rig.stock, seed=seed).winches.values()]

    assert wirings(3) == wirings(3) != wirings(4)
    assert all(set(signs) == {1, -1} for signs in zip(*wirings(3), strict=True))


def test_stock_boards_share_a_node_and_can_be_powered_singly():
    host = Host(bench(9, Rig.stock))
    assert len(host.listen(0.6).data(0x500)) == 9
    host.rig.do("power-only", "c")
    assert len(host.listen(0.3).data(0x500)) == 1
    host.send(0x700, "1200 2001 3501 0700")
    host.listen(0.01).rig.do("power-on")
    assert [board.stored.node for board in host.rig.boards.values()] == [0, 0, 7, *[0] * 6]
    assert host.rig.boards["a"].stored.pack() == Config().pack()


@pytest.mark.parametrize(
    ("fault", "left", "obeys"),
    [
        ("silence", set(), True),
        ("silence-act", {0x121}, True),
        ("silence-spring", {0x120}, True),
        ("disconnect", set(), False),
    ],
)
def test_silence(fault, left, obeys):
    host = Host(bench(2))
    host.rig.do(fault, "a")
    host.aim(1)
    assert {identifier for _, identifier, _ in host.listen(0.05).heard} == left | {0x122, 0x123}
    assert host.board.reference == obeys
    host.rig.do("repair", "a")
    assert len({identifier for _, identifier, _ in host.listen(0.05).heard}) == 4


def test_after_an_encoder_jump_the_board_moves_17_mm():
    host = Host(bench())
    host.rig.do("encoder-jump")
    assert host.listen(0.008).count() == pytest.approx(65_536, abs=1000)
    assert host.listen(1).winch.length == pytest.approx(0.0171, abs=1e-4)


def test_reversed_feedback_runs_away():
    host = Host(bench())
    host.rig.do("reverse")
    host.aim(-1)
    assert host.listen(1).winch.length > 0.03


def test_paying_out_does_not_relieve_a_jam():
    host = Host(bench())
    host.rig.do("jam", "a", 300)
    host.aim(-20)
    assert host.listen(1).winch.length > 0.02
    assert host.spring() == pytest.approx(1614, abs=1)


def test_a_stuck_spring_sensor_hides_the_tension():
    host = Host(bench())
    host.rig.do("stick-spring")
    host.aim(10)
    assert host.listen(1).winch.tension > 100
    assert host.spring() == 118


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "unknown command ''"),
        (("snapp",), "did you mean 'snap'"),
        (("power-only", "z"), "unknown muscle 'z'"),
        (("jam", "a", "nan"), "NEWTONS must be a number from 0 to 10000, not 'nan'"),
        (("ganglion", "a", "fast"), "DUTY must be a number"),
        (("power-off", "a", "b"), r"unexpected 'b'; use: power-off \[MUSCLE\]"),
        (("unplug",), "needs a serial adapter"),
    ],
)
def test_a_refused_command_names_the_cause_and_changes_nothing(words, cause):
    rig = bench(2)
    with pytest.raises(DepError, match=cause):
        rig.do(*words)
    assert all(board.state == "running" and not board.winch.jam for board in rig.boards.values())
