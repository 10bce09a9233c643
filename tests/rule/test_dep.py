import copy
import math
import pickle
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dep_controller import Dep, DepError
from dep_controller.rule.settings import Settings

INPUTS = [(0, 0), (0.1, 0), (0.3, -0.1), (0.2, 0.2), (-0.1, 0.4), (-0.2, 0.1)]


def in_steps(**settings):
    return Dep(2, preset="arm-paper", rate=1, tau=4, lag=2, **settings)


def plain_loop(inputs, s, model):
    """The equations, one number at a time."""
    motors, sensors = len(model), len(model[0])
    delays = [0, round(s.delay * s.rate)] if s.delay else [0]
    M = [[m * w for m in [1, s.delayed_model][: len(delays)] for w in row] for row in model]
    columns = range(sensors * len(delays))

    def z(t):
        return [inputs[max(t - d, 0)][j] for d in delays for j in range(sensors)]

    def v(t):
        if t <= 0:
            return [0.0 for _ in columns]
        raw = [(now - before) * s.rate for now, before in zip(z(t), z(t - 1), strict=True)]
        if not s.smoothing:
            return raw
        return [
            b + (r - b) / (1 + s.smoothing * s.rate) for r, b in zip(raw, v(t - 1), strict=True)
        ]

    C = [[0.0 for _ in columns] for _ in range(motors)]
    for t in range(len(inputs)):
        now, u = v(t), v(t - round(s.lag * s.rate))
        divisor = 1 + sum(w * w for w in u) / s.saturation**2 if s.saturation else 1
        for i in range(motors):
            cause = sum(M[i][k] * now[k] for k in columns)
            for j in columns:
                C[i][j] += (cause * u[j] / divisor - C[i][j]) / (s.tau * s.rate)
        whole = math.hypot(*(c for row in C for c in row))
        norms = [math.hypot(*row) if s.norm == "row" else whole for row in C]
        yield [
            math.tanh(s.kappa * sum(C[i][j] * z(t)[j] for j in columns) / (n + s.regularization))
            for i, n in enumerate(norms)
        ]


def test_follows_the_worked_example():
    dep = in_steps(delay=0)
    expected = [([0] * 4, [0, 0])] * 3 + [
        ([-0.0025, 0, 0.0075, 0], [-0.095858606, 0.098365106]),
        ([-0.016875, 0.0075, 0.015625, -0.005], [0.125568409, -0.107501522]),
        ([-0.01015625, -0.001875, 0.01921875, -0.02625], [0.088175272, -0.098789113]),
    ]
    for x, (C, y) in zip(INPUTS, expected, strict=True):
        assert_allclose(dep.step(x), y, atol=1e-9)
        assert_allclose(dep.C.ravel(), C, atol=1e-12)


@pytest.mark.parametrize(
    ("delayed_model", "last"),
    [
        (0, [0.128403844, -0.033156146]),
        (-1, [0.048963220, 0.012853794]),
        (1, [0.070054846, -0.098902560]),
    ],
)
def test_follows_the_worked_example_with_delayed_copies(delayed_model, last):
    dep = in_steps(delay=1, delayed_model=delayed_model)
    assert_allclose([dep.step(x) for x in INPUTS][-1], last, atol=1e-9)


@given(
    motors=st.integers(1, 4),
    sensors=st.none() | st.integers(1, 5),
    seed=st.integers(0, 1000),
    settings=st.fixed_dictionaries(
        {
            "kappa": st.floats(0, 3),
            "tau": st.floats(0.01, 1),
            "delay": st.sampled_from([0, 0.01, 0.07]),
            "lag": st.sampled_from([0, 0.01, 0.04]),
            "norm": st.sampled_from(["row", "matrix"]),
            "delayed_model": st.sampled_from([-1, 0, 0.5]),
            "saturation": st.sampled_from([0, 10]),
            "smoothing": st.sampled_from([0, 0.03]),
        }
    ),
)
def test_equals_a_plain_loop(motors, sensors, seed, settings):
    random = np.random.default_rng(seed)
    model = None if sensors is None else random.normal(size=(motors, sensors))
    inputs = random.uniform(-1, 1, (25, sensors or motors))
    dep = Dep(motors, "arm-paper", model=model, **settings)
    expected = plain_loop(inputs, dep.settings, np.eye(motors) if model is None else model)
    assert_allclose([dep.step(x) for x in inputs], list(expected), atol=1e-9)


