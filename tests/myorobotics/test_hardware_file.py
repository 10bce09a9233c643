from pathlib import Path

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner

from dep_controller.arm import spring
from dep_controller.arm.arm_file import ArmFile
from dep_controller.cli.main import dep
from dep_controller.myorobotics.calibration_file import CalibrationFile
from dep_controller.myorobotics.emulated import as_emulated
from dep_controller.nodes.graph import Graph

EXAMPLE = Path(__file__).parents[2] / "hardware" / "arm.yaml"


@pytest.fixture
def doctor(tmp_path):
    def check(text):
        (tmp_path / "arm.yaml").write_bytes(text.encode())
        words = ["doctor", "--arm-file", str(tmp_path / "arm.yaml")]
        output = CliRunner().invoke(dep, words, catch_exceptions=False).output
        return [line for line in output.splitlines() if "arm file:" in line or "duty:" in line]

    return check


def test_the_example_shows_the_defaults():
    default = ArmFile.load(None, physical=True)
    assert ArmFile.load(EXAMPLE) == default.with_boards({})
    assert default.winches.duty <= 25


def test_the_guards_limits_follow_the_duty_unless_they_are_given():
    usual = ArmFile.from_data({"hardware": None}).limits
    assert usual.speed < 0.036 < ArmFile().limits.speed
    strong = ArmFile.from_data({"hardware": {"duty": 50}}).limits
    assert strong.speed == pytest.approx(2 * usual.speed)
    assert ArmFile.from_data({"hardware": None, "limits": {"speed": 0.01}}).limits.speed == 0.01


def test_hardware_gets_its_own_preset_unless_another_is_named():
    presets = [
        Graph.from_launch(given).preset
        for given in ({"arm": "emulator"}, {"arm": "myorobotics", "preset": "default"}, {})
    ]
    assert presets == ["myorobotics", "default", "default"]


def test_a_file_from_windows_reads_like_a_clean_one(doctor):
    text = EXAMPLE.read_text()
    typed = "\ufeff" + text.replace("0.0045 ", "4.5e-3").replace("\n", "\r\n\r\n")
    assert doctor(typed) == doctor(text)
    assert all(line.startswith("ok") for line in doctor(text))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{node: 2}", "{node: 1}", "node 1 is both shoulder_1's node and shoulder_2's node"),
        ("{node: 2}", "{node: 2, gains_id: 0x121}", "0x121 is both shoulder_1's actual_id + 1"),
        ("{node: 2}", "{node: 2, actual_id: 0x800}", "boards.shoulder_2: actual_id: expected"),
        ("{node: 2}", "{node: 0}", "boards.shoulder_2: node: expected 'int' >= 1"),
        ("{node: 2}", "{nod: 2}", "boards.shoulder_2: unknown setting 'nod'; did you mean 'node'"),
        ("{node: 2}", "{node: 2, winding: 1}", "shoulder_2: give all of encoder, winding"),
        ("{node: 2}", "{node: 2, spring: 2}", "boards.shoulder_2: spring"),
        ("{node: 2}", "", "boards.shoulder_2: expected"),
        ("shoulder_2: {", "shoulder_1: {", 'duplicate key "shoulder_1"'),
        ("shoulder_2: {", "sholder_2: {", "'sholder_2'; did you mean 'shoulder_2'"),
        ("    shoulder_2: {node: 2}\n", "", "hardware.boards: no value for 'shoulder_2'"),
        ("# duty: 25", "duty: 101", "hardware.duty: expected 'float' <= 100"),
        ("# duty: 25", "duty: 0.25", "hardware.duty: expected 'float' >= 5"),
        ("# duty: 25", "duty: .nan", "hardware.duty"),
        ("# duty: 25", "duty: 25 %", "hardware.duty"),
        ("# duty: 25", "dutty: 25", "did you mean 'duty'"),
        ("cycle: 50", "cycle: 70000", "hardware.cycle"),
        ("0.0045 ", "4.5", "hardware.reel_radius"),
        ("spring: soft", "spring: medium", "is not one of"),
    ],
)
def test_a_mistake_is_refused_by_name(doctor, old, new, message):
    [line] = doctor(EXAMPLE.read_text().replace(old, new))
    assert line.startswith("error")
    assert message in line


def test_more_duty_is_a_warning_with_its_force(doctor):
    assert "warn  duty: 50 % stalls at 1480 N" in doctor("hardware: {duty: 50}")[1]


def test_a_calibration_keeps_the_comments_and_every_earlier_file(tmp_path):
    path = tmp_path / "arm.yaml"
    path.write_text(EXAMPLE.read_text())
    arm = as_emulated(ArmFile.load(path))
    for label in ("first", "second"):
        stiffness = dict.fromkeys(arm.muscles, 7000.0)
        arm = msgspec.structs.replace(arm, calibration=label, stiffness=stiffness)
        CalibrationFile(path).save(arm)
        assert ArmFile.load(path) == arm
    assert path.read_text().count("#") == EXAMPLE.read_text().count("#")
    assert (tmp_path / "arm.yaml.1.old").read_text() == EXAMPLE.read_text()
    assert ArmFile.load(tmp_path / "arm.yaml.2.old").calibration == "first"


@pytest.mark.parametrize(("kind", "at_100"), [("soft", 23.43), ("middle", 49.72), ("hard", 92.10)])
def test_no_spring_reads_less_for_more_travel(kind, at_100):
    tensions = spring.tension_at(np.arange(32_768.0), kind)
    assert tensions[[0, 100]] == pytest.approx([0, at_100], abs=0.01)
    assert (np.diff(tensions) >= 0).all()
