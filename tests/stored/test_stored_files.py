"""Files that users stored must open in every later release. Never edit or regenerate these."""

from pathlib import Path

import pytest

from dep_controller import Snapshot
from dep_controller.arm.arm_file import ArmFile
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import Shape
from dep_controller.recording.recording import Recording

FORMAT_1 = Path(__file__).parent / "format_1"


def test_a_snapshot_opens_whole_and_still_draws_its_circle():
    snapshot = Snapshot.load(FORMAT_1 / "circle.json")
    assert (snapshot.weights[0, 0], snapshot.C[8, 17]) == (0.21468519477527426, -5.142652246522297)
    assert (snapshot.note, snapshot.settings.delay) == ("A circle in simulation", 0.44)
    loop = Loop.in_mujoco(seed=1)
    loop.policy.recall(snapshot)
    assert Shape.of(loop.run(12).hand[-300:]).pattern == "anticlockwise"


def test_an_arm_file_opens():
    arm = ArmFile.load(FORMAT_1 / "arm.yaml")
    assert (arm.limits.travel, arm.winches.duty, arm.boards["elbow_flexor"].node) == (0.045, 25, 8)


def test_a_recording_opens():
    recording = Recording.load(FORMAT_1 / "run.mcap")
    assert (recording.problem, recording.tensions.values.shape) == ("", (51, 9))
    assert recording.tensions.values[-1, 0] == pytest.approx(27.353664)
