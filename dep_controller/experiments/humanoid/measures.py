"""Measures of two humanoids, mostly from their sensor values (steps, robots, joints)."""

import numpy as np

from dep_controller.arrays import Array
from dep_controller.experiments.protocol import Verdict

IN_STEP = 0.9  # correlation
MIN_MOTION = 0.1  # Of the joints' reach, RMS. Anything less counts as rest.


def correlation(angles: Array) -> float:
    """Of the two robots over all joints, each less its mean. 0 if one stands still."""
    first, second = (angles - angles.mean(0)).swapaxes(0, 1)
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def least_motion(angles: Array) -> float:
    """The RMS excursion of the robot that moves less."""
    return float(np.sqrt(angles.var(0).mean(-1)).min())


def joint_speeds(angles: Array, rate: float) -> Array:
    """Each robot's RMS joint speed, in reaches per second."""
    speeds: Array = rate * np.sqrt((np.diff(angles, axis=0) ** 2).mean((0, 2)))
    return speeds


def in_step(angles: Array, sign: int = 1) -> Verdict:
    """Whether both move, and do the same or, for a `sign` of -1, the opposite."""
    alike, motion = correlation(angles), least_motion(angles)
    margin = min((sign * alike - IN_STEP) / (1 - IN_STEP), motion / MIN_MOTION - 1)
    return Verdict(alike, margin, {"motion": motion})


def onsets(time: Array, touching: Array, pause: float) -> Array:
    """The moments at which contact begins after at least `pause` s without any."""
    moments = time[touching > 0]
    starts: Array = moments[np.diff(moments, prepend=-np.inf) > pause]
    return starts
