"""Gazebo's Python modules, whose names carried their versions until Jetty."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

_LIBRARIES = ("sim", "math", "transport", "msgs")
_RELEASES = {"Jetty": ("", "", "", ""), "Ionic": (9, 8, 14, 11), "Harmonic": (8, 7, 13, 10)}

_installed = [versions for versions in _RELEASES.values() if find_spec(f"gz.sim{versions[0]}")]
if not _installed:
    raise ImportError("No module named 'gz.sim'")
_names = [f"gz.{name}{version}" for name, version in zip(_LIBRARIES, _installed[0], strict=True)]
sim, math, transport = map(import_module, _names[:3])


def message(file: str, name: str) -> Any:
    """A message class of gz.msgs."""
    return getattr(import_module(f"{_names[3]}.{file}_pb2"), name)
