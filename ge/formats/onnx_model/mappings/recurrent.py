"""Recurrent layers."""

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
