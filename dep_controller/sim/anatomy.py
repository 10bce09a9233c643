"""The figures in which one simulated arm differs from another."""

from typing import Annotated

from dep_controller.schema import Record, about


class Anatomy(Record, frozen=True):
    """The defaults are the nominal arm; docs/simulation.md gives the source of each."""

    winch_speed: Annotated[float, about("The winches' top speed, m/s.", 1e-3, 10)] = 0.16
    winch_lag: Annotated[float, about("The time constant of a winch, s.", 0, 10)] = 0.03
    latency: Annotated[
        float, about("From a reading to the winch acting on its answer, s.", 0, 10)
    ] = 0.01
    jitter: Annotated[float, about("The latency varies by this much either way, s.", 0, 10)] = 0.0
    damping: Annotated[float, about("On each joint axis, N m s/rad.", 0, 1000)] = 2.0
    upper_arm_mass: Annotated[float, about("kg", 1e-3, 100)] = 0.7
    forearm_mass: Annotated[float, about("kg", 1e-3, 100)] = 0.3
    hand_mass: Annotated[float, about("kg", 1e-3, 100)] = 0.1
