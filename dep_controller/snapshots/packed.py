"""A snapshot on its way between the controller and the snapshot service. It is never stored.

Its matrices travel as bytes: spelling out their numbers would make the controller miss cycles.
"""

import msgspec
import numpy as np

from dep_controller.errors import DepError
from dep_controller.snapshots.format import LARGEST, Header, check_header, parse
from dep_controller.snapshots.snapshot import Snapshot


class _Packed(Header, frozen=True):
    C: bytes
    weights: bytes


def pack(snapshot: Snapshot) -> str:
    """Text for a message."""
    C, weights = (np.asarray(each, "<f8").tobytes() for each in (snapshot.C, snapshot.weights))
    return msgspec.json.encode(_Packed(**snapshot.header(), C=C, weights=weights)).decode()


def unpack(text: str) -> Snapshot:
    """The inverse of `pack`, checked as strictly as a file."""
    packed = parse(text, _Packed)
    settings, scaling, shape = check_header(packed)
    matrices = {}
    for name, largest in LARGEST.items():
        if len(data := getattr(packed, name)) != 8 * shape[0] * shape[1]:
            raise DepError(f"{name} is not of the shape {shape}")
        matrices[name] = np.frombuffer(data, "<f8").reshape(shape)
        if not -largest <= matrices[name].min() <= matrices[name].max() <= largest:
            raise DepError(f"{name} must lie from {-largest:g} to {largest:g}")
    return Snapshot.assemble(packed, settings, scaling, **matrices)
