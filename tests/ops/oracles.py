"""Independent sources of expected values, at a case's own precision and in float64."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ge.graph import dtypes


@dataclass(frozen=True)
class Oracle:
    """Results that are computed on first need. `in_float64` gives those of the `finer` operands."""

    results: Callable
    in_float64: Callable | None = None

    def __call__(self):
        return self.results()

    def then(self, function):
        """The oracle for `function` of these results."""
        return Oracle(lambda: function(self()), self.in_float64 and (lambda: function(self.in_float64())))


def is_inexact(array):
    return not array.dtype.names and dtypes.is_inexact(dtypes.from_numpy(array.dtype))


def as_list(results):
    return [np.asarray(array) for array in (results if isinstance(results, list | tuple) else [results])]


def mapped(function, operands):
    """`function` of each operand, in lists and around gaps as they are."""
    return [
        None if each is None else mapped(function, each) if isinstance(each, list) else function(each)
        for each in operands
    ]


def widened(array):
    array = np.asarray(array)
    return array.astype(complex if array.dtype.kind == "c" else float) if is_inexact(array) else array


def finer(array):
    """Floats in float64, moved toward zero by about 1e-8 of themselves, which float32 would round away.

    The step depends only on the value, so order and ties are kept, and it commutes with moving data. It is
    no constant factor, which a quotient or a normalisation would cancel.
    """
    array = widened(array)
    if not is_inexact(array):
        return array
    return np.asarray(array * (1 - 1e-8 * (2 + np.sin(np.nan_to_num(np.abs(array))))))


def by_element(function, *inputs, dtype=None):
    """`function` of the elements as Python numbers, in the first input's type."""

    def results(operands):
        arrays = np.broadcast_arrays(*operands)
        values = [function(*numbers) for numbers in zip(*(x.ravel().tolist() for x in arrays), strict=True)]
        return np.array(values).astype(dtype or arrays[0].dtype).reshape(arrays[0].shape)

    return Oracle(lambda: results(inputs), lambda: results(mapped(finer, inputs)))


def onnx_runtime(op, *inputs, outputs=1, opset=21, float64=True, **attrs):
    """ONNX Runtime's results. Half types are computed in float32 and rounded once.

    It has few float64 kernels, so those results come from ONNX's numpy reference. `float64=False` is for
    where that departs from ONNX Runtime, or itself computes in float32.
    """
    arrays = {f"x{i}": np.asarray(array) for i, array in enumerate(inputs) if array is not None}

    def model(feeds):
        from onnx import helper

        names = [f"y{i}" for i in range(outputs)]
        node = helper.make_node(
            op, [f"x{i}" if f"x{i}" in feeds else "" for i in range(len(inputs))], names, **attrs
        )
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        graph = helper.make_graph([node], op, declared, [*map(helper.make_empty_tensor_value_info, names)])
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)

    def results():
        import onnxruntime

        halves = {name: x for name, x in arrays.items() if x.dtype.name in ("float16", "bfloat16")}
        half = next((x.dtype for x in halves.values()), None)
        feeds = arrays | {name: x.astype(np.float32) for name, x in halves.items()}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        found = onnxruntime.InferenceSession(model(feeds).SerializeToString(), options).run(None, feeds)
        return [y.astype(half) if half is not None and y.dtype == np.float32 else y for y in found]

    def in_float64():
        from onnx.reference import ReferenceEvaluator

        feeds = {name: finer(x) for name, x in arrays.items()}
        return ReferenceEvaluator(model(feeds)).run(None, feeds)

    return Oracle(results, in_float64 if float64 else None)
