"""The settings of the rule, and the named presets."""

from typing import Annotated, Any, Literal, Self

import msgspec

from dep_controller.errors import DepError, unknown
from dep_controller.schema import Record, about, convert

MAX_TRANSITION = 600.0  # s over which one mode may blend into another


class Settings(Record, frozen=True):
    """Everything that shapes the rule. The defaults are the preset `default`."""

    rate: Annotated[float, about("Steps per second. At 1, all times count in steps.", 1, 2000)] = (
        100.0
    )
    kappa: Annotated[
        float, about("Feedback gain. Too low and nothing moves; 0 returns to the centre.", 0, 1000)
    ] = 1.75
    tau: Annotated[
        float, about("Memory of C, s. Short changes its mind quickly.", 0.001, 10000)
    ] = 5.0
    delay: Annotated[
        float,
        about("Age of the delayed sensor copies, s; about half a period. 0: no copies.", 0, 10),
    ] = 0.44
    lag: Annotated[float, about("Time from a command to its trace in the sensors, s.", 0, 10)] = (
        0.01
    )
    regularization: Annotated[
        float, about("Lambda: C fades out where its norm is smaller than this.", 1e-30, 1000)
    ] = 1e-4
    norm: Annotated[
        Literal["row", "matrix"], about("Normalise each row of C, or C as a whole.")
    ] = "matrix"
    delayed_model: Annotated[float, about("m in the inverse model M = [I, m I].", -10, 10)] = -1.45
    saturation: Annotated[
        float,
        about("Sensor speed, 1/s, above which faster motion teaches no more. 0: none.", 0, 10000),
    ] = 13.0
    smoothing: Annotated[
        float, about("Low-pass on the velocities that C learns from, s. 0: none.", 0, 10)
    ] = 0.1
    beta: Annotated[float, about("Weight of the spring in x = l + beta f.", -20, 20)] = 1.2
    highpass: Annotated[
        float, about("A running mean over this many s is taken off x. 0: none.", 0, 1000)
    ] = 0.0
    amplitude: Annotated[
        float, about("The share of the travel to use. The loop gain stays as it is.", 0.05, 1)
    ] = 1.0
    learning: Annotated[bool, about("False freezes C; the motion goes on.")] = True

    def __post_init__(self) -> None:
        if self.tau * self.rate < 1:
            raise DepError(f"tau: must be at least one step, {1 / self.rate:g} s")

    @classmethod
    def from_preset(cls, preset: str = "default", **changes: Any) -> Self:
        """The named preset, with `changes` applied and checked."""
        if preset not in PRESETS:
            raise unknown("preset", preset, PRESETS)
        return cls().changed(**(PRESETS[preset] | changes))

    def changed(self, **changes: Any) -> Self:
        """A checked copy with other values."""
        plain = {  # A sweep over np.linspace hands in NumPy scalars.
            name: value.item() if getattr(value, "shape", None) == () else value
            for name, value in changes.items()
        }
        return convert(msgspec.structs.asdict(self) | plain, type(self))

    @property
    def delay_steps(self) -> int:
        """The delay in steps; zero only if there are no delayed copies."""
        return max(1, round(self.delay * self.rate)) if self.delay else 0

    @property
    def lag_steps(self) -> int:
        """The lag in steps."""
        return round(self.lag * self.rate)


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # For Myorobotics winches at 25 % duty, which have a quarter of the simulated arm's speed.
    "myorobotics": {
        "kappa": 1.5,
        "tau": 8.0,
        "delay": 0.8,
        "lag": 0.11,
        "regularization": 1e-4,
        "norm": "matrix",
        "delayed_model": -1.0,
        "saturation": 10.0,
        "smoothing": 0.03,
        "beta": 2.2,
        "highpass": 0.0,
        "amplitude": 0.8,
    },
    # With no delayed copies there is no rhythm: the arm goes from pose to pose.
    "reaching": {
        "kappa": 2.2,
        "tau": 0.33,
        "delay": 0.0,
        "lag": 0.0,
        "saturation": 60.0,
        "smoothing": 0.0,
        "beta": 1.9,
        "highpass": 20.0,
    },
    # Too weak to oscillate alone, so a load sets the pace. Needs scaling.force by stiffness.
    "pendulum": {
        "kappa": 1.25,
        "tau": 1.8,
        "delay": 0.48,
        "lag": 0.35,
        "delayed_model": 0.0,
        "saturation": 0.22,
        "smoothing": 0.35,
        "beta": 2.27,
        "highpass": 28.0,
    },
    # Likewise, for water that sloshes in a bottle.
    "shaking": {
        "kappa": 0.78,
        "tau": 2.0,
        "delay": 0.83,
        "lag": 0.53,
        "delayed_model": -0.72,
        "saturation": 0.45,
        "smoothing": 0.4,
        "beta": 4.25,
        "highpass": 12.0,
        "amplitude": 0.75,
    },
    # Spelt out in full, so that a better default never changes it.
    "arm-paper": {
        "kappa": 0.5,
        "tau": 1.0,
        "delay": 0.5,
        "lag": 0.08,
        "regularization": 1e-4,
        "norm": "row",
        "delayed_model": -1.0,
        "saturation": 0.0,
        "smoothing": 0.0,
        "beta": 1.0,
        "highpass": 0.0,
        "amplitude": 1.0,
    },
}
