"""What does not run the rule starts without it, and so without its compiler."""

import subprocess
import sys

import pytest

RULE = {"numba", "dep_controller.rule.dep", "dep_controller.arm.guard"}
ROS = pytest.mark.ros


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_a_listing_needs_neither_numpy_nor_ros():
    listing = "from dep_controller.cli.main import dep\n"
    listing += "dep(['snapshot', 'list'], standalone_mode=False)"
    assert not loaded_by(listing) & {*RULE, "numpy", "rclpy", "ruamel.yaml", "rich"}


@pytest.mark.parametrize(
    "modules",
    [
        "nodes.supervisor arm.arm_file snapshots.sequence snapshots.roboy recording.figure",
        pytest.param("nodes.client nodes.snapshot_service nodes.recorder", marks=ROS),
    ],
)
def test_commands_and_onlookers_leave_the_rule_alone(modules):
    code = "\n".join(f"import dep_controller.{module}" for module in modules.split())
    assert not loaded_by(code) & RULE


def test_ctrl_c_while_the_commands_load_leaves_no_traceback():
    script = """import signal, sys
sys.addaudithook(
    lambda event, what: event == "import" and what[0] == "click" and signal.raise_signal(2)
)
import dep_controller.cli.main"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (130, b"")
