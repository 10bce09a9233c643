"""Gaussian repellers that drive C out of the places where it has stopped."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dep_controller.arrays import Array


def unit(C: Array) -> Array:
    """C / |C| over the last two axes; 0 stays 0."""
    size = np.linalg.norm(C, axis=(-2, -1), keepdims=True)
    direction: Array = C / np.where(size > 0, size, 1)
    return direction


def distance(a: Array, b: Array | float) -> Array:
    """The Frobenius distance between matrices."""
    return np.asarray(np.linalg.norm(a - b, axis=(-2, -1)))


class Growth(NamedTuple):
    """How repellers are placed and merged. Lengths count in the space of C / |C|."""

    height: float = 0.016  # of a new repeller on level ground
    max_height: float = 10.0
    width: float = 0.036  # at `height`
    max_width: float = 0.26
    widening: float = 0.44  # The width follows this power of the height.
    inheritance: float = 8.0  # A new repeller is at least this times the push already there.
    reach: float = 2.5  # A stop within so many widths of a repeller merges with it.
    pull: float = 0.8  # The share of the way to the stop that a merge moves the centre.
    rise: float = 0.15  # What a merge adds to log(height) ...
    haste: float = 0.25  # ... besides this share of all that it has gained so far.
    jitter: float = 0.018  # Centres miss the stop by this much, so that no symmetry holds C.
    fade: float = 0.55  # What is left of each height after the motion has died.
    capacity: int = 32  # One more takes the place of the lowest.


class Repellers:
    """The potential V(U) = sum of height exp(-|U - centre|^2 / 2 width^2), where U = C / |C|.

    Called with C it gives a `Dep.force`: each term's downhill slope times its width, without
    the part that would only scale C, times |C|. There is one potential for each generator in
    `randoms`, and so for each member of a batch. The force is renewed every `hold` calls.
    """

    def __init__(
        self, entries: int, randoms: Sequence[np.random.Generator], growth: Growth, hold: int
    ) -> None:
        self.growth, self._randoms, self._hold = growth, randoms, hold
        self.centres = np.zeros((len(randoms), growth.capacity, entries))
        self.heights = np.zeros((len(randoms), growth.capacity))  # 0 marks a free place.
        self._calls = 0
        self._force: Array = np.zeros(0)
        self._terms: tuple[Array, Array, Array] | None = None

    def __call__(self, C: Array) -> Array:
        """The force on C."""
        if self._calls % self._hold == 0:
            self._force = self._downhill(C)
        self._calls += 1
        return self._force

    def add(self, member: int, stop: Array) -> None:
        """Repel a member from `stop`, a value of C / |C|."""
        g, centres, heights = self.growth, self.centres[member], self.heights[member]
        point = stop.ravel()
        away = np.linalg.norm(centres - point, axis=1) / self._widths(heights)
        nearest = np.where(heights > 0, away, np.inf).argmin()
        point = point + self._randoms[member].normal(0, g.jitter / point.size**0.5, point.size)
        if heights[nearest] and away[nearest] < g.reach:
            centres[nearest] += g.pull * (point - centres[nearest])
            gained = max(math.log(heights[nearest] / g.height), 0)
            heights[nearest] *= math.exp(g.rise + g.haste * gained)
        else:
            # The push that C withstands here tells how steep the ground is.
            push = heights @ (away * np.exp(-(away**2) / 2))
            lowest = heights.argmin()
            centres[lowest], heights[lowest] = point, max(g.height, g.inheritance * push)
        np.minimum(heights, g.max_height, out=heights)
        self._terms = None

    def fade(self, member: int) -> None:
        """Lower all of a member's repellers, and drop those that no longer matter."""
        heights = self.heights[member]
        heights *= self.growth.fade
        heights[heights < 0.3 * self.growth.height] = 0
        self._terms = None

    def _widths(self, heights: Array) -> Array:
        g = self.growth
        relative = np.where(heights > 0, heights / g.height, 1)
        return np.asarray(np.minimum(g.width * relative**g.widening, g.max_width))

    def _downhill(self, C: Array) -> Array:
        if self._terms is None:
            widths = self._widths(self.heights)
            halfway = (1 + (self.centres**2).sum(-1)) / 2
            self._terms = self.heights / widths, widths**-2, halfway
        slopes, sharpness, halfway = self._terms
        flat = C.reshape(len(self.centres), 1, -1)
        size = np.sqrt((flat * flat).sum(-1, keepdims=True))
        U = flat / (size + 1e-300)
        # As |U| = 1, |U - centre|^2 / 2 = halfway - U . centre.
        overlap = (self.centres @ U.swapaxes(1, 2))[..., 0]
        strength = (slopes * np.exp(sharpness * (overlap - halfway)))[:, None]
        force: Array = size * (strength @ overlap[..., None] * U - strength @ self.centres)
        return force.reshape(C.shape)
