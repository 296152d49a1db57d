"""Recognising GELU, by erf or by tanh, where it is spelled out.

Exporters order the sums and products in many ways, so each side of the erf or the tanh is multiplied out, and
the polynomials are compared.
"""

import math
from collections import defaultdict
from typing import TypeAlias

from ...graph import DataType, Node, Port, dtypes
from .matching import DIVISIONS, float_node, is_like, operands, power, scalar
from .rewriting import Rewriter

# By the powers of x and of the gate, which is the erf or the tanh: the coefficient.
_Polynomial: TypeAlias = dict[tuple[int, int], float]

_X: _Polynomial = {(1, 0): 1}
_GATE: _Polynomial = {(0, 1): 1}
_RESULT: _Polynomial = {(1, 0): 0.5, (1, 1): 0.5}
_ARGUMENTS: dict[str, _Polynomial] = {
    "Erf": {(1, 0): math.sqrt(0.5)},
    "Tanh": {(1, 0): math.sqrt(2 / math.pi), (3, 0): 0.044715 * math.sqrt(2 / math.pi)},
}
_ARITHMETIC = ("Add", "Adds", "Mul", "Muls", "Pow", "Power", "Square", *DIVISIONS)
_DEPTH = 6
_TOLERANCE = 2.5  # in epsilons: constants are rounded to their type, and no further


def recognise_gelu(rewriter: Rewriter, gates: tuple[str, ...] = tuple(_ARGUMENTS)) -> None:
    for gate in rewriter.nodes(*gates):
        reader = rewriter.sole_reader(gate)
        if reader is None or reader.type not in ("Add", "Adds") or (x := _variable(rewriter, gate)) is None:
            continue
        node: Node | None = gate
        for _ in range(_DEPTH):
            if node is None or (node := rewriter.sole_reader(node)) is None:
                break
            found = _expanded(rewriter, Port(node), {x: _X, Port(gate): _GATE})
            if _is_close(found, _RESULT, rewriter.spec(x).dtype) and is_like(rewriter, x, Port(node)):
                rewriter.rewrite(
                    node, "GeluV2", [x], {"approximate": "tanh" if gate.type == "Tanh" else "none"}
                )
                break


def _variable(rewriter: Rewriter, gate: Node) -> Port | None:
    """The port of which the gate's argument is the right polynomial."""
    argument = port = operands(gate)[0]
    for _ in range(_DEPTH):
        if (node := float_node(rewriter, port, *_ARITHMETIC)) is None:
            return None
        # In a polynomial of x, every operand that is no constant leads to x.
        port = next((each for each in operands(node) if scalar(rewriter, each) is None), port)
        if _is_close(
            _expanded(rewriter, argument, {port: _X}), _ARGUMENTS[gate.type], rewriter.spec(argument).dtype
        ):
            return port
    return None


def _expanded(
    rewriter: Rewriter, port: Port, known: dict[Port, _Polynomial], depth: int = _DEPTH
) -> _Polynomial | None:
    if port in known:
        return known[port]
    if (number := scalar(rewriter, port)) is not None:
        return _constant(number)
    if not depth or (node := float_node(rewriter, port, *_ARITHMETIC)) is None:
        return None
    if raised := power(rewriter, port):
        base = _expanded(rewriter, raised[0], known, depth - 1)
        return _product(*[base] * int(raised[1])) if raised[1] in (2, 3) else None
    parts = [_expanded(rewriter, each, known, depth - 1) for each in operands(node)]
    if node.type in ("Adds", "Muls"):
        parts.append(_constant(rewriter.site(node).attrs["value"]))
    elif node.type in DIVISIONS:
        divisor = scalar(rewriter, operands(node)[1])
        parts[1] = _constant(1 / divisor) if divisor else None
    elif node.type not in ("Add", "Mul"):
        return None
    return _sum(*parts) if node.type in ("Add", "Adds") else _product(*parts)


def _constant(number: float) -> _Polynomial | None:
    """Only moderate and positive ones, with which nothing cancels or overflows on the way."""
    return {(0, 0): number} if 0.01 < number < 4 else None


def _sum(first: _Polynomial | None, second: _Polynomial | None) -> _Polynomial | None:
    if first is None or second is None:
        return None
    return {powers: first.get(powers, 0) + second.get(powers, 0) for powers in {*first, *second}}


def _product(*factors: _Polynomial | None) -> _Polynomial | None:
    total: _Polynomial = {(0, 0): 1}
    for factor in factors:
        if factor is None or len(factor) > 2:
            return None
        terms, total = total, defaultdict(float)
        for (a, b), left in terms.items():
            for (c, d), right in factor.items():
                total[a + c, b + d] += left * right
    return total


def _is_close(found: _Polynomial | None, wanted: _Polynomial, dtype: DataType) -> bool:
    if found is None or found.keys() != wanted.keys():
        return False
    tolerance = _TOLERANCE * float(dtypes.float_info(dtype).eps)
    return all(math.isclose(found[powers], wanted[powers], rel_tol=tolerance) for powers in wanted)
