"""The form of an operator's test cases, and the means to write them."""

import zlib
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property

import ml_dtypes
import numpy as np

from ge import Format, Graph, Tensor, TensorDesc
from ge.graph import Port, dtypes
from ge.registry import catalog
from ge.registry.nodes import make_node

from .oracles import Oracle, as_list, finer, is_inexact, mapped, widened

f16, bf16, f32, f64 = np.float16, ml_dtypes.bfloat16, np.float32, np.float64

# Two units in the last place for the half types, which round once; float32 sums may take another order.
RTOL = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 2e-5, "complex64": 2e-5}


@dataclass
class Application:
    """An operator with its inputs and attributes."""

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
        """The one-operator graph. `declare` gives each input's declared shape, or None to make it a Const.

        The operator's `updates` go through variables, whose new values follow its outputs.
        """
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
        declared, variables = catalog.require(self.op), []

        def assigned(port, array):
            variable = graph.add_node(make_node("Variable", f"variable{len(variables)}"))
            variable.update_output_desc(0, TensorDesc(array.shape, data_type=dtypes.from_numpy(array.dtype)))
            variables.append(Port(variable))
            return Port(graph.add_node(make_node("Assign", f"set_{variable.name}", [Port(variable), port])))

        for at in map(declared.input_index.get, declared.updates):
            if at < len(ports) and isinstance(ports[at], list):
                ports[at] = list(map(assigned, ports[at], self.inputs[at]))
            elif at < len(ports) and ports[at]:
                ports[at] = assigned(ports[at], self.inputs[at])
        node = graph.add_node(self.node("node", ports))
        reads = [
            graph.add_node(make_node("Identity", f"read_{port.node.name}", [port])) for port in variables
        ]
        for read in reads:
            read.set_control_inputs([node])
        return graph.set_outputs([node, *reads] if node.outputs else reads)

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
class Case(Application):
    """`expected` is a formula, an `Oracle`, or the outputs themselves: an array or a list, exactly typed.

    A formula is a function of the inputs, which it gets in float64. Its float results are rounded to the type
    of the first float input, or to `types`, one for each output. A formula or an oracle also checks the
    operator under `ge.run.float64`, so each operator that computes floats needs at least one.

    Floats must be within `rtol` of each element plus `rtol` of the largest; `rtol=0` asks for equal values.
    `data_dependent` marks outputs whose shape no rule can tell, even from constant inputs.
    """

    expected: object
    _: KW_ONLY
    types: tuple = ()
    rtol: float | None = None
    data_dependent: bool = False

    @cached_property
    def outputs(self):
        if isinstance(self.expected, Oracle):
            return as_list(self.expected())
        if not callable(self.expected):
            return as_list(self.expected)
        results = as_list(self.expected(*mapped(widened, self.inputs)))
        usual = next((x.dtype for x in self.arrays if is_inexact(x)), f32)
        types = self.types or [usual if is_inexact(y) else y.dtype for y in results]
        return [y.astype(dtype) for y, dtype in zip(results, types, strict=True)]

    def in_float64(self):
        """This case on operands that float32 cannot hold, or None if its results on those are unknown."""
        inputs, kind = mapped(finer, self.inputs), catalog.require(self.op).kind
        if kind == "movement":
            return replace(self, inputs=inputs, expected=mapped(self._moved, self.outputs), rtol=0)
        if isinstance(self.expected, Oracle):
            results = self.expected.in_float64 and self.expected.in_float64()
        else:
            results = self.expected(*inputs) if callable(self.expected) else None
        if results is None:
            return None
        pairs = zip(as_list(results), self.outputs, strict=True)
        expected = [y.astype(widened(usual).dtype) for y, usual in pairs]
        return replace(self, inputs=inputs, expected=expected, rtol=None)

    def _moved(self, output):
        """`output` with each value that came from a float operand made finer, as that operand is."""
        if not is_inexact(output):
            return output
        values = [value for x in self.arrays if is_inexact(x) for value in widened(x).flat]
        return np.where(np.isin(widened(output), values), finer(output), widened(output))

    def check(self, results):
        assert len(results) == len(self.outputs)
        for result, expected in zip(map(np.asarray, results), self.outputs, strict=True):
            assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
            if expected.dtype.names or not is_inexact(expected):
                np.testing.assert_array_equal(result, expected)
                continue
            rtol = RTOL.get(expected.dtype.name, 1e-12) if self.rtol is None else self.rtol
            wide = np.complex128 if expected.dtype.kind == "c" else f64
            result, expected = result.astype(wide), expected.astype(wide)
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(result, expected, rtol=rtol, atol=rtol * min(largest, 1))


@dataclass
class Refusal(Application):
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
