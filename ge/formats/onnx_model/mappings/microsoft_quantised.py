"""The operators that ONNX Runtime's quantiser writes. Most dequantise, compute in float32 and quantise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ....error import GeError, UnsupportedError
from ....graph import DataType
from ..builder import Builder, Value
from ..table import Call, choose
from .activation import softmax
from .casting import centred, dequantize_linear, quantize_linear
from .control_flow import repeat
from .matrix import mat_mul
from .microsoft import maps_microsoft
from .pooling import average_pool

_POOL_ATTRS = ("auto_pad", "ceil_mode", "count_include_pad", "kernel_shape", "pads", "strides")
_IS_BACKWARD = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


def _in_floats(call: Call, compute: Callable[..., Value], count: int, inputs: Sequence[Any]) -> Value:
    """`inputs` has `count` tensors, each with its scale and zero point, and then those two of the result."""
    operands, result = inputs[: 3 * count], inputs[3 * count :]
    if len(result) not in (1, 2) or not all([*operands[0::3], *operands[1::3], result[0]]):
        raise GeError(f"it needs {count} tensors, and a scale and a zero point for each and for the result")
    scale, zero = result[0], result[1] if len(result) == 2 else None
    y = compute(*(dequantize_linear(call, *operands[at : at + 3]) for at in range(0, len(operands), 3)))
    return quantize_linear(call, y, scale, zero or operands[0].like(0))


@maps_microsoft("QLinearAdd", "QLinearMul", "QLinearSigmoid")
def q_linear_elementwise(call: Call, *inputs: Value | None) -> Value:
    type = call.type.removeprefix("QLinear")
    return _in_floats(call, partial(call.builder.op, type), 1 if type == "Sigmoid" else 2, inputs)


@maps_microsoft("QLinearLeakyRelu")
def q_linear_leaky_relu(call: Call, *inputs: Value | None, alpha: float = 0.01) -> Value:
    return _in_floats(call, lambda x: x.op("LeakyRelu", negative_slope=alpha), 1, inputs)


@maps_microsoft("QLinearSoftmax")
def q_linear_softmax(call: Call, *inputs: Value | None, opset: int, axis: int = -1) -> Value:
    return _in_floats(
        call, partial(softmax, replace(call, type="Softmax", version=opset), axis=axis), 1, inputs
    )


@maps_microsoft("QLinearConcat")
def q_linear_concat(call: Call, scale: Value, zero: Value, *parts: Value, axis: int) -> Value:
    return _in_floats(call, lambda *x: call.builder.concat(x, axis), len(parts) // 3, [*parts, scale, zero])


@maps_microsoft("QLinearGlobalAveragePool")
def q_linear_global_average_pool(call: Call, *inputs: Value | None, channels_last: int = 0) -> Value:
    def pool(x: Value) -> Value:
        axes = range(1, x.rank - 1) if channels_last else range(2, x.rank)
        return x.op("ReduceMean", list(axes), keep_dims=True)

    return _in_floats(call, pool, 1, inputs)


@maps_microsoft("QLinearAveragePool", like="AveragePool", also=_POOL_ATTRS)
def q_linear_average_pool(call: Call, *inputs: Value | None, channels_last: int = 0, **attrs: Any) -> Value:
    def pool(x: Value) -> Value:
        if not channels_last:
            return average_pool(call, x, **attrs)
        y = average_pool(call, x.op("Transpose", [0, x.rank - 1, *range(1, x.rank - 1)]), **attrs)
        return y.op("Transpose", [0, *range(2, x.rank), 1])

    return _in_floats(call, pool, 1, inputs)


@maps_microsoft("QGemm")
def q_gemm(
    call: Call,
    a: Value,
    a_scale: Value,
    a_zero: Value,
    b: Value,
    b_scale: Value,
    b_zero: Value,
    c: Value | None = None,
    scale: Value | None = None,
    zero: Value | None = None,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    """Without a scale for it, the result is a float."""
    a, b = (x.op("Transpose", [1, 0]) if turns else x for x, turns in ((a, transA), (b, transB)))
    total = centred(a, a_zero).op("MatMulV2", centred(b, b_zero))
    total, factor = (total + c if c else total).cast(DataType.DT_FLOAT), a_scale * alpha * b_scale
    return quantize_linear(call, total * (factor / scale), scale.like(1), zero) if scale else total * factor


@maps_microsoft("MatMulIntegerToFloat")
def mat_mul_integer_to_float(
    call: Call,
    a: Value,
    b: Value,
    a_scale: Value,
    b_scale: Value,
    a_zero: Value | None = None,
    b_zero: Value | None = None,
    bias: Value | None = None,
) -> Value:
    factor = a_scale.widened() * b_scale.widened()
    y = mat_mul(call, centred(a, a_zero), centred(b, b_zero)).cast(factor.dtype) * factor
    return (y + bias.widened() if bias else y).cast(a_scale.dtype)


@maps_microsoft("DynamicQuantizeMatMul")
def dynamic_quantize_mat_mul(
    call: Call, a: Value, b: Value, b_scale: Value, b_zero: Value | None = None, bias: Value | None = None
) -> Value:
    """`a` becomes uint8 over its own range, widened to hold zero."""
    low, high = (
        a.reshape([-1]).op(f"Reduce{end}", [0]).op(f"{end}imum", a.like(0)) for end in ("Min", "Max")
    )
    scale = (low < high).where((high - low) / 255, 1)
    zero = quantize_linear(call, 0 - low, scale)
    return mat_mul_integer_to_float(
        call, quantize_linear(call, a, scale, zero), b, scale, b_scale, zero, b_zero, bias
    )


@maps_microsoft("DynamicQuantizeLSTM")
def dynamic_quantize_lstm(
    call: Call,
    x: Value,
    w: Value,
    r: Value,
    bias: Value | None,
    lengths: Value | None,
    initial_h: Value | None,
    initial_c: Value | None,
    peepholes: Value | None,
    w_scale: Value,
    w_zero: Value,
    r_scale: Value,
    r_zero: Value,
    *,
    hidden_size: int,
    direction: str = "forward",
    input_forget: int = 0,
) -> list[Value]:
    """A loop, since the state is quantised anew at each step. Unlike LSTM's, the weights end in the gates."""
    if lengths or peepholes or input_forget:
        raise UnsupportedError("sequence_lens, peepholes and input_forget are not implemented")
    builder, zeros = call.builder, call.builder.vector([x.dim(1), hidden_size]).op("Fill", x.like(0))

    def run(way: int, is_backward: bool) -> list[Value]:
        own = bias and bias.take(way).reshape([2, -1]).op("ReduceSum", [0])
        shares = dynamic_quantize_mat_mul(call, x, w.take(way), w_scale.take(way), w_zero.take(way), own)
        shares = shares.op("ReverseV2", [0]) if is_backward else shares
        recurrence = [each.take(way) for each in (r, r_scale, r_zero)]

        def step(inner: Builder, number: Value, state: list[Value]) -> list[Value]:
            gates = dynamic_quantize_mat_mul(
                replace(call, builder=inner), state[0], *map(inner.local, recurrence)
            )
            gates += inner.local(shares).take(number)
            i, o, f, new = inner.node("Split", 1, gates, num_split=4, output_count=4)
            c = f.op("Sigmoid") * state[1] + i.op("Sigmoid") * new.op("Tanh")
            h = o.op("Sigmoid") * c.op("Tanh")
            return [h, c, h]

        initial = [each.take(way) if each else zeros for each in (initial_h, initial_c)]
        h, c, y = repeat(builder, step, builder.integer(x.dim(0)), initial)
        return [y.op("ReverseV2", [0]) if is_backward else y, h, c]

    ways = [run(*each) for each in enumerate(choose("direction", direction, _IS_BACKWARD))]
    return [
        builder.op("Pack", parts, axis=axis, N=len(parts))
        for parts, axis in zip(zip(*ways, strict=True), (1, 0, 0), strict=True)
    ]
