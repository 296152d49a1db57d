"""Recurrent layers. As in ONNX, x is [steps, batch, features], and each weight leads with the direction."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, reg_op

from ..math.matrix import multiply

_Activation: TypeAlias = Callable[[Array], Array]
# From a direction, its activations, x's share of the gates and the state to the new state, output first.
_Cell: TypeAlias = Callable[[int, Sequence[_Activation], Array, Sequence[Array]], list[Array]]

_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
_ACTIVATIONS: dict[str, _Activation] = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
}


def _rule(gates: int, x: Spec, *, direction: str, hidden_size: int, site: Site) -> list[Spec]:
    steps, batch, features = x.dims if x.has_rank and x.rank == 3 else [UNKNOWN_DIM] * 3
    ways, width = len(_DIRECTIONS[direction]), gates * hidden_size
    state = (ways, batch, hidden_size)
    needed = {
        "x": (steps, batch, features),
        "w": (ways, width, features),
        "r": (ways, width, hidden_size),
        "b": (ways, 2 * width),
        "sequence_lens": (batch,),
        "initial_h": state,
        "initial_c": state,
        "p": (ways, 3 * hidden_size),
    }
    for (name, shape), given in zip(needed.items(), site.inputs, strict=False):
        if given is not None and not fits(given.shape, shape):
            raise GeError(f"{name} is {given}, but must have the shape {list(shape)}")
    return [Spec(x.dtype, (steps, *state)), *[Spec(x.dtype, state)] * (gates - 2)]


def backward_ways(site: Site) -> list[bool]:
    """For each direction, whether it runs from the last step to the first."""
    return _DIRECTIONS[site.attrs["direction"]]


def _activations(names: Sequence[str], usual: Sequence[str], ways: int) -> list[_Activation]:
    names = [name.lower() for name in names or [*usual] * ways]
    if len(names) != len(usual) * ways:
        raise GeError(f"activations is {names}, but must have {len(usual)} entries for each direction")
    if not set(names) <= set(_ACTIVATIONS):
        raise UnsupportedError(f"activations is {names}, but each must be one of {', '.join(_ACTIVATIONS)}")
    return [_ACTIVATIONS[name] for name in names]


def _unroll(
    cell: _Cell,
    usual: Sequence[str],
    inputs: Sequence[Array],
    lengths: Array | None,
    initial: Sequence[Array | None],
    site: Site,
) -> list[Array]:
    """Run `cell` over the steps. Past a sequence's length the state stays, and the output is zero."""
    x, w, bias = inputs
    steps, ways, batch, _ = site.output.shape
    lengths = np.full(batch, steps) if lengths is None else lengths
    if not np.all((lengths >= 0) & (lengths <= steps)):
        raise GeError(f"sequence_lens is {lengths.tolist()}, but x has {steps} steps")
    activations = _activations(site.attrs["activations"], usual, ways)
    y = np.zeros(site.output.shape, x.dtype)
    states = [np.zeros(y.shape[1:], x.dtype) if each is None else each.copy() for each in initial]
    for way, is_backward in enumerate(backward_ways(site)):
        own, shares = activations[way * len(usual) :][: len(usual)], multiply(x, w[way].T) + bias[way]
        for step in range(steps)[:: -1 if is_backward else 1]:
            live = step < lengths
            new = cell(way, own, shares[step], [state[way] for state in states])
            y[step, way, live] = new[0][live]
            for state, value in zip(states, new, strict=True):
                state[way, live] = value[live]
    return [y, *states]


def biases(b: Array | None, w: Array) -> list[Array]:
    """Those that go with `w`, and those that go with `r`."""
    return [np.zeros(w.shape[:2], w.dtype)] * 2 if b is None else np.split(b, 2, -1)


def _clipped(x: Array, clip: float) -> Array:
    return np.clip(x, -clip, clip) if clip > 0 else x


_INPUTS = (
    *(Input(name, TensorType.FLOAT) for name in ("x", "w", "r")),
    OptionalInput("b", TensorType.FLOAT),
    OptionalInput("sequence_lens", TensorType.INDEX),
    OptionalInput("initial_h", TensorType.FLOAT),
)
_ATTRS = (
    Attr("activation_alpha", list[float], [], inert=True),  # no activation here takes a parameter
    Attr("activation_beta", list[float], [], inert=True),
    Attr("activations", list[str], []),
    Attr("clip", float, -1.0),
    Attr("direction", str, "forward", choices=tuple(_DIRECTIONS)),
    Attr("hidden_size", int),
)


@reg_op(
    "CommonLSTM",
    *_INPUTS,
    OptionalInput("initial_c", TensorType.FLOAT),
    OptionalInput("p", TensorType.FLOAT),
    *(Output(name, TensorType.FLOAT) for name in ("y", "y_h", "y_c")),
    *_ATTRS,
    Attr("input_forget", int, 0),
    infer=partial(_rule, 4),
    kind="recurrent",
)
def lstm(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    p: Array | None,
    *,
    activations: list[str],
    clip: float,
    input_forget: int,
    site: Site,
) -> list[Array]:
    """Long short-term memory. The gates are stored as input, output, forget, cell; `p` has peepholes."""

    def cell(way: int, functions: Sequence[_Activation], share: Array, state: Sequence[Array]) -> list[Array]:
        (gate, candidate, squash), (h, c) = functions, state
        i, o, f, new = np.split(share + multiply(h, r[way].T), 4, -1)
        peep_i, peep_o, peep_f = (0, 0, 0) if p is None else np.split(p[way], 3)
        i = gate(_clipped(i + peep_i * c, clip))
        f = 1 - i if input_forget else gate(_clipped(f + peep_f * c, clip))
        c = f * c + i * candidate(_clipped(new, clip))
        return [gate(_clipped(o + peep_o * c, clip)) * squash(c), c]

    inputs = (x, w, np.add(*biases(b, w)))
    return _unroll(cell, ("sigmoid", "tanh", "tanh"), inputs, sequence_lens, (initial_h, initial_c), site)


@reg_op(
    "CommonGRU",
    *_INPUTS,
    *(Output(name, TensorType.FLOAT) for name in ("y", "y_h")),
    *_ATTRS,
    Attr("linear_before_reset", int, 0),
    infer=partial(_rule, 3),
    kind="recurrent",
)
def gru(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    sequence_lens: Array | None,
    initial_h: Array | None,
    *,
    activations: list[str],
    clip: float,
    linear_before_reset: int,
    site: Site,
) -> list[Array]:
    """A gated recurrent unit. The gates are stored as update, reset, hidden."""
    w_bias, r_bias = biases(b, w)

    def cell(way: int, functions: Sequence[_Activation], share: Array, state: Sequence[Array]) -> list[Array]:
        (gate, candidate), (h,) = functions, state
        update, reset, new = np.split(share, 3, -1)

        def recurrent(part: int, h: Array) -> Array:
            return multiply(h, np.split(r[way], 3)[part].T) + np.split(r_bias[way], 3)[part]

        update, reset = (
            gate(_clipped(own + recurrent(part, h), clip)) for part, own in enumerate((update, reset))
        )
        new = new + (reset * recurrent(2, h) if linear_before_reset else recurrent(2, reset * h))
        return [(1 - update) * candidate(_clipped(new, clip)) + update * h]

    return _unroll(cell, ("sigmoid", "tanh"), (x, w, w_bias), sequence_lens, (initial_h,), site)
