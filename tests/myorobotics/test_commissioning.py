import itertools
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support.workshop import physical_arm

from dep_controller.arm.arm_file import ArmFile
from dep_controller.cli import commission as commands
from dep_controller.cli.main import dep
from dep_controller.errors import DepError
from dep_controller.myorobotics import commission, configure, directions, link, network
from dep_controller.myorobotics.directions import find_signs
from dep_controller.myorobotics.driver import open_arm
from dep_controller.myorobotics.emulated import as_emulated
from dep_controller.myorobotics.emulator import Config, Wiring, ready_config
from dep_controller.myorobotics.motions import Muscles
from dep_controller.myorobotics.survey import survey

MINE = "# Our arm\nmuscles: [a, b, c]  # left to right\nlimits: {max_tension: 150}\n"


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs a command on a workshop's clock. Its person does what the terminal asks."""
    (tmp_path / "arm.yaml").write_text(MINE)
    monkeypatch.chdir(tmp_path)

    def invoke(shop, line, status=0):
        for module in (network, link):
            monkeypatch.setattr(module, "Clock", lambda: shop.clock)
        monkeypatch.setattr(commands.Terminal, "switch", lambda _, muscle: shop.switch(muscle))
        monkeypatch.setattr(commands.Terminal, "wait_for", lambda _, *task: shop.wait_for(*task))
        words = [*line.split(), "--arm-file", "arm.yaml", "--port", shop.port]
        result = CliRunner().invoke(dep, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


def peak_tension(shop):
    peak, step = [0.0], shop.rig.step

    def watched(seconds):
        step(seconds)
        peak[0] = max(peak[0], shop.rig.tensions.max())

    shop.clock = shop.clock._replace(sleep=watched)
    return peak


def test_from_stock_boards_to_an_arm_that_runs(workshop, run):
    shop = workshop(physical_arm(muscles=["a", "b", "c"], stiffness=6000), stock=True, seed=3)
    peak = peak_tension(shop)
    assert "several boards share this node" in run(shop, "arm scan --listen 1", status=1)
    assert "mode: SPI -> 1 (position)" in run(shop, "arm configure")
    assert {(b.stored.p, b.stored.positive_saturation) for b in shop.rig.boards.values()} == {
        (0, 5)
    }
    assert "All boards match" in run(shop, "arm scan")
    run(shop, "arm calibrate")

    arm = ArmFile.load("arm.yaml")
    assert Path("arm.yaml").read_text().startswith(MINE)
    assert Path("arm.yaml.1.old").read_text() == MINE
    signs = [(board.winding, board.encoder, board.spring) for board in arm.boards.values()]
    assert signs == [winch.wiring for winch in shop.rig.winches.values()]
    assert arm.stiffnesses == pytest.approx([6000] * 3, rel=0.03)
    assert peak[0] < 100
    assert "no board has rebooted" in run(shop, "doctor")

    run(shop, "arm release")
    assert shop.rig.tensions.max() == 0
    shop.rig.do("reboot")
    assert "none holds" in run(shop, "doctor")
    run(shop, "arm home")
    with open_arm(arm, shop.port, shop.clock) as body:
        drive = shop.drive(body, arm=arm).enable()
        drive.wish = lambda _: np.array([-0.001, -0.002, -0.003])
        drive.run(2.5)
        expected = drive.wish(0) - arm.limits.reserve / np.array(arm.stiffnesses)
        assert shop.rig.lengths == pytest.approx(expected, abs=4e-4)
        assert drive.guard.reading.tensions == pytest.approx(shop.rig.tensions, abs=1)


@pytest.mark.parametrize("taut", [False, True])
def test_every_wiring_is_found(workshop, taut):
    wirings = [Wiring(*signs) for signs in itertools.product((1, -1), repeat=3)]
    arm = physical_arm(muscles=["a"], scaling={"pretension": 45})
    config = Config.unpack(configure.plan(arm, ("a",))["a"].pack())
    for wiring in wirings:
        shop = workshop(arm, stock=not taut, configs=[config], wirings=[wiring])
        with shop.network(arm) as bus, Muscles(bus) as muscles:
            survey(bus).insist()
            found = find_signs(muscles, bus.boards[0])
        assert (found.winding, found.encoder, found.spring) == wiring


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("block", "a: the winch does not turn both ways"),
        ("stick-spring", "a: the spring does not answer"),
    ],
)
def test_calibration_stops_at_a_broken_muscle_and_writes_nothing(workshop, run, fault, message):
    shop = workshop(stock=True)
    run(shop, "arm configure")
    shop.rig.do(fault, "a")
    peak = peak_tension(shop)
    assert message in run(shop, "arm calibrate", status=1)
    assert Path("arm.yaml").read_text() == MINE
    assert peak[0] < 160


