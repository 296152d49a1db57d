"""Giving a graph the inputs and outputs that options ask for. Sessions and `ge-run atc` share this."""

from collections.abc import Mapping, Sequence

from ...graph import Graph
from .inputs import convert_inputs, label_inputs
from .outputs import choose_outputs, convert_outputs
from .shapes import declare_shapes, input_shapes

__all__ = ["adapt", "input_shapes"]


def adapt(graph: Graph, options: Mapping[str, str], shapes: Mapping[str, Sequence[int]] = {}) -> None:
    """Rewrite `graph` by those of `options` that concern its interface. `shapes` override theirs."""
    choose_outputs(graph, options)
    label_inputs(graph, options)
    declare_shapes(graph, options, shapes)
    convert_inputs(graph, options)
    convert_outputs(graph, options)
