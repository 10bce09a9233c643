"""Differential extrinsic plasticity."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.history import History, with_delayed
from dep_controller.rule.settings import Settings

MAX_INPUT = 1e4  # Inputs are of order 1. Below this, |C|^2 stays finite even in float32.


class Dep:
    """The DEP controller, for any number of motors and any leading batch axes.

    With z(t) = (x(t), x(t - delay)), v = dz/dt and u = v(t - lag), each step does

        tau dC/dt = M v u^T / (1 + |u|^2 / saturation^2) - C
        y = tanh(kappa C z / (|C| + regularization))

    where |C| is the norm of each row, or of the whole matrix.

    Args:
        motors: The length of y.
        preset: The name of the settings to start from.
        model: The inverse model from sensors to motors, (motors, sensors); one to one if
            omitted. M is [model, delayed_model * model].
        dtype: float64 or float32.
        settings: Any field of `Settings`.
    """

    def __init__(
        self,
        motors: int,
        preset: str = "default",
        *,
        model: ArrayLike | None = None,
        dtype: DTypeLike = np.float64,
        **settings: Any,
    ) -> None:
        self.motors = operator.index(motors)
        self.dtype = np.dtype(dtype)
        if self.motors < 1:
            raise DepError(f"motors must be at least 1, not {motors}")
        if self.dtype not in (np.float32, np.float64):
            raise DepError(f"dtype must be float32 or float64, not {self.dtype}")
        self.model = None if model is None else np.array(model, self.dtype, ndmin=2)
        self.sensors = self.motors if self.model is None else self.model.shape[-1]
        if self.model is not None and (
            self.model.shape != (self.motors, self.sensors) or not np.isfinite(self.model).all()
        ):
            raise DepError(f"model must be a finite matrix with {self.motors} rows")
        self._adopt(Settings.from_preset(preset, **settings))
        self.reset()

    def step(self, x: ArrayLike) -> Array:
        """Take sensor values (..., sensors), learn, and return commands (..., motors)."""
        self.observe(x)
        if self.settings.learning:
            self.learn()
        return np.tanh(self.drive())

    def observe(self, x: ArrayLike, *, after_gap: bool = False) -> None:
        """Take in one step's sensor values. A jump `after_gap` is not taken for a velocity."""
        x = self._checked(x)
        if self.history is None:
            self.history = History(x, self._delay + self._lag)
            self.C = np.broadcast_to(self.C, x.shape[:-1] + self.C.shape[-2:]).copy()
        past, s = self.history, self.settings
        v = np.zeros_like(x) if after_gap else (x - past.x[0]) * s.rate
        if s.smoothing:
            v = past.v[0] + (v - past.v[0]) / (1 + s.smoothing * s.rate)
        past.push(x, v)

    def learn(self) -> None:
        """Move C by one step."""
        assert self.history is not None
        v, s = self.history.v, self.settings
        cause = v[0] + s.delayed_model * v[self._delay] if self._delay else v[0]
        if self.model is not None:
            cause = cause @ self.model.T
        u = with_delayed(v, self._delay, self._lag)
        if s.saturation:
            cause = cause / (1 + _dot(u, u)[..., None] / s.saturation**2)
        pace = 1 / (s.tau * s.rate)
        self.C *= 1 - pace
        self.C += (pace * cause)[..., :, None] * u[..., None, :]

    def drive(self) -> Array:
        """The commands before the tanh: `weights` times z."""
        assert self.history is not None
        z = with_delayed(self.history.x, self._delay)
        return self._gain() * _dot(self.C, z[..., None, :])

    @property
    def weights(self) -> Array:
        """The acting matrix, kappa included: (..., motors, columns), current sensors first."""
        return self._gain()[..., None] * self.C

    def configure(self, **changes: Any) -> None:
        """Change settings and keep what was learned."""
        self._adopt(self.settings.changed(**changes))
        if self.C.shape[-1] != self._columns:  # The delayed copies came or went.
            now = self.C[..., : self.sensors]
            self.C = np.concatenate((now, np.zeros_like(now)), -1) if self._delay else now.copy()
        if self.history is not None:
            self.history.reach_back(self._delay + self._lag)

    def reset(self) -> None:
        """Return to C = 0 with no past. The next input may have other batch axes."""
        self.C: Array = np.zeros((self.motors, self._columns), self.dtype)
        self.history: History | None = None

    def _adopt(self, settings: Settings) -> None:
        self.settings = settings
        self._delay, self._lag = settings.delay_steps, settings.lag_steps
        self._columns = self.sensors * (2 if self._delay else 1)

    def _gain(self) -> Array:
        squares = _dot(self.C, self.C)
        if self.settings.norm == "matrix":
            squares = squares.sum(-1, keepdims=True)
        return self.settings.kappa / (np.sqrt(squares) + self.settings.regularization)

    def _checked(self, values: ArrayLike) -> Array:
        x: Array = np.array(values, self.dtype)  # A copy: callers reuse their buffers.
        if x.shape[-1:] != (self.sensors,):
            raise DepError(f"x must have the shape (..., {self.sensors}), not {x.shape}")
        if self.history is not None and x.shape != self.history.x[0].shape:
            raise DepError(
                f"x had the shape {self.history.x[0].shape} and now has {x.shape}; "
                "call reset() to start anew"
            )
        # The sum of squares is the quick test; only a large batch or bad input gets past it.
        if not np.vdot(x, x) <= MAX_INPUT**2 and not (good := abs(x) <= MAX_INPUT).all():
            index = tuple(np.argwhere(~good)[0].tolist())
            raise DepError(f"x{list(index)} is {x[index]}; it must be finite and of order 1")
        return x


def _dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    product: Array = np.einsum("...i,...i->...", a, b)
    return product
