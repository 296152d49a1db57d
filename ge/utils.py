"""GE's `GeUtils`, under the module name that GE's programs import it from."""

from collections.abc import Sequence

from .compiler.inference import Inference
from .error import GeError, UnsupportedError
from .graph import Graph, Node
from .graph.graph import as_node
from .graph.order import run_order
from .session.feeding import reshape_inputs

__all__ = ["GeUtils"]


class GeUtils:
    @staticmethod
    def infer_shape(graph: Graph, input_shapes: Sequence[Sequence[int]]) -> None:
        """Give the inputs these shapes, and record every tensor's shape and type in its node's descs."""
        if not isinstance(graph, Graph):
            raise TypeError(f"expected a Graph, not {graph!r}")
        names = [node.name for node in graph.inputs]
        if len(input_shapes) != len(names):
            raise GeError(f"{graph} has {len(names)} inputs, but {len(input_shapes)} shapes were given")
        reshape_inputs(graph, dict(zip(names, input_shapes, strict=True)))
        for node, site in Inference(check_types=True).visit(graph).sites.items():
            descs, specs = (*node.input_descs, *node.output_descs), (*site.inputs, *site.outputs)
            for desc, spec in zip(descs, specs, strict=False):
                if spec is not None:
                    desc.set_data_type(spec.dtype).set_shape(spec.shape).set_origin_shape(spec.shape)

    @staticmethod
    def check_node_support_on_aicore(node: Node) -> tuple[bool, str]:
        """Whether the npu device's default chip would run the node on AI Core, and if not, why."""
        from .devices.npu.config import Config
        from .devices.npu.passes.placement import check_exists, why_ai_cpu, why_no_kernel
        from .devices.npu.passes.selection import Selection

        inference = Inference(check_types=True, lenient=True)
        for each in run_order([as_node(node)]):
            inference.visit_node(each)
        if (problem := inference.problems.get(as_node(node))) is not None:
            return False, str(problem)
        site, config = inference.sites[as_node(node)], Config.of({})
        try:
            check_exists(site, (), config.chip)
        except UnsupportedError as error:
            return False, str(error)
        reason, kernels = why_ai_cpu(site), Selection(site, config)
        if not kernels.is_guessed and site.node.type != "Cast":
            reason = None if kernels.has_kernel() else reason or why_no_kernel(site, config.chip)
        return reason is None, reason or ""
