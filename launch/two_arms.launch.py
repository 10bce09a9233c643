"""An example: two simulated arms, in the namespaces /left and /right, that see each other."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

HERE = Path(__file__).parent


def arm(name, seed):
    arguments = {
        "arm": "mujoco",
        "scene": "free",
        "seed": str(seed),
        "namespace": name,
        "params_file": str(HERE.parent / "config" / f"{name}_arm.yaml"),
    }
    source = PythonLaunchDescriptionSource(str(HERE / "dep.launch.py"))
    # The group keeps one arm's arguments from the other.
    return GroupAction([IncludeLaunchDescription(source, launch_arguments=arguments.items())])


def generate_launch_description():
    return LaunchDescription([arm("left", 0), arm("right", 1)])
