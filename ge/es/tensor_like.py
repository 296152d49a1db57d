"""GE's two functions for operands that may be numbers, which hand-written operator functions call."""

from .graph_builder import GraphBuilder, TensorHolder, TensorLike

__all__ = ["TensorLike", "convert_to_tensor_holder", "resolve_builder"]


def convert_to_tensor_holder(value: "TensorLike | None", owner_builder: GraphBuilder) -> TensorHolder | None:
    """A number or a list of numbers as a constant of the builder. A TensorHolder or None stays as it is."""
    if value is None or isinstance(value, TensorHolder):
        return value
    return TensorHolder(owner_builder, owner_builder.port_of(value))


def resolve_builder(*values: "TensorLike | GraphBuilder | None") -> GraphBuilder:
    """The first builder among the values, or the one that owns the first TensorHolder."""
    for value in values:
        if isinstance(value, GraphBuilder | TensorHolder):
            return value.get_owner_builder() if isinstance(value, TensorHolder) else value
    raise ValueError("no argument is a TensorHolder or a GraphBuilder, so there is no graph to add to")
