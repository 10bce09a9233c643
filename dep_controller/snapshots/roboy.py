"""The `.dep` files of the Roboy project: an acting matrix, and nothing about how it was made."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError, unknown
from dep_controller.files import blame, read_text
from dep_controller.muscles import MAX_MUSCLES
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.snapshot import Snapshot

MAX_BYTES = 4 * 1024 * 1024
MAX_WEIGHT = 20.0  # Keeps the norm of the longest row, which becomes kappa, in its range.
ROW_END = "NEW_ROW"
# The defaults of Roboy's controller, which counts in steps at 50 Hz.
RATE, DELAY, TAU, LAG = 50.0, 1.0, 2.0, 0.16
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def read_matrix(path: Path) -> Array:
    """One row for each channel. The columns are the sensors now, then their delayed copies."""
    with blame(path):
        *texts, rest = read_text(path, MAX_BYTES).split(ROW_END)
        if not texts:
            raise DepError(f"row 0 does not end in {ROW_END}: cut short, or not a Roboy matrix")
        if len(texts) > MAX_MUSCLES:
            raise DepError(f"has {len(texts)} rows; the limit is {MAX_MUSCLES}")
        rows = [_row(index, text) for index, text in enumerate(texts)]
        if rest.replace(",", "").strip():
            raise DepError(f"cut short in row {len(rows)}, column {rest.count(',') - 1}")
        lengths = [len(row) for row in rows]
        columns = max(lengths, key=lengths.count)
        for index, length in enumerate(lengths):
            if length != columns:
                raise DepError(f"row {index} has {length} numbers, and the others {columns}")
        if columns not in (len(rows), 2 * len(rows)):
            raise DepError(
                f"ends after row {len(rows) - 1}, but rows of {columns} numbers belong to "
                f"{columns / 2:g} channels with delayed copies, or {columns} without"
            )
    return np.array(rows)


def _row(row: int, text: str) -> list[float]:
    words = [word.strip() for word in text.strip().removeprefix(",").removesuffix(",").split(",")]
    for column, word in enumerate(words):
        if not _NUMBER.fullmatch(word) or abs(float(word)) > MAX_WEIGHT:
            raise DepError(
                f"row {row}, column {column}: {word[:30]!r} is not a number "
                f"from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
            )
    return [float(word) for word in words]


def parse_channels(text: str) -> dict[str, int]:
    """The channel of each muscle, from `1=shoulder_1,3=shoulder_2`."""
    channels: dict[str, int] = {}
    for pair in filter(None, map(str.strip, text.split(","))):
        if not (match := re.fullmatch(r"([0-9]{1,4})\s*=\s*(\S+)", pair)):
            raise DepError(f"{pair!r} is not CHANNEL=MUSCLE, as in 1=shoulder_1")
        channel, muscle = int(match[1]), match[2]
        if muscle in channels or channel in channels.values():
            raise DepError(f"{pair!r} repeats a channel or a muscle")
        channels[muscle] = channel
    if not channels:
        raise DepError("no channel is named")
    return channels


def place_channels(matrix: Array, channels: Mapping[str, int], muscles: tuple[str, ...]) -> Array:
    """The matrix for `muscles`. One without a channel neither moves nor is felt."""
    count, columns = matrix.shape
    for muscle, channel in channels.items():
        if muscle not in muscles:
            raise unknown("muscle", muscle, muscles)
        if channel >= count:
            raise DepError(f"there is no channel {channel}; the file has 0 to {count - 1}")
    blocks = np.pad(matrix.reshape(count, columns // count, count), ((0, 1), (0, 0), (0, 1)))
    chosen = [channels.get(muscle, count) for muscle in muscles]
    return blocks[chosen][:, :, chosen].reshape(len(muscles), -1)


def active_channels(matrix: Array) -> list[int]:
    """Those with a hundredth of the strongest one's gain, or more."""
    norms = np.linalg.norm(matrix, axis=1)
    return [int(channel) for channel in np.flatnonzero(norms > norms.max() / 100)]


def as_snapshot(weights: Array, muscles: tuple[str, ...], delay: float, note: str) -> Snapshot:
    """A frozen mode that acts with exactly these weights."""
    delayed = weights.shape[1] > len(weights)
    if delayed and not delay:
        raise DepError("delay: must be above 0, since the matrix reads delayed copies")
    norms = np.linalg.norm(weights, axis=1, keepdims=True)
    kappa = float(norms.max()) or Settings().kappa
    settings = Settings.from_preset(
        "arm-paper", rate=RATE, kappa=kappa, delay=delay * delayed, tau=TAU, lag=LAG, learning=False
    )
    # The learning state is not stored. This one normalises back to the weights, so that the
    # near-empty rows stay so if learning goes on; the full rows get a norm of 1.
    floor = settings.regularization
    C = weights * floor / np.maximum(kappa - norms, floor * kappa)
    return Snapshot(C, weights, muscles, settings, calibration="roboy", note=note)
