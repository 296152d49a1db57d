"""LayerNorm, RMS norm, softmax and GELU, as exporters spell them."""

import math

import pytest

from ...build import apply, const, data, graph
from .optimised import normal, steps


def _steps(build, dtype="float32", **details):
    x = data("x", [4, 4, 4], dtype)
    y = build(x, lambda value: const(value, dtype))
    return steps(graph([x], [y]), [3 * normal(4, 4, 4, dtype=dtype) + 1], **{"tolerance": 1e-6, **details})


def _reduced(kind, x, axes):
    return apply(f"Reduce{kind}", x, const(axes), keep_dims=True)


def _layer_norm(x, c, axes=(-1,), centre_axes=None, affine=(4,)):
    centred = apply("Sub", x, _reduced("Mean", x, centre_axes or axes), name="centred")
    variance = _reduced("Mean", apply("Pow", centred, c(2)), axes)
    y = apply("RealDiv", centred, apply("Sqrt", apply("Add", variance, c(0.01))))
    return apply("Add", apply("Mul", y, c(normal(*affine))), c(normal(*affine, seed=1))) if affine else y


def _rms_norm(x, c):
    scale = apply("Rsqrt", apply("Adds", _reduced("Mean", apply("Mul", x, x), [2]), value=0.01))
    return apply("Mul", c(normal(4)), apply("Mul", scale, x))


def _bare_rms_norm(x, c):
    root = apply("Sqrt", apply("Add", c(0.01), _reduced("Mean", apply("Square", x), [1, 2])))
    return apply("Mul", x, apply("RealDiv", c(1), root))


def _softmax(x, c, axes=(1,), peak_axes=None):
    weights = apply("Exp", apply("Sub", x, _reduced("Max", x, peak_axes or axes)))
    return apply("RealDiv", weights, _reduced("Sum", weights, axes))


def _gelu_erf(x, c, root=2**0.5, half=0.5):
    gate = apply("Add", apply("Erf", apply("RealDiv", x, c(root))), c(1))
    return apply("Mul", apply("Mul", x, gate), c(half))


def _gelu_tanh(x, c, cubic=0.044715):
    inner = apply("Add", x, apply("Mul", apply("Pow", x, c(3)), c(cubic)))
    gate = apply("Add", apply("Tanh", apply("Mul", inner, c(math.sqrt(2 / math.pi)))), c(1))
    return apply("Mul", apply("Mul", x, c(0.5)), gate)


def _gelu_tanh_factored(x, c):
    inner = apply("Adds", apply("Mul", apply("Mul", c(0.044715), x), x), value=1.0)
    gate = apply("Tanh", apply("Mul", apply("Muls", x, value=0.7978845608), inner))
    return apply("Mul", x, apply("Muls", apply("Adds", gate, value=1.0), value=0.5))


_SPELLINGS = [
    ("LayerNormV4", _layer_norm),
    ("LayerNormV4", lambda x, c: _layer_norm(x, c, affine=None)),
    ("LayerNormV4", lambda x, c: _layer_norm(x, c, (1, 2), affine=(4, 4))),
    ("RmsNorm", _rms_norm),
    ("RmsNorm", _bare_rms_norm),
    ("SoftmaxV2", _softmax),
    ("SoftmaxV2", lambda x, c: _softmax(x, c, (0, 2))),
    ("GeluV2", _gelu_erf),
    ("GeluV2", _gelu_tanh),
    ("GeluV2", _gelu_tanh_factored),
]


@pytest.mark.parametrize(("type", "build"), _SPELLINGS)
def test_a_spelled_out_function_becomes_one_node(type, build):
    assert _steps(build) == [type]


@pytest.mark.parametrize(("type", "build"), _SPELLINGS)
def test_half_types_and_golden_runs_keep_every_rounding(type, build):
    assert type not in _steps(build, "float16", tolerance=0)
    assert type not in _steps(build, options={"ge.run.float64": "1"}, tolerance=0)


def test_gelu_of_a_sum_takes_the_sum_as_its_input():
    assert _steps(lambda x, c: _gelu_tanh(apply("Add", x, c(1)), c)) == ["Add", "GeluV2"]


@pytest.mark.parametrize(
    ("type", "build"),
    [
        ("LayerNormV4", lambda x, c: _layer_norm(x, c, (1,))),
        ("LayerNormV4", lambda x, c: _layer_norm(x, c, centre_axes=(1,))),
        ("SoftmaxV2", lambda x, c: _softmax(x, c, peak_axes=(2,))),
        ("GeluV2", lambda x, c: _gelu_erf(x, c, root=1.4142)),
        ("GeluV2", lambda x, c: _gelu_erf(x, c, half=0.6)),
        ("GeluV2", lambda x, c: _gelu_tanh(x, c, cubic=0.0447)),
    ],
)
def test_a_near_miss_is_not_taken_for_it(type, build):
    assert type not in _steps(build)


def test_a_scale_along_another_axis_stays_outside_the_norm():
    found = _steps(lambda x, c: _layer_norm(x, c, affine=(4, 1)))
    assert found == ["LayerNormV4", "Mul", "Add"]


def test_an_observed_node_inside_a_pattern_still_runs():
    assert "Sub" in _steps(_layer_norm, observed=["centred"])
