"""Fourier transforms and mel filters. ONNX keeps a number's real and imaginary parts along the last axis."""

import math

from ....graph import DataType
from ..builder import Dim, Value
from ..table import Call, maps
from ..types import data_type


def _length(x: Value) -> Value:
    return x.scalar().cast(DataType.DT_INT64)


def _transformed(type: str, x: Value) -> Value:
    """FFT or IFFT along the last axis but one, of rank 4. An imaginary part that `x` lacks is zero."""
    parts = x.op("PadV3", [0] * 7 + [1])
    y = parts.take(0, 3).op("Complex", parts.take(1, 3)).op(type)
    return x.builder.op("Pack", (y.op("Real"), y.op("Imag")), axis=3, N=2)


@maps("DFT")
def dft(
    call: Call,
    x: Value,
    dft_length: Value | None = None,
    given_axis: Value | None = None,
    *,
    inverse: int,
    onesided: int,
    axis: int = -2,
) -> Value:
    """The axis may be known only in the run, so those before it and those after it each become one."""
    builder, dims = call.builder, x.dims()
    at: Dim = _length(given_axis) if given_axis else axis
    before, size, after = dims.slice(0, at), dims.take(at), dims.slice(at + 1, -1)
    is_half_spectrum = inverse and onesided
    length = _length(dft_length) if dft_length else (size - 1) * 2 if is_half_spectrum else size
    outer, inner = (part.op("ReduceProd", [0]) for part in (before, after))
    signals = x.widened().reshape([outer, size, inner, dims.take(-1)]).op("Transpose", [0, 2, 1, 3])
    if is_half_spectrum:
        size = size.op("Minimum", length // 2 + 1)
        # Each frequency also stands for its mirror image, unless it is its own.
        is_own_mirror = (builder.arange(size) * 2).op("FloorMod", length) < 1
        signals = signals.slice(0, size, 2) * is_own_mirror.where(signals.like(0.5), 1).unsqueeze(1)
    padding = builder.vector([*[0] * 5, (length - size).op("Maximum", 0), 0, 0])
    y = _transformed("IFFT" if inverse else "FFT", signals.op("PadV3", padding).slice(0, length, 2))
    if is_half_spectrum:
        y = y.slice(0, 1, 3) * 2
    elif onesided:
        y = y.slice(0, length := length // 2 + 1, 2)
    shape = builder.concat([before, length.unsqueeze(0), after, [1 if is_half_spectrum else 2]])
    return y.op("Transpose", [0, 2, 1, 3]).reshape(shape).cast(x.dtype)


@maps("STFT")
def stft(
    call: Call,
    x: Value,
    frame_step: Value,
    window: Value | None = None,
    frame_length: Value | None = None,
    *,
    onesided: int,
) -> Value:
    builder, step = call.builder, _length(frame_step)
    length = _length(frame_length) if frame_length else window.dim(0) if window else x.dim(1)
    starts = builder.arange((builder.integer(x.dim(1)) - length) // step + 1) * step
    # PyTorch exports real signals with no axis for the parts.
    signals = x.unsqueeze(2) if x.has_rank and x.rank == 2 else x
    frames = signals.widened().take(starts.unsqueeze(1) + builder.arange(length), 1)
    y = _transformed("FFT", frames * window.widened().reshape([length, 1]) if window else frames)
    return (y.slice(0, length // 2 + 1, 2) if onesided else y).cast(x.dtype)


@maps("MelWeightMatrix")
def mel_weight_matrix(call: Call, *inputs: Value, output_datatype: int) -> Value:
    """Triangles whose corners are evenly spaced in mels, and then rounded down to whole frequency bins."""
    builder, bands, length = call.builder, _length(inputs[0]), _length(inputs[1])
    points, rate, *edges = (x.scalar().cast(DataType.DT_DOUBLE) for x in (length + 1, *inputs[2:]))
    low, high = ((hertz / 700).op("Log1p") for hertz in edges)
    mels = builder.arange(bands + 2).cast(low.dtype) * ((high - low) / (bands + 2).cast(low.dtype)) + low
    corners = (mels.op("Expm1") * 700 * points / rate).op("Floor")
    left, centre, right = corners.slice(0, -2), corners.slice(1, -1), corners.slice(2, None)
    distance = builder.arange(length // 2 + 1).cast(low.dtype).unsqueeze(1) - centre
    width = (distance < 0).where(centre - left, right - centre).clip(1, math.inf)
    return ((width - distance.op("Abs")).op("Relu") / width).cast(data_type(output_datatype))
