"""Complex numbers: making them, taking them apart, and their Fourier transforms."""

from collections.abc import Callable

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import PART_OF, Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.elementwise import as_float, floating, unary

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


@reg_op("Conj", Input("input", _WHOLES), Output("output", _WHOLES), infer=infer.like(), kind="elementwise")
def conjugate(input: Array) -> Array:
    """The complex conjugate of each number."""
    return np.conj(input)


@reg_op(
    "AngleV2",
    *unary(TensorType.ORDINARY, TensorType.FLOAT),
    infer=lambda x: floating(_part(x)),
    kind="elementwise",
)
def angle(x: Array) -> Array:
    """The angle of each number in radians. For a real number that is pi if it is negative, else 0."""
    return np.angle(x if np.iscomplexobj(x) else as_float(x) + 0.0)  # the sum makes -0 positive


def _fourier(transform: Callable[..., Array], rank: int, summary: str) -> Callable[[Array], Array]:
    def kernel(x: Array) -> Array:
        if x.ndim < rank:
            raise GeError(f"x has rank {x.ndim}, but needs at least {rank}")
        return transform(x, axes=range(-rank, 0)) if x.size else x

    kernel.__doc__ = summary
    return kernel


for _type, _transform, _rank, _summary in (
    ("FFT", np.fft.fftn, 1, "The discrete Fourier transform over the last axis."),
    ("FFT2D", np.fft.fftn, 2, "The discrete Fourier transform over the last two axes."),
    ("IFFT", np.fft.ifftn, 1, "The inverse of FFT."),
    ("IFFT2D", np.fft.ifftn, 2, "The inverse of FFT2D."),
):
    reg_op(_type, *unary(_WHOLES), infer=infer.like(), kind="reduction")(
        _fourier(_transform, _rank, _summary)
    )
