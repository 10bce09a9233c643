"""Differential extrinsic plasticity."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.algebra import Algebra
from dep_controller.rule.history import History, with_delayed
from dep_controller.rule.settings import Settings

MAX_INPUT = 1e4  # Inputs are of order 1. Below this, |C|^2 stays finite even in float32.
_MEAN_FADE = 1.0  # s


def squashed(drive: Array, amplitude: float) -> Array:
    """A lower ceiling with the same slope shrinks the motion; less gain would stall it."""
    return np.tanh(drive) if amplitude == 1 else amplitude * np.tanh(drive / amplitude)


class Dep:
    """The DEP controller, for any number of motors and any leading batch axes.

    With z(t) = (x(t), x(t - delay)), v = dz/dt and u = v(t - lag), each step does

        tau dC/dt = M v u^T / (1 + |u|^2 / saturation^2) - C + force(C)
        y = tanh(kappa C z / (|C| + regularization))

    where |C| is the norm of each row, or of the whole matrix. There is no `force` unless one is
    assigned, as `Repellers` are.

    Args:
        motors: The length of y.
        preset: The name of the settings to start from.
        model: The inverse model from sensors to motors, (motors, sensors); one to one if
            omitted. M is [model, delayed_model * model].
        dtype: float64 or float32.
        settings: Any field of `Settings`. `beta` is for whoever forms x from two sensors.
    """

    history: History | None
    _mean: Array | None  # Of x; None until there has been a high-pass.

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
        self.force: Callable[[Array], Array] | None = None
        self._adopt(Settings.from_preset(preset, **settings))
        self.reset()

    def step(self, x: ArrayLike) -> Array:
        """Take sensor values (..., sensors), learn, and return commands (..., motors)."""
        s = self.settings
        self.observe(self.centred(self._checked(x)) if s.highpass or self._mean is not None else x)
        if s.learning:
            self.learn()
        return squashed(self.drive(), s.amplitude)

    def centred(self, x: Array) -> Array:
        """x less its running mean. When the high-pass is switched off, the mean fades away."""
        seconds, rate = self.settings.highpass, self.settings.rate
        if self._mean is None:
            if not seconds:
                return x
            self._mean = x if self.history is None else np.zeros_like(x)
        goal = x if seconds else 0.0
        self._mean = self._mean + (goal - self._mean) / (1 + (seconds or _MEAN_FADE) * rate)
        return x - self._mean

    def observe(self, x: ArrayLike, *, after_gap: bool = False) -> None:
        """Take in one step's sensor values. A jump `after_gap` is not taken for a velocity."""
        x = self._checked(x)
        if self.history is None:
            self._lay_out(self._C, x.shape[:-1])
            x = np.asarray(x, order=self._algebra.order)
            self.history = History(x, self._delay + self._lag)
        past, s = self.history, self.settings
        v = np.zeros_like(x) if after_gap else (x - past.x[0]) * self._rate
        if s.smoothing:
            v = past.v[0] + (v - past.v[0]) / self._inertia
        past.push(x, v)

    def learn(self) -> None:
        """Move C by one step."""
        assert self.history is not None
        v, delay, algebra, pace = self.history.v, self._delay, self._algebra, self._pace
        cause = v[0] + self._delayed_model * v[delay] if delay else v[0]
        if self.model is not None:
            cause = cause @ self.model.T
        u = with_delayed(v, delay, self._lag)
        limit = self._saturation_squared
        cause = cause * (pace * limit / (limit + algebra.square(u)) if limit else pace)
        push = None if self.force is None else pace * self.force(self._C)
        algebra.blend(self._C, self._keep, cause, u)
        if push is not None:
            self._C += push

    def drive(self) -> Array:
        """The commands before the tanh: `weights` times z."""
        assert self.history is not None
        z = with_delayed(self.history.x, self._delay)
        return self._gain() * self._algebra.times(self._C, z)

    @property
    def weights(self) -> Array:
        """The acting matrix, kappa included: (..., motors, columns), current sensors first."""
        return self._gain()[..., None] * self._C

    @property
    def C(self) -> Array:  # noqa: N802
        """The learned matrix, (..., motors, columns). Assigning copies, into the whole batch."""
        return self._C

    @C.setter
    def C(self, C: Array) -> None:  # noqa: N802
        if C is not self._C:
            self._lay_out(C, np.shape(C if self.history is None else self._C)[:-2])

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
        self.history = self._mean = None
        self._lay_out(np.zeros((self.motors, self._columns)), ())

    def _lay_out(self, C: Array, batch: tuple[int, ...]) -> None:
        shape = batch + np.shape(C)[-2:]
        algebra = Algebra.fitting(shape, self.dtype)
        self._C: Array = np.array(np.broadcast_to(C, shape), self.dtype, order=algebra.order)
        self._algebra = algebra

    def _adopt(self, settings: Settings) -> None:
        s = self.settings = settings
        self._delay, self._lag = s.delay_steps, s.lag_steps
        self._columns = self.sensors * (2 if self._delay else 1)
        self._pace = 1 / (s.tau * s.rate)
        self._saturation_squared = s.saturation and max(s.saturation**2, 1e-30)
        # NumPy takes twice as long to combine a small array with a float as with an array.
        self._rate = np.array(s.rate, self.dtype)
        self._inertia = np.array(1 + s.smoothing * s.rate, self.dtype)
        self._delayed_model = np.array(s.delayed_model, self.dtype)
        self._keep = np.array(1 - self._pace, self.dtype)
        self._kappa = np.array(s.kappa, self.dtype)
        self._regularization = np.array(s.regularization, self.dtype)

    def _gain(self) -> Array:
        squares = self._algebra.row_squares(self._C)
        if self.settings.norm == "matrix":
            squares = np.add.reduce(squares, -1, keepdims=True)
        gain: Array = self._kappa / (np.sqrt(squares) + self._regularization)
        return gain

    def _checked(self, values: ArrayLike) -> Array:
        # A copy: callers reuse their buffers.
        x: Array = np.array(values, self.dtype, order=self._algebra.order)
        if x.shape[-1:] != (self.sensors,):
            raise DepError(f"x must have the shape (..., {self.sensors}), not {x.shape}")
        if self.history is not None and x.shape != self.history.x[0].shape:
            raise DepError(
                f"x had the shape {self.history.x[0].shape} and now has {x.shape}; "
                "call reset() to start anew"
            )
        # The sum of squares is the quick test; only a large batch or bad input gets past it.
        flat = x.ravel("K")
        if not np.vdot(flat, flat) <= MAX_INPUT**2 and not (good := abs(x) <= MAX_INPUT).all():
            index = tuple(np.argwhere(~good)[0].tolist())
            raise DepError(f"x{list(index)} is {x[index]}; it must be finite and of order 1")
        return x
