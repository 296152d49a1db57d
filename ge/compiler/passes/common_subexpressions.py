"""Computing once what several nodes compute from the same inputs."""

from collections.abc import Hashable

from ...graph import Node, Port
from ...registry import Spec
from ...registry.spec import SMALL
from .rewriting import Rewriter


def merge_common_subexpressions(rewriter: Rewriter) -> None:
    first: dict[Hashable, Node] = {}
    for node in rewriter.nodes():
        if not node.inputs:
            continue
        site = rewriter.site(node)
        inputs = tuple(map(_operand_key, node.inputs, site.inputs))
        outputs = tuple((spec.dtype, spec.shape, spec.format) for spec in site.outputs)
        # Kernels read undeclared attributes too. `repr` tells -0.0 from 0.0, and `==` tells tensors apart.
        earlier = first.setdefault((node.type, inputs, outputs, repr(_settings(node))), node)
        if earlier is not node and rewriter.is_rewritable(earlier) and _are_alike(earlier, node):
            for old, new in zip(node.outputs, earlier.outputs, strict=True):
                if rewriter.is_rewritable(node):
                    rewriter.replace(old, new)


def _operand_key(port: Port | None, spec: Spec | None) -> Hashable:
    """Exporters write a small constant again for each reader, so those are compared by value."""
    if spec is None:
        return None
    if spec.value is not None and spec.size <= SMALL:
        return spec.dtype, spec.shape, spec.format, spec.value.tobytes()
    return port, spec.format


def _are_alike(first: Node, second: Node) -> bool:
    return (_settings(first), first.input_names) == (_settings(second), second.input_names)


def _settings(node: Node) -> dict[str, object]:
    """The attributes, without those that only say where the node came from."""
    return {key: value for key, value in node.attrs.items() if not key.startswith("_datadump_original_op_")}
