"""Differential extrinsic plasticity."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule import kernels
from dep_controller.rule.history import History
from dep_controller.rule.settings import Settings
from dep_controller.rule.workspace import Workspace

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
    _mean: Array  # Of the raw x. When the high-pass is switched off, it fades away.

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
        self.sensors = self.motors if model is None else np.atleast_2d(model).shape[-1]
        self.model = model
        self.force: Callable[[Array], Array] | None = None
        self._adopt(Settings.from_preset(preset, **settings))
        self.reset()

    def step(self, x: ArrayLike) -> Array:
        """Take sensor values (..., sensors), learn, and return commands (..., motors)."""
        self.observe(x)
        return squashed(self.respond(self.settings.learning), self.settings.amplitude)

    def observe(self, x: ArrayLike, *, after_gap: bool = False) -> None:
        """Take in one step's sensor values. A jump `after_gap` is not taken for a velocity."""
        x, past = np.asarray(x), self.history
        if past is None or x.shape != self._space.inlet.shape:
            past = self._begin(x)
        space, now = self._space, (past.now + 1) % len(past.x)
        space.inlet[...] = x
        v_gain = 0.0 if after_gap else self._v_gain
        if not kernels.observe(space.x, self._mean, past.x, past.v, now, *self._filters, v_gain):
            raise _unsound(x)
        past.now = now

    def respond(self, learning: bool) -> Array:
        """Move C by one step if `learning`. Returns `weights` times z, until the next call."""
        past, space = self.history, self._space
        assert past is not None
        cause, keep = space.cause, self._keep
        kernels.gather(past.x, past.v, past.now, *self._teaching, space.z, space.u, cause)
        if learning and self._model is not None:
            cause = self._model.dot(cause)
        if learning and self.force is not None:
            C = self.C
            C += self._pace * (self.force(C) - C)
            keep = 1.0
        self._pass_over_matrix(learning, keep, cause)
        return space.outlet

    @property
    def weights(self) -> Array:
        """The acting matrix, kappa included: (..., motors, columns), current sensors first."""
        space = self._space
        self._pass_over_matrix(False, 1.0, space.gain)
        return space.outside(space.gain)[..., None] * self.C

    @property
    def model(self) -> Array | None:
        """The inverse model, (motors, sensors), or None for one to one. Assigning copies."""
        return self._model

    @model.setter
    def model(self, model: ArrayLike | None) -> None:
        matrix = None if model is None else np.array(model, self.dtype, ndmin=2)
        shape = (self.motors, self.motors) if matrix is None else matrix.shape
        if shape != (self.motors, self.sensors) or not (
            matrix is None or np.isfinite(matrix).all()
        ):
            raise DepError(
                f"model must be a finite matrix with {self.motors} rows and {self.sensors} columns"
            )
        self._model = matrix

    @property
    def C(self) -> Array:  # noqa: N802
        """The learned matrix, (..., motors, columns). Assigning copies, into the whole batch."""
        return self._space.matrices_outside(self._C)

    @C.setter
    def C(self, C: Array) -> None:  # noqa: N802
        if np.shape(C)[-2:] != (self.motors, self._columns):
            raise DepError(f"C must be (..., {self.motors}, {self._columns}), not {np.shape(C)}")
        if not np.isfinite(C).all():
            raise DepError("C must be finite")
        self._lay_out(C, np.shape(C)[:-2] if self.history is None else self._space.batch)

    def configure(self, **changes: Any) -> None:
        """Change settings and keep what was learned."""
        new = self.settings.changed(**changes)
        # Room first: if memory runs out, the kernels must not be sent beyond their arrays.
        if self.history is not None:
            self.history.reach_back(_reach(new))
        if bool(new.delay) != bool(self.settings.delay):  # The delayed copies come or go.
            now = self.C[..., : self.sensors]
            C = np.concatenate((now, np.zeros_like(now)), -1) if new.delay else now
            self._lay_out(C, self._space.batch)
        self._adopt(new)

    def reset(self) -> None:
        """Return to C = 0 with no past. The next input may have other batch axes."""
        self.history = None
        self._lay_out(np.zeros((self.motors, self._columns)), ())

    def _pass_over_matrix(self, learning: bool, keep: float, cause: Array) -> None:
        w = self._space
        kernels.learn_and_act(
            self._C, w.interleaved, learning, keep, *self._acting, cause, w.u, w.z, w.gain, w.drive
        )

    def _begin(self, x: Array) -> History:
        """The first input fixes the batch axes, and counts as having always been there."""
        if x.shape[-1:] != (self.sensors,):
            raise DepError(f"x must have the shape (..., {self.sensors}), not {x.shape}")
        if self.history is not None:
            raise DepError(
                f"x had the shape {self._space.inlet.shape} and now has {x.shape}; "
                "call reset() to start anew"
            )
        if not (abs(x) <= kernels.MAX_INPUT).all():
            raise _unsound(x)
        self._lay_out(self.C, x.shape[:-1])
        self._space.inlet[...] = x
        first = self._space.x
        self._mean = first.copy() if self.settings.highpass else np.zeros_like(first)
        self.history = History(first - self._mean, _reach(self.settings))
        return self.history

    def _lay_out(self, C: Array, batch: tuple[int, ...]) -> None:
        space = Workspace((*batch, *np.shape(C)[-2:]), self.sensors, self.dtype)
        try:
            self._C, self._space = space.matrices_inside(C), space
        except ValueError:
            raise DepError(f"C of the shape {np.shape(C)} does not fit a batch {batch}") from None

    def _adopt(self, settings: Settings) -> None:
        s = self.settings = settings
        self._columns = self.sensors * (2 if s.delay else 1)
        self._pace = 1 / (s.tau * s.rate)
        self._keep = 1 - self._pace
        inertia = 1 + s.smoothing * s.rate
        self._v_gain = s.rate / inertia
        # The kernels' constant arguments, in their order.
        mean_pace = 1 / (1 + (s.highpass or _MEAN_FADE) * s.rate)
        self._filters = mean_pace, float(s.highpass > 0), 1 - 1 / inertia
        self._teaching = (
            s.delay_steps,
            s.lag_steps,
            s.delayed_model if s.delay else 0.0,
            self._pace,
            s.saturation and max(s.saturation**2, 1e-30),
        )
        self._acting = s.kappa, s.regularization, s.norm == "row"


def _reach(settings: Settings) -> int:
    """How many steps back the rule looks."""
    return settings.delay_steps + settings.lag_steps


def _unsound(x: Array) -> DepError:
    index = tuple(np.argwhere(~(abs(x) <= kernels.MAX_INPUT))[0].tolist())
    return DepError(f"x{list(index)} is {x[index]}; it must be finite and of order 1")