@pytest.mark.parametrize(
    ("wiring", "fault", "message"),
    [
        (Wiring(winding=-1), "repair", "tension rose while paying out"),
        (Wiring(winding=-1, spring=-1), "repair", "the motor draws"),
        (Wiring(), "stick-spring", "the motor draws"),
        (Wiring(), "snap", "without finding what it sought"),
        (Wiring(), "reverse", "reversed feedback"),
    ],
)
def test_homing_a_muscle_that_is_not_as_calibrated_stops_in_time(workshop, wiring, fault, message):
    shop = workshop(physical_arm(muscles=["a"]), wirings=[wiring])
    peak = peak_tension(shop)
    shop.rig.do(fault, "a")
    with shop.network() as bus, pytest.raises(DepError, match=f"a: .*{message}"):
        commission.home(bus, shop)
    assert peak[0] < 200


def test_homing_finds_the_zero_of_a_spring_that_was_loaded_at_power_up(workshop):
    shop = workshop(physical_arm(), scene="free")
    shop.rig.do("support")
    shop.rig.do("reboot")
    start = shop.rig.time
    with shop.network() as bus:
        commission.home(bus, shop)
    assert shop.rig.time - start < 60
    with open_arm(as_emulated(shop.arm), shop.port, shop.clock) as body:
        assert body.read().tensions == pytest.approx(shop.rig.tensions, abs=0.6)
        assert shop.rig.tensions == pytest.approx(27.6, abs=2.5)


def test_an_interrupted_homing_holds(workshop):
    shop = workshop()

    def interrupt(_):
        raise KeyboardInterrupt

    shop.tell = interrupt
    with shop.network() as bus, pytest.raises(KeyboardInterrupt):
        commission.home(bus, shop)
    before = shop.rig.lengths
    shop.rig.step(1)
    assert shop.rig.lengths == pytest.approx(before, abs=1e-4)


def test_release_frees_the_sound_muscles_and_names_the_rest(workshop):
    shop = workshop()
    shop.rig.do("disconnect", "b")
    with shop.network() as bus, pytest.raises(DepError, match="b may still be taut"):
        commission.release(bus, shop)
    assert (shop.rig.tensions > 0).tolist() == [False, True, False]


@pytest.mark.parametrize("way", ["can", "uart"])
def test_a_board_is_configured_and_its_old_settings_can_be_restored(workshop, run, way):
    shop = workshop(stock=True)
    shop.rig.step(3)
    board, how = shop.rig.boards["b"], f"--uart {shop.uart('b')}" * (way == "uart")
    factory = board.stored
    output = run(shop, f"arm configure b {how}")
    assert "node: 0 -> 2" in output
    assert (board.stored.mode, board.stored.node, board.stored.gain_id) == (1, 2, 0x141)
    assert shop.rig.boards["a"].stored == factory
    assert "b: is right" in run(shop, f"arm configure b {how}")
    run(shop, f"arm configure b {how} --restore {output.split('kept in ')[1].split()[0]}")
    assert board.stored == factory


@pytest.mark.parametrize("way", ["can", "uart"])
def test_a_blank_board_is_configured(workshop, run, way):
    shop = workshop(configs=[ready_config(0), Config.blank(), ready_config(2)])
    how = f"--uart {shop.uart('b')}" * (way == "uart")
    assert "mode: blank -> 1" in run(shop, f"arm configure b {how}")
    assert shop.rig.boards["b"].stored.node == 2


def test_boards_that_share_a_node_are_not_written_together(workshop, run):
    shop = workshop(stock=True)
    shop.rig.step(3)
    switched = iter(["all", "b"])
    shop.switch = lambda _: shop.rig.do("reboot", next(switched))
    assert "3 boards without their own ids" in run(shop, "arm configure b")
    assert [board.stored.node for board in shop.rig.boards.values()] == [0, 2, 0]


def test_a_twin_gets_its_own_ids_and_no_gain_until_it_is_calibrated(workshop):
    shop = workshop(configs=[ready_config(0), ready_config(0), ready_config(2)])
    with shop.network() as bus:
        configure.configure_by_can(bus, configure.plan(bus.arm, ("b",)), shop)
    stored = [(board.stored.node, board.stored.p) for board in shop.rig.boards.values()]
    assert stored == [(1, 1000), (2, 0), (3, 1000)]


def test_nothing_is_stored_if_a_frame_goes_unanswered_or_the_user_leaves(workshop, run):
    shop = workshop(stock=True)
    shop.rig.step(3)
    shop.wait_for = lambda *_: shop.rig.do("silence", "b")
    assert "nothing was stored" in run(shop, "arm configure b", status=1)

    def leave(*_):
        raise KeyboardInterrupt

    shop.rig.do("repair")
    shop.wait_for = leave
    run(shop, "arm configure b", status=130)
    assert shop.rig.boards["b"].stored.node == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("arm configure d", "unknown muscle 'd'"),
        ("arm configure --uart /dev/null", "name its muscle"),
        ("arm configure a --restore arm.yaml", "arm.yaml: not a board's backup"),
        ("arm home", "no calibration for a, b, c"),
        ("arm calibrate", "Run `dep arm configure`"),
    ],
)
def test_a_wrong_request_is_refused_with_the_cause(workshop, run, line, message):
    assert message in run(workshop(stock=True), line, status=1)


