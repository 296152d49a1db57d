"""The form of an operator's test cases, and the means to write them."""

import zlib
from dataclasses import KW_ONLY, dataclass, field

import ml_dtypes
import numpy as np

from ge import Format, Graph, Tensor, TensorDesc
from ge.graph import Port, dtypes
from ge.registry import catalog
from ge.registry.nodes import make_node

f16, bf16, f32, f64 = np.float16, ml_dtypes.bfloat16, np.float32, np.float64

# Two units in the last place for the half types, which round once; float32 sums may take another order.
RTOL = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 2e-5, "complex64": 2e-5}


@dataclass
class _Application:
    op: str
    inputs: list  # an array, None or a list of arrays for each declared input
    _: KW_ONLY
    attrs: dict = field(default_factory=dict)
    formats: dict = field(default_factory=dict)  # by port name, such as {"x": "NCHW"}
    counts: tuple = ()  # the length of each dynamic output
    subgraphs: tuple = ()
    note: str = ""

    @property
    def arrays(self):
        entries = (entry if isinstance(entry, list) else [entry] for entry in self.inputs)
        return [np.asarray(array) for entry in entries for array in entry if array is not None]

    @property
    def id(self):
        return "-".join(filter(None, [self.op, self.note, *(str(array.dtype) for array in self.arrays[:1])]))

    def graph(self, declare=lambda array: array.shape):
        """The one-operator graph. `declare` gives each input's declared shape, or None to make it a Const."""
        graph = Graph(self.op)

        def source(array):
            if array is None:
                return None
            array, name = np.asarray(array), f"x{len(graph.nodes)}"
            if (shape := declare(array)) is None:
                return Port(graph.add_node(make_node("Const", name, attrs={"value": Tensor(array)})))
            node = make_node("Data", name, attrs={"index": len(graph.inputs)})
            node.update_output_desc(0, TensorDesc(shape, data_type=dtypes.from_numpy(array.dtype)))
            return Port(graph.add_node(node))

        ports = [[*map(source, entry)] if isinstance(entry, list) else source(entry) for entry in self.inputs]
        return graph.set_outputs([graph.add_node(self.node("node", ports))])

    def node(self, name, ports):
        node = make_node(
            self.op, name, ports, self.attrs, output_counts=self.counts, subgraphs=self.subgraphs
        )
        declared = catalog.require(self.op)
        for port, format in self.formats.items():
            names, descs = node.input_names, node.input_descs
            if port not in declared.input_index:
                names, descs = node.output_names, node.output_descs
            descs[names.index(port)].format = Format[f"FORMAT_{format}"]
        return node


@dataclass
class Case(_Application):
    """`expected` is an array or a list of them, of the exact types, or a function that makes them.

    Floats must be within `rtol` of each element plus `rtol` of the largest; `rtol=0` asks for equal values.
    `data_dependent` marks outputs whose shape no rule can tell, even from constant inputs.
    """

    expected: object
    _: KW_ONLY
    rtol: float | None = None
    data_dependent: bool = False

    @property
    def outputs(self):
        if callable(self.expected):
            self.expected = self.expected()
        many = isinstance(self.expected, list | tuple)
        return [np.asarray(array) for array in (self.expected if many else [self.expected])]

    def check(self, results):
        assert len(results) == len(self.outputs)
        for result, expected in zip(map(np.asarray, results), self.outputs, strict=True):
            assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
            if expected.dtype.names or not dtypes.is_inexact(dtypes.from_numpy(expected.dtype)):
                np.testing.assert_array_equal(result, expected)
                continue
            rtol = RTOL.get(expected.dtype.name, 1e-12) if self.rtol is None else self.rtol
            wide = np.complex128 if expected.dtype.kind == "c" else f64
            result, expected = result.astype(wide), expected.astype(wide)
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(result, expected, rtol=rtol, atol=rtol * min(largest, 1))


@dataclass
class Refusal(_Application):
    """Inputs or attributes that must give an error that names the node and matches `message`."""

    message: str


def random(*shape, dtype=f32, low=-2, high=2, seed=0):
    """Values in [low, high) that depend only on the arguments."""
    rng = np.random.default_rng(zlib.crc32(repr((shape, low, high, seed)).encode()))
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(max(low, np.iinfo(dtype).min), high, shape)).astype(dtype)
    values = np.asarray(rng.uniform(low, high, shape))
    return np.asarray(values + 1j * rng.uniform(low, high, shape) if dtype.kind == "c" else values).astype(
        dtype
    )


def samples(low, high):
    """One input of each float type, with a scalar and an empty one among them."""
    shapes = [((3, 4), f32), ((7,), f64), ((), f16), ((5,), bf16), ((0, 2), f32)]
    return [random(*shape, dtype=dtype, low=low, high=high) for shape, dtype in shapes]


def by_element(function, *inputs, dtype=None):
    """A function that gives `function` of the elements as Python numbers, in the first input's type."""

    def results():
        arrays = np.broadcast_arrays(*inputs)
        values = [function(*numbers) for numbers in zip(*(x.ravel().tolist() for x in arrays), strict=True)]
        return np.array(values).astype(dtype or arrays[0].dtype).reshape(arrays[0].shape)

    return results


def onnx_runtime(op, *inputs, outputs=1, opset=21, **attrs):
    """A function that gives ONNX Runtime's results. Half types are computed in float32 and rounded once."""

    def results():
        import onnxruntime
        from onnx import helper

        arrays = {f"x{i}": np.asarray(array) for i, array in enumerate(inputs) if array is not None}
        half = next((array.dtype for array in arrays.values() if array.dtype in (f16, bf16)), None)
        feeds = {name: x.astype(f32) if x.dtype in (f16, bf16) else x for name, x in arrays.items()}
        names = [f"y{i}" for i in range(outputs)]
        node = helper.make_node(
            op, [f"x{i}" if f"x{i}" in feeds else "" for i in range(len(inputs))], names, **attrs
        )
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        graph = helper.make_graph([node], op, declared, [*map(helper.make_empty_tensor_value_info, names)])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        found = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
        return [y.astype(half) if half is not None and y.dtype == f32 else y for y in found]

    return results