def test_the_papers_preset_has_the_papers_values():
    inputs = np.random.default_rng(0).uniform(-1, 1, (70, 3))
    paper = {"kappa": 0.5, "tau": 1, "delay": 0.5, "lag": 0.08, "regularization": 1e-4}
    settings = Settings(**paper, norm="row", delayed_model=-1, saturation=0, smoothing=0)
    dep = Dep(3, preset="arm-paper")
    assert_allclose([dep.step(x) for x in inputs], list(plain_loop(inputs, settings, np.eye(3))))


@pytest.mark.parametrize("norm", ["row", "matrix"])
@pytest.mark.parametrize(("batch", "motors"), [((1,), 9), ((2, 3), 9), ((20, 30), 2), ((2,), 90)])
def test_batch_members_do_not_affect_each_other(batch, motors, norm):
    inputs = np.random.default_rng(0).uniform(-1, 1, (20, *batch, motors))
    together, alone = (Dep(motors, delay=0.05, lag=0.02, norm=norm) for _ in range(2))
    last = (-1,) * len(batch)
    for x in inputs:
        assert_allclose(together.step(x)[last], alone.step(x[last]), atol=1e-12)
    assert together.weights.shape == (*batch, motors, 2 * motors)
    assert_allclose(together.weights[last], alone.weights, atol=1e-12)


def test_weights_are_what_acts_with_the_current_columns_first():
    inputs = np.random.default_rng(0).uniform(-1, 1, (80, 9))
    dep = Dep(9, preset="arm-paper", kappa=0.6)
    assert_array_equal(dep.weights, np.zeros((9, 18)))
    y = [dep.step(x) for x in inputs][-1]
    assert_allclose(y, np.tanh(dep.weights @ np.r_[inputs[-1], inputs[-51]]))
    assert_allclose(np.linalg.norm(dep.weights, axis=1), 0.6, rtol=1e-4)


def test_amplitude_caps_the_commands_and_a_high_pass_removes_an_offset():
    inputs = np.random.default_rng(0).uniform(-1, 1, (60, 3))
    capped, centred, shifted = Dep(3, amplitude=0.1), Dep(3, highpass=2), Dep(3, highpass=2)
    assert 0.09 < max(abs(capped.step(x)).max() for x in inputs) <= 0.1
    assert_allclose(
        [shifted.step(x + 5) for x in inputs], list(map(centred.step, inputs)), atol=1e-9
    )


def test_float32_stays_float32():
    dep = Dep(3, dtype=np.float32)
    for x in np.random.default_rng(0).uniform(-1, 1, (20, 3)):
        assert dep.step(x).dtype == dep.weights.dtype == np.float32


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda dep: pickle.loads(pickle.dumps(dep))])
@pytest.mark.parametrize("batch", [(), (4, 5)])
def test_a_copy_goes_on_like_the_original(clone, batch):
    inputs = np.random.default_rng(0).uniform(-1, 1, (20, *batch, 2))
    dep = Dep(2, delay=0.03)
    for x in inputs:
        twin = clone(dep)
        assert_array_equal(twin.step(x), dep.step(x))


@pytest.mark.parametrize("batch", [(), (4, 5)])
def test_c_can_be_changed_in_place_and_commands_are_the_callers(batch):
    first, second = np.random.default_rng(0).uniform(-1, 1, (2, *batch, 2))
    dep = Dep(2, "arm-paper", delay=0, learning=False, kappa=1, regularization=1e-30)
    dep.step(first)
    dep.C[..., 0, 1] = 3
    y = dep.step(first)
    dep.step(second)
    assert_allclose(y, np.stack((np.tanh(first[..., 1]), np.zeros(batch)), -1))