def stored_limits(shop):
    return [(b.stored.p, b.stored.positive_saturation) for b in shop.rig.boards.values()]


@pytest.mark.parametrize("way", ["can", "named", "uart"])
def test_configuring_twice_does_not_arm_a_replacement_board(workshop, run, monkeypatch, way):
    shop = workshop(physical_arm(muscles=["a"]), configs=[Config()], wirings=[Wiring(feedback=-1)])
    monkeypatch.setattr(commands, "_load", lambda _: as_emulated(shop.arm))
    how = f"a --uart {shop.uart('a')}" if way == "uart" else "a" * (way == "named")
    for _ in range(2):
        assert run(shop, f"arm configure {how}").endswith("now run `dep arm calibrate`.\n")
        assert stored_limits(shop) == [(0, 5)]


def test_configure_changes_the_duty_of_a_calibrated_board_but_never_its_sign():
    old = configure.plan(as_emulated(physical_arm(muscles=["a"])), ("a",))["a"]
    stronger = old._replace(positive_duty=40.0, negative_duty=40.0)
    assert configure.cautiously(old, stronger) == stronger
    assert not configure.cautiously(old, old._replace(counts_per_turn=-old.counts_per_turn)).p_gain


@pytest.mark.parametrize("words", [[], ["--arm-file", ""]])
def test_configure_needs_the_arm_file(words):
    result = CliRunner().invoke(dep, ["arm", "configure", *words])
    assert result.exit_code
    assert "--arm-file" in result.output


@pytest.mark.parametrize("winding", [1, -1])
def test_a_recalibration_that_dies_in_the_probe_leaves_5_percent(workshop, monkeypatch, winding):
    shop = workshop(physical_arm(muscles=["a"]), wirings=[Wiring(winding=winding)])
    nudge = directions._nudge

    def cut_short(muscles, *rest):
        shop.rig.do("reverse", "a")
        step = muscles.step
        muscles.step = lambda patience: (step(patience), shop.rig.do("unplug"))
        return nudge(muscles, *rest)

    monkeypatch.setattr(directions, "_nudge", cut_short)
    with shop.network() as bus, pytest.raises(DepError, match="unplugged"):
        commission.calibrate(bus, shop, pytest.fail)
    shop.rig.step(4)
    assert stored_limits(shop) == [(0, 5)]
    assert shop.rig.tensions.max() < 160


@pytest.mark.parametrize(("duty", "feedback"), [(25, -1), (5, 1)])
def test_a_repaired_board_is_caught_as_it_boots_and_ends_with_its_gain(workshop, duty, feedback):
    arm = physical_arm(muscles=["a", "b"], hardware={"duty": duty})
    shop = workshop(arm, wirings=[Wiring(), Wiring(feedback=feedback)])
    shop.rig.do("power-off", "b")
    shop.switch = lambda name: (shop.rig.do("power-on", "b"), shop.rig.do("reboot", name or "all"))
    peak = peak_tension(shop)
    with shop.network() as bus:
        commission.calibrate(bus, shop, lambda _: None)
    assert stored_limits(shop) == [(1000, duty)] * 2
    assert peak[0] < 100


def test_a_refused_calibration_leaves_the_sound_boards_holding(workshop, monkeypatch):
    monkeypatch.setattr(configure, "PATIENCE", 1)
    for fault, message in (("silence-spring", "b: "), ("disconnect", "no board woke up")):
        shop = workshop()
        shop.rig.do(fault, "b")
        with shop.network() as bus, pytest.raises(DepError, match=message):
            commission.calibrate(bus, shop, pytest.fail)
        assert [board.config.p for board in shop.rig.boards.values()] == [1000] * 3


def test_release_does_not_vouch_for_a_spring_that_never_changed(workshop):
    shop = workshop(physical_arm(muscles=["a", "b"], scaling={"pretension": 100}))
    shop.rig.do("stick-spring", "b")
    with shop.network() as bus, pytest.raises(DepError, match=r"^b: the spring never changed"):
        commission.release(bus, shop)
    assert (shop.rig.tensions > 0).tolist() == [False, True]


def test_release_vouches_for_a_tendon_that_the_support_slackened(workshop):
    shop = workshop(scene="free", arm=physical_arm())
    with shop.open() as body:
        drive = shop.drive(body).enable()
        drive.wish = lambda _: np.array([0] * 7 + [0.022, -0.022])
        drive.run(3)
    taut, slackened = shop.rig.tensions, []

    def wait_for(*task):
        type(shop).wait_for(shop, *task)
        slackened.extend(shop.rig.tensions == 0)

    shop.wait_for = wait_for
    with shop.network() as bus:
        commission.release(bus, shop)
    assert taut.min() > 20
    assert any(slackened)
    assert shop.rig.tensions.max() == 0
