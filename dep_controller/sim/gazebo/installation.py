"""Which Gazebo runs, and in what surroundings."""

import os
import sys
from pathlib import Path

from dep_controller.errors import DepError

PREFIX_VARIABLE = "DEP_GAZEBO"
ADVICE = (
    "In a checkout, run `make gazebo`, and then use .gazebo/bin/dep or set "
    f"{PREFIX_VARIABLE} to the .gazebo folder. To use your own Gazebo, install its Python "
    "bindings; see docs/gazebo.md"
)
# These would lead a conda environment's Gazebo to the libraries of a sourced ROS.
_FOREIGN = ("GZ_", "LD_LIBRARY_PATH", "PYTHON", "QT_PLUGIN_PATH", "QML")


def gazebo_python(partition: str) -> tuple[str, dict[str, str]]:
    """A Python that should have Gazebo, and the environment for it.

    Gazebo's controls move the arm, so they are on loopback and in a partition of their own.
    """
    private = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": partition}
    private["OPENBLAS_NUM_THREADS"] = "1"
    if not os.environ.get(PREFIX_VARIABLE):
        return sys.executable, os.environ | private
    prefix = Path(os.environ[PREFIX_VARIABLE]).expanduser().absolute()
    python = prefix / "bin" / "python"
    if not python.is_file():
        raise DepError(f"{PREFIX_VARIABLE}: there is no {python}. {ADVICE}")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}
    activated = {
        "PATH": f"{python.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "OGRE2_RESOURCE_PATH": str(prefix / "lib" / "OGRE-Next"),
    }
    return str(python), kept | activated | private
