"""Making complex numbers and taking them apart. The result's type follows from that of the input."""

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import PART_OF, Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

_WHOLE_OF = {part: whole for whole, part in PART_OF.items()}
_PARTS, _WHOLES = TensorType(_WHOLE_OF), TensorType(PART_OF)


def _joined(*, site: Site) -> Spec:
    (parts,) = infer.broadcast()(site=site)
    return parts.like(dtype=_WHOLE_OF.get(parts.dtype))


@reg_op(
    "Complex",
    Input("real", _PARTS),
    Input("imag", _PARTS),
    Output("out", _WHOLES),
    Attr("Tout", int, DataType.DT_COMPLEX64, inert=True),
    infer=_joined,
    same_type=("real", "imag"),
    kind="elementwise",
)
def join(real: Array, imag: Array, *, site: Site) -> Array:
    """real + imag * i."""
    # Multiplying an infinity by i would make the real part NaN.
    out = np.empty(site.output.shape, np.promote_types(real.dtype, np.complex64))
    out.real, out.imag = real, imag
    return out


def _part(input: Spec) -> Spec:
    return input.like(dtype=PART_OF.get(input.dtype))


_PORTS = Input("input", _WHOLES | _PARTS), Output("output", _PARTS)


@reg_op("Real", *_PORTS, Attr("Tout", int, DataType.DT_FLOAT, inert=True), infer=_part, kind="elementwise")
def real_part(input: Array) -> Array:
    """The real part of each number."""
    return input.real


@reg_op(
    "Imag", *_PORTS, Attr("Tout", DataType, DataType.DT_FLOAT, inert=True), infer=_part, kind="elementwise"
)
def imaginary_part(input: Array) -> Array:
    """The imaginary part of each number."""
    return input.imag
