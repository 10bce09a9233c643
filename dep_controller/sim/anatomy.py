"""The figures in which one simulated arm differs from another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Anatomy:
    """The defaults are the nominal arm; docs/simulation.md gives the source of each."""

    winch_speed: float = 0.16  # m/s
    winch_lag: float = 0.03  # s
    latency: float = 0.01  # s from a reading to the winch acting on its answer
    jitter: float = 0.0  # s; the latency varies by up to this much either way.
    damping: float = 2.0  # N m s/rad on each joint axis
    upper_arm_mass: float = 0.7  # kg
    forearm_mass: float = 0.3  # kg
    hand_mass: float = 0.1  # kg
