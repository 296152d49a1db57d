"""Running one operator on chosen kernels."""

import numpy as np

import ge
from ge.compiler.binding import reference_kernel
from ge.compiler.inference import Inference
from ge.registry.settings import Settings
from ge.registry.tuning import tuned_kernel

from ..case import Case


def graph_of(op, inputs, **attrs):
    """A later input that is a scalar or a few integers, such as axes, is a constant."""
    case = Case(op, list(inputs), None, attrs=attrs)

    def is_constant(array):
        is_setting = array.ndim == 0 or (array.dtype.kind == "i" and array.ndim == 1 and array.size < 7)
        return is_setting and (array is not first or op == "Conv2DTranspose")

    case.inputs[0] = first = inputs[0] if isinstance(inputs[0], list) else np.asarray(inputs[0])
    graph = case.graph(lambda array: None if is_constant(array) else array.shape)
    return graph, [array for array in case.arrays if not is_constant(array)]


def run(op, *inputs, kernels="tuned", threads=1, **attrs):
    graph, fed = graph_of(op, inputs, **attrs)
    results = ge.run(graph, fed, {"ge.run.kernels": kernels, "ge.run.threads": str(threads)})
    return [result.numpy() for result in results]


def is_tuned(op, *inputs, kernels="tuned", **attrs):
    graph, _ = graph_of(op, inputs, **attrs)
    site = next(
        site for node, site in Inference(Settings(kernels)).visit(graph).sites.items() if node.type == op
    )
    return tuned_kernel(site, reference_kernel(site)) is not None


def tuned_and_reference(op, *inputs, **attrs):
    """Both kernels' outputs, once the tuned one has given the same bytes on one thread and on three."""
    assert is_tuned(op, *inputs, **attrs)
    alone, shared = (run(op, *inputs, threads=threads, **attrs) for threads in (1, 3))
    assert [y.tobytes() for y in alone] == [y.tobytes() for y in shared]
    return alone, run(op, *inputs, kernels="reference", **attrs)


def assert_identical(actual, expected):
    """The same bits, but for those that tell one NaN from another."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    with np.errstate(invalid="ignore"):
        is_number = expected == expected
        np.testing.assert_array_equal(actual == actual, is_number)
    actual, expected = actual[is_number], expected[is_number]
    if actual.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(actual, expected)
        raise AssertionError("a zero has the wrong sign")


def assert_close(actual, expected, rtol, atol=0):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, atol)
