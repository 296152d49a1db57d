"""Seeded graphs of any operators, with the values that their nodes give when each is run alone.

Correct kernels may round differently, and a Floor or an ArgMax can make much of that. So every value has two
twins, pushed a few roundings either way, and a node is kept only if its twins stay close.
"""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

import ge
from ge.graph import Port, dtypes
from ge.registry import catalog
from ge.registry.nodes import make_node
from tests.build import desc
from tests.ops.case import Case
from tests.ops.cases import ALL
from tests.ops.oracles import is_inexact, mapped

MAX_NODES, MAX_ELEMENTS = 50, 300_000
PLAIN = {"ge.run.kernels": "reference", "ge.oo.level": "O1"}
# As shares of a tensor's largest element: how far a twin is pushed, and how far it may drift.
PUSH = {"float16": 1e-3, "bfloat16": 8e-3}
DRIFT = {"float16": 1e-2, "bfloat16": 4e-2}

UNARY = ["Abs", "Neg", "Relu", "Exp", "Tanh", "Sigmoid", "Square", "Erf", "Gelu", "Identity", "Sin"]
BINARY = ["Add", "Add", "Sub", "Mul", "Mul", "Maximum", "Minimum", "RealDiv"]
SHAPES = [(3, 4), (2, 3, 4), (17, 33), (1, 5), (2, 3, 5, 4), (260, 260)]
SUITE = defaultdict(list)
for each in ALL:
    if isinstance(each, Case) and each.arrays and catalog.require(each.op).is_public:
        SUITE[each.op].append(each)
TYPES = sorted(SUITE)
IN_PLACE = [type for type in TYPES if catalog.require(type).in_place]


class Unsuitable(Exception):
    """The node that was drawn cannot be kept."""


@dataclass
class Value:
    port: Port
    arrays: list  # the value and its twins

    @property
    def array(self):
        return self.arrays[0]


def is_close(found, expected, drifts=1):
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return False
    if not is_inexact(expected):
        return np.array_equal(found, expected)
    allowed = drifts * DRIFT.get(expected.dtype.name, 1e-4)
    found, expected = found.astype(complex), expected.astype(complex)
    with np.errstate(invalid="ignore"):
        return bool(np.all(np.abs(found - expected) <= allowed * np.abs(expected).max(initial=0)))


def random_graph(seed):
    """A graph, its inputs, and the outputs to expect."""
    rng = np.random.default_rng(seed)
    builder = Builder(rng, np.dtype("float16" if seed % 3 == 2 else "float32"), f"seed{seed}")
    shape = builder.pick(SHAPES)
    for _ in range(rng.integers(1, 4)):
        builder.pool.append(builder.data(builder.normal(shape)))
    builder.grow(rng.integers(8, MAX_NODES + 1))
    results = [value for value in builder.made if not value.port.node.users]
    results += [builder.pick(builder.pool) for _ in range(rng.integers(1, 3))]
    graph = builder.graph.set_outputs([value.port for value in results])
    return graph, builder.inputs, [value.array for value in results]


