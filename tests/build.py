"""Short ways to write the graphs that tests need."""

import numpy as np

from ge import Graph, TensorDesc, op
from ge.graph import dtypes
from ge.registry import catalog


def desc(shape, dtype="float32"):
    return TensorDesc(shape, data_type=dtypes.parse(dtype))


def data(name, shape, dtype="float32", type="Data"):
    return getattr(op, type)(name).update_output_desc_y(desc(shape, dtype))


def const(value, dtype=None, name=None):
    return op.Const(name).set_attr_value(np.asarray(value, dtype))


def apply(type, *inputs, name=None, outputs=0, **attrs):
    """An operator on its inputs: each an operator, an (operator, output) pair, a list of those, or None."""
    built, definition = getattr(op, type)(name), catalog.require(type)
    for port, source in zip(definition.inputs, inputs, strict=False):
        if isinstance(source, list):
            getattr(built, f"create_dynamic_input_{port.name}")(len(source))
            for index, each in enumerate(source):
                getattr(built, f"set_dynamic_input_{port.name}")(index, *_pair(each))
        elif source is not None:
            getattr(built, f"set_input_{port.name}")(*_pair(source))
    for port in definition.outputs:
        if port.kind == "dynamic":
            getattr(built, f"create_dynamic_output_{port.name}")(outputs)
    for key, value in attrs.items():
        built.set_attr(key, value)
    return built


def graph(inputs, outputs, name="graph"):
    return Graph(name).set_inputs(inputs).set_outputs(outputs)


def lists(tensors):
    return [tensor.data for tensor in tensors]


def _pair(source):
    return source if isinstance(source, tuple) else (source,)
