"""Recurrent layers."""

from dataclasses import replace
from typing import Any

from ..builder import Value
from ..table import Call, maps

# The inputs that `layout` applies to: x and the initial states.
_BATCHED = (0, 5, 6)


@maps("GRU", "LSTM")
def recurrent(
    call: Call,
    *inputs: Value | None,
    direction: str,
    activations: list[str] | None = None,
    clip: float = -1.0,
    hidden_size: int | None = None,
    input_forget: int = 0,
    layout: int = 0,
    linear_before_reset: int = 0,
) -> list[Value]:
    """With `layout`, the batch comes first in ONNX. It never does in GE."""
    if layout:
        inputs = tuple(
            x.op("Transpose", [1, 0, 2]) if x and at in _BATCHED else x for at, x in enumerate(inputs)
        )
    recurrence = inputs[2]
    assert recurrence is not None
    own: dict[str, Any] = {"linear_before_reset": linear_before_reset}
    if call.type == "LSTM":
        own = {"input_forget": input_forget}
    y, *states = call.builder.node(
        f"Common{call.type}",
        *inputs,
        activations=activations or [],
        clip=clip,
        direction=direction,
        hidden_size=hidden_size or recurrence.shape[-1],
        **own,
    )
    if layout:
        return [y.op("Transpose", [2, 0, 1, 3]), *(state.op("Transpose", [1, 0, 2]) for state in states)]
    return [y, *states]


@maps("RNN")
def rnn(
    call: Call,
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    *others: Value | None,
    activations: list[str],
    direction: str,
    layout: int = 0,
    clip: float = -1.0,
    hidden_size: int | None = None,
) -> list[Value]:
    """GE has no such layer. It is a GRU whose update gate is always 0, and whose reset gate is always 1."""
    builder, ways = call.builder, 2 if direction == "bidirectional" else 1
    size = hidden_size or r.shape[-1]
    zeros = x.like([[0] * size] * ways)
    own, recurrent_own = (b.slice(0, size, 1), b.slice(size, None, 1)) if b else (zeros, zeros)
    b = builder.concat([zeros, zeros + 1, own, zeros, zeros, recurrent_own], 1)
    r = r / clip if 0 < clip < 1 else r  # the reset gate is clipped too
    w, r = (each.op("PadV3", [0, 0, 2 * size, 0, 0, 0]) for each in (w, r))
    return recurrent(
        replace(call, type="GRU"),
        *(x, w, r, b, *others),
        activations=[name for each in activations[:ways] for name in ("Relu", each)],
        clip=clip,
        direction=direction,
        hidden_size=size,
        layout=layout,
    )