class Builder:
    def __init__(self, rng, dtype, name, depth=0):
        self.rng, self.dtype, self.depth = rng, dtype, depth
        self.graph, self.inputs = ge.Graph(name), []
        self.made = []  # every computed value
        self.pool = []  # the values that later nodes may read: of the graph's type, and not empty
        self.limit = MAX_NODES

    def grow(self, limit):
        steps = [self.chain] * 3 + [self.from_suite] * 4 + [self.view] * 2
        steps += [self.in_place, self.dense, self.normalise, self.select, self.variable]
        steps += [self.branch, self.loop] if self.depth < 2 else []
        self.limit = limit
        for _ in range(limit):
            with suppress(Unsuitable):
                self.pick(steps)()
        self.limit = MAX_NODES

    # The steps

    def chain(self):
        x = self.recent()
        for _ in range(self.rng.integers(1, 6)):
            if self.chance(0.4):
                x = self.apply(self.pick(UNARY), x)
            else:
                x = self.apply(self.pick(BINARY), *self.shuffled([x, self.partner(x)]))

    def from_suite(self, types=TYPES):
        case = self.pick(SUITE[self.pick(types)])
        self.add(case, mapped(self.stand_in, case.inputs))

    def in_place(self):
        self.from_suite(IN_PLACE)

    def view(self):
        x = self.recent()
        shape = x.array.shape
        match self.rng.integers(4):
            case 0:
                self.apply("Transpose", x, np.int32(self.rng.permutation(len(shape))))
            case 1:
                self.apply("Reshape", x, np.int32(self.shuffled(shape)))
            case 2:
                offsets = np.int32([self.rng.integers(min(dim, 2)) for dim in shape])
                self.apply("Slice", x, offsets, np.int32(shape) - offsets)
            case 3:
                self.apply("BroadcastTo", x, np.int32([self.rng.integers(1, 3), *shape]))

    def dense(self):
        x, is_transposed = self.recent(), self.chance(0.5)
        if x.array.ndim != 2:
            x = self.apply("Reshape", x, np.int32([-1, *(x.array.shape[-1:] or [1])]))
        depth, width = x.array.shape[1], self.pick([min(x.array.shape[1], 260), 7])
        if depth * width > MAX_ELEMENTS:
            raise Unsuitable
        weights = self.normal((width, depth) if is_transposed else (depth, width), depth**-0.5)
        y = self.apply("MatMul", x, self.leaf(weights), transpose_x2=is_transposed)
        y = self.apply("Add", y, self.partner(y))
        self.apply("Relu", y)

    def normalise(self):
        x, last = self.recent(), np.int32([-1])
        if self.chance(0.5):
            peak = self.apply("ReduceMax", x, last, keep_dims=True)
            powers = self.apply("Exp", self.apply("Sub", x, peak))
            self.apply("RealDiv", powers, self.apply("ReduceSum", powers, last, keep_dims=True))
        else:
            power = self.apply("ReduceMean", self.apply("Square", x), last, keep_dims=True)
            self.apply("Mul", x, self.apply("Rsqrt", self.apply("Add", power, self.dtype.type(0.01))))

    def select(self):
        x = self.recent()
        self.apply("SelectV2", self.apply("Greater", x, self.partner(x)), x, self.partner(x))

    def variable(self):
        """Every run starts it afresh, and only its last value is read, so no control edge is needed."""
        if self.depth:
            raise Unsuitable
        x = self.recent()
        step = self.fitted(self.pick(self.pool), x.array.shape)
        node = self.keep(make_node("Variable", self.name("variable")))
        node.update_output_desc(0, desc(x.array.shape, self.dtype.name))
        first = self.apply("Assign", Value(Port(node), x.arrays), x)
        self.pool = [value for value in self.pool if value is not first]
        self.apply("AssignAdd", first, step)

    def branch(self):
        values = [self.recent(), self.pick(self.pool)]
        branches = (self.body(values), self.body(values))
        condition = self.leaf(np.array(self.chance(0.5)))
        self.add(Case("If", [], None, subgraphs=branches, counts=(2,)), [condition, values])

    def loop(self):
        values, count = [self.recent(), self.pick(self.pool)], self.leaf(np.int32(self.rng.integers(4)))
        if self.chance(0.5):
            case = Case("For", [], None, subgraphs=(self.body(values, "For"),), counts=(2,))
            self.add(case, [self.constant(np.int32(0)), count, self.constant(np.int32(1)), values])
        else:
            cond = self.nested()
            counter, *_ = (cond.data(value.array) for value in (count, *values))
            subgraphs = (cond.graph.set_outputs([counter.port]), self.body(values, "While"))
            self.add(Case("While", [], None, subgraphs=subgraphs, counts=(3,)), [[count, *values]])

    def body(self, values, loop=None):
        """A subgraph whose results have the shapes of its arguments. A loop's takes a counter first."""
        inner = self.nested()
        counter = inner.data(np.int32(1)) if loop else None
        inner.pool = [inner.data(value.array) for value in values]
        inner.grow(7)
        results = [inner.fitted(inner.recent(), value.array.shape) for value in values]
        if loop == "While":
            results.insert(0, inner.apply("Sub", counter, np.int32(1)))
        return inner.graph.set_outputs([value.port for value in results])

    def nested(self):
        return Builder(self.rng, self.dtype, f"{self.graph.name}_{self.rng.integers(2**32)}", self.depth + 1)

    # Operands

    def recent(self):
        return self.pick(self.pool[-2:] if self.chance(0.7) else self.pool)

    def partner(self, x):
        """Something that broadcasts to `x`."""
        shape = x.array.shape
        others = [value for value in self.pool if value.array.shape in (shape, shape[-1:], (*shape[:-1], 1))]
        if others and self.chance(0.6):
            return self.pick(others)
        return self.leaf(self.pick([self.normal(()), self.normal(shape[-1:]), self.dtype.type(1)]))

    def stand_in(self, array):
        """An operand of a case of the suite. For a float it is, mostly, a value that the graph computes."""
        array = np.asarray(array)
        if array.dtype.name not in ("float16", "float32"):
            return self.leaf(array)
        if array.size and self.chance(0.7):
            return self.fitted(self.recent(), array.shape)
        with np.errstate(over="ignore"):
            return self.leaf(array.astype(self.dtype))

    def fitted(self, x, shape):
        if x.array.size != (size := math.prod(shape)):
            x = self.apply("Reshape", x, np.int32([-1]))
            if x.array.size < size:
                x = self.apply("Tile", x, np.int32([-(-size // x.array.size)]))
            x = self.apply("Slice", x, np.int32([0]), np.int32([size]))
        return x if x.array.shape == shape else self.apply("Reshape", x, np.int32(shape))

    def leaf(self, array):
        return self.data(array) if not self.depth and self.chance(0.3) else self.constant(array)

    def constant(self, array):
        array = np.asarray(array)
        node = self.keep(make_node("Const", self.name("const"), attrs={"value": ge.Tensor(array)}))
        return Value(Port(node), [array] * 3)

    def data(self, array):
        array = np.asarray(array)
        node = self.keep(make_node("Data", self.name("data"), attrs={"index": len(self.inputs)}))
        node.update_output_desc(0, ge.TensorDesc(array.shape, data_type=dtypes.from_numpy(array.dtype)))
        self.inputs.append(array.copy())
        return Value(Port(node), [array] * 3)

    # Nodes

    def apply(self, type, *operands, **attrs):
        values = [each if isinstance(each, Value) else self.constant(each) for each in operands]
        return self.add(Case(type, [], None, attrs=attrs), values)[0]

    def add(self, case, operands):
        if len(self.graph.nodes) >= self.limit:
            raise Unsuitable
        runs = [_alone(case, operands, twin) for twin in range(3)]
        outputs = [self.pushed(*arrays) for arrays in zip(*runs, strict=True)]
        node = self.keep(case.node(self.name(case.op), mapped(lambda value: value.port, operands)))
        # Alone, an operator that updates variables also returns those.
        values = [Value(Port(node, slot), outputs[slot]) for slot in range(len(node.output_descs))]
        self.made += values
        self.pool += [value for value in values if value.array.dtype == self.dtype and value.array.size]
        return values

    def pushed(self, array, above, below):
        if array.size > MAX_ELEMENTS or array.dtype.names:
            raise Unsuitable
        if not (is_close(above, array) and is_close(below, array)):
            raise Unsuitable
        if not is_inexact(array):
            return [array] * 3
        largest = np.abs(array.astype(complex)).max(initial=0)
        if not (largest == 0 or 1e-2 < largest < 1e3):
            raise Unsuitable
        push = PUSH.get(array.dtype.name, 2e-6) * largest * self.rng.choice([-1, 1], array.shape)
        return [
            array,
            np.asarray(above + push).astype(array.dtype),
            np.asarray(below - push).astype(array.dtype),
        ]

    def keep(self, node):
        if len(self.graph.nodes) >= self.limit:
            raise Unsuitable
        return self.graph.add_node(node)

    def name(self, stem):
        return f"{stem}_{len(self.graph.nodes)}"

    # Chance

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def shuffled(self, items):
        return [items[index] for index in self.rng.permutation(len(items))]

    def normal(self, shape, scale=1):
        return np.asarray(scale * self.rng.standard_normal(shape)).astype(self.dtype)


def _alone(case, operands, twin):
    fed = replace(case, inputs=mapped(lambda value: value.arrays[twin], operands))
    try:
        return [tensor.numpy() for tensor in ge.run(fed.graph(), fed.arrays, PLAIN)]
    except ge.GeError:
        raise Unsuitable from None
