"""Reading what a node does, where several operators can express it."""

from ...graph import Node, Port, dtypes
from .rewriting import Rewriter

TRANSPOSES = ("Transpose", "TransposeD")
RESHAPES = (
    "Reshape",
    "Flatten",
    "FlattenV2",
    "Squeeze",
    "SqueezeV3",
    "Unsqueeze",
    "UnsqueezeV3",
    "ExpandDims",
)
DIVISIONS = ("Div", "RealDiv")


def operands(node: Node) -> list[Port]:
    return [port for port in node.inputs if port is not None]


def scalar(rewriter: Rewriter, port: Port) -> float | None:
    """The value of a real constant with one element."""
    spec = rewriter.spec(port)
    is_real = dtypes.is_float(spec.dtype) or dtypes.is_integer(spec.dtype)
    return float(spec.item()) if spec.value is not None and spec.size == 1 and is_real else None


def permutation(rewriter: Rewriter, node: Node) -> list[int] | None:
    """The order in which a transpose takes its input's axes, if that is known at compile time."""
    site = rewriter.site(node)
    if node.type == "Transpose" and site.input("perm").value is None:
        return None
    order = site.input("perm").values() if node.type == "Transpose" else site.attrs["perm"]
    return [axis % len(order) for axis in order]


def float_node(rewriter: Rewriter, port: Port | None, *types: str) -> Node | None:
    """The producer of a port, if it is rewritable, of one of these types, and in one of `fused_types`."""
    node = rewriter.producer(port, *types)
    if node is None or rewriter.site(node).output.dtype not in rewriter.fused_types:
        return None
    return node


def reduction(rewriter: Rewriter, port: Port, kind: str) -> tuple[Port, list[int]] | None:
    """If a float reduction of this kind gives the port and keeps its rank: its input and its axes."""
    if (node := float_node(rewriter, port, kind, f"{kind}D")) is None:
        return None
    x = operands(node)[0]
    before, after = rewriter.spec(x).shape, rewriter.spec(port).shape
    if len(before) != len(after) or before == after or 0 in before:
        return None
    return x, [axis for axis, dim in enumerate(before) if dim != after[axis]]


def quotient(rewriter: Rewriter, port: Port) -> tuple[Port, Port] | None:
    """The dividend and the divisor, of a division or of a product with a reciprocal."""
    if node := float_node(rewriter, port, *DIVISIONS):
        dividend, divisor = operands(node)
        return dividend, divisor
    for dividend, other in both_orders(float_node(rewriter, port, "Mul")):
        if (inverted := reciprocal_of(rewriter, other)) is not None:
            return dividend, inverted
    return None


def reciprocal_of(rewriter: Rewriter, port: Port) -> Port | None:
    if node := float_node(rewriter, port, "Reciprocal"):
        return node.inputs[0]
    node = float_node(rewriter, port, *DIVISIONS)
    return node.inputs[1] if node and scalar(rewriter, operands(node)[0]) == 1 else None


def power(rewriter: Rewriter, port: Port) -> tuple[Port, float] | None:
    """The base and the exponent, of a port that holds a constant power of another."""
    fixed = {"Square": 2, "Sqrt": 0.5, "Rsqrt": -0.5}
    if (node := float_node(rewriter, port, "Pow", "Power", "Mul", *fixed)) is None:
        return None
    base, *rest = operands(node)
    attrs = rewriter.site(node).attrs
    exponent: float | None = fixed.get(node.type)
    if node.type == "Pow":
        exponent = scalar(rewriter, rest[0])
    elif node.type == "Mul" and rest == [base]:
        exponent = 2
    elif node.type == "Power" and (attrs["scale"], attrs["shift"]) == (1, 0):
        exponent = attrs["power"]
    return None if exponent is None else (base, exponent)


def both_orders(node: Node | None) -> list[tuple[Port, Port]]:
    """The operands of a node that commutes, in both orders."""
    if node is None:
        return []
    first, second = operands(node)
    return [(first, second), (second, first)]


def is_like(rewriter: Rewriter, first: Port, second: Port) -> bool:
    """Whether two ports have one type and one shape."""
    a, b = rewriter.spec(first), rewriter.spec(second)
    return (a.dtype, a.shape) == (b.dtype, b.shape)
