"""New modes from stored ones: blended, smaller, or at another tempo."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.files import blame
from dep_controller.snapshots.snapshot import Snapshot

_LEAST_REMAINDER = 0.05  # of the parts' size; what is left below it is mostly noise.


def blend(snapshots: Mapping[str, Snapshot], weights: Mapping[str, float]) -> Snapshot:
    """The weighted mean of the acting matrices and of the settings. Only the ratios count.

    The mean of different matrices is smaller than they are, and would let the arm stall.
    So it is scaled back up to the parts' size.
    """
    names = [name for name, weight in weights.items() if weight > 0]
    first = snapshots[names[0]]
    if len(names) == 1:
        return first
    shares = np.array([weights[name] for name in names], float)
    shares /= shares.sum()
    parts = []
    for name in names:
        with blame(name):
            parts.append(snapshots[name].for_muscles(first.muscles))
        if (parts[-1].settings.norm, parts[-1].C.shape) != (first.settings.norm, first.C.shape):
            raise DepError(f"{names[0]} and {name} differ in norm, or only one has a delay")
    axis = 1 if first.settings.norm == "row" else None

    def mean(values: list[Array]) -> Array:
        return np.tensordot(shares, values, 1)

    def size(matrix: Array) -> Array:
        norm: Array = np.linalg.norm(matrix, axis=axis, keepdims=True)
        return norm

    mixed, full = mean([part.weights for part in parts]), mean([size(p.weights) for p in parts])
    if np.linalg.norm(mixed) < _LEAST_REMAINDER * np.linalg.norm(full):
        raise DepError(f"{' and '.join(names)} cancel each other out")
    direction = mixed / np.maximum(size(mixed), _LEAST_REMAINDER * full + 1e-300)
    settings = {
        name: mean(values).item() if len(set(values)) > 1 else values[0]
        for name, value in msgspec.structs.asdict(first.settings).items()
        if isinstance(value, float)
        for values in [[getattr(part.settings, name) for part in parts]]
    }
    return Snapshot(
        direction * mean([size(part.C) for part in parts]),
        direction * full,
        first.muscles,
        first.settings.changed(**settings),
        first.scaling,
        " + ".join(dict.fromkeys(part.calibration for part in parts)),
    )


def varied(snapshot: Snapshot, amplitude: float = 1.0, tempo: float = 1.0) -> Snapshot:
    """The mode with its amplitude multiplied, and the delay that sets its period divided."""
    old = snapshot.settings
    if tempo != 1 and not old.delay:
        raise DepError("tempo: this mode has no delay, so it has no tempo to change")
    changes = {"delay": old.delay / tempo, "lag": old.lag / tempo}
    return replace(snapshot, settings=old.changed(amplitude=old.amplitude * amplitude, **changes))