@pytest.mark.parametrize("shape", [(), (4,), (2, 2), (3, 4), (7, 2, 4)])
def test_a_matrix_of_another_shape_is_refused(shape):
    dep = Dep(2)
    dep.step(np.zeros((5, 2)))
    with pytest.raises(DepError, match=r"^C "):
        dep.C = np.ones(shape)
    assert not dep.C.any()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_is_refused(bad):
    dep = Dep(2)
    with pytest.raises(DepError, match="C must be finite"):
        dep.C = np.full((2, 4), bad)
    assert not dep.C.any()


@pytest.mark.parametrize("model", [None, np.ones((1, 2)), np.ones((3, 3)), np.full((3, 2), np.nan)])
def test_only_a_model_that_fits_can_be_assigned(model):
    dep, twin = Dep(3, model=np.zeros((3, 2))), Dep(3, model=np.ones((3, 2)))
    dep.model = [[1, 1]] * 3
    with pytest.raises(DepError, match="3 rows and 2 columns"):
        dep.model = model
    for x in INPUTS:
        assert_array_equal(dep.step(x), twin.step(x))


@pytest.mark.parametrize("allocation", ["pad", "concatenate"])
def test_settings_for_which_memory_runs_out_change_nothing(allocation):
    troubled, spared = in_steps(delay=0), in_steps(delay=0)
    for x in INPUTS:
        assert_array_equal(troubled.step(x), spared.step(x))
    with patch.object(np, allocation, side_effect=MemoryError), pytest.raises(MemoryError):
        troubled.configure(delay=10)
    assert troubled.settings == spared.settings
    for x in INPUTS:
        assert_array_equal(troubled.step(x), spared.step(x))


@pytest.mark.parametrize("batch", [(0,), (2, 0)])
def test_an_empty_batch_gives_no_commands(batch):
    dep = Dep(3)
    assert dep.step(np.zeros((*batch, 3))).shape == (*batch, 3)
    assert dep.weights.shape == (*batch, 3, 6)


def test_a_reused_input_buffer_is_harmless():
    reusing, fresh, buffer = Dep(2), Dep(2), np.empty(2)
    for x in np.random.default_rng(0).uniform(-1, 1, (30, 2)):
        buffer[:] = x
        assert_array_equal(reusing.step(buffer), fresh.step(x))


@pytest.mark.parametrize("bad", [[np.nan, 0], [0, np.inf], [1e200, 0], [0, 0, 0], [[0, 0]], 0.5])
def test_refused_input_leaves_no_trace(bad):
    troubled, spared = in_steps(delay=1), in_steps(delay=1)
    for x in INPUTS:
        assert_array_equal(troubled.step(x), spared.step(x))
        with pytest.raises(DepError):
            troubled.step(bad)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kapa": 1}, "unknown setting 'kapa'; did you mean 'kappa'"),
        ({"kappa": -1}, "kappa: expected 'float' >= 0"),
        ({"kappa": float("nan")}, "kappa: expected"),
        ({"kappa": "much"}, "kappa: expected 'float'"),
        ({"kappa": True}, "kappa: expected 'float'"),
        ({"tau": 0.005}, "tau: must be at least one step"),
        ({"norm": "column"}, "norm: 'column' is not one of: matrix, row"),
        ({"preset": "arm_paper"}, "did you mean 'arm-paper'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(DepError, match=message):
        Dep(9, **settings)


def test_numbers_may_come_in_any_spelling():
    settings = Dep(9, kappa=2, regularization="1e-4", tau=np.float32(0.5)).settings
    assert (settings.kappa, settings.regularization, settings.tau) == (2.0, 0.0001, 0.5)
    assert type(settings.kappa) is float


def test_the_package_loads_neither_ros_nor_a_simulator():
    check = (
        "import sys; from dep_controller import Dep, Snapshot; Dep(2).step([0, 1]); "
        "sys.exit(bool({'rclpy', 'mujoco', 'matplotlib'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
