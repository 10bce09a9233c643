"""Differential extrinsic plasticity (DEP) for tendon-driven arms."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dep_controller.errors import DepError
    from dep_controller.rule.dep import Dep
    from dep_controller.snapshots.snapshot import Snapshot

__all__ = ["Dep", "DepError", "Snapshot"]

_HOMES = {"Dep": "rule.dep", "DepError": "errors", "Snapshot": "snapshots.snapshot"}


def __getattr__(name: str) -> Any:
    # On first use, so that commands which need no NumPy start without it.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
