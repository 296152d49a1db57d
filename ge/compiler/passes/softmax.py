"""Recognising a softmax that is spelled `exp(x - max(x)) / sum(exp(x - max(x)))`.

Without the maximum it is left alone: that form overflows where a softmax does not.
"""

from ...graph import Port
from .matching import DIVISIONS, float_node, operands, quotient, reduction
from .rewriting import Rewriter

_PLAIN_EXP = {"base": -1, "scale": 1, "shift": 0}


def recognise_softmax(rewriter: Rewriter) -> None:
    for node in rewriter.nodes("Mul", *DIVISIONS):
        if (parts := quotient(rewriter, Port(node))) is None:
            continue
        weights, total = parts
        exp = float_node(rewriter, weights, "Exp")
        if exp is None or rewriter.site(exp).attrs != _PLAIN_EXP:
            continue
        if (shifted := float_node(rewriter, exp.inputs[0], "Sub")) is None:
            continue
        x, peak = operands(shifted)
        summed = reduction(rewriter, total, "ReduceSum")
        if summed is None or summed[0] != weights or reduction(rewriter, peak, "ReduceMax") != (x, summed[1]):
            continue
        if rewriter.spec(x).shape == rewriter.spec(Port(node)).shape:
            rewriter.rewrite(node, "SoftmaxV2", [x], {"axes": summed[1]})
