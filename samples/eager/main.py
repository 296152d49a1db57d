"""Route tokens to their two best experts, in the eager style of GE's Python package.

GE_RUN_DEVICE=npu runs it on the NPU emulation with no edit.
"""

from ge.es import GraphBuilder
from ge.es.all import MatMul, ReduceSum, Sigmoid, TopKV2
from ge.graph import DataType, DumpFormat, Graph, Tensor
from ge.session import Session


def build() -> Graph:
    builder = GraphBuilder("router")
    tokens, experts = builder.create_inputs(2)  # of any shape
    best = TopKV2(Sigmoid(MatMul(tokens, experts, transpose_x2=True)), 2)
    weights = best.values / ReduceSum(best.values, [-1], keep_dims=True)
    return builder.build_and_reset([best.indices, weights])


def main() -> None:
    graph = build()
    print(graph.dump_to_stream(DumpFormat.kReadable))

    tokens = Tensor([1, 0, 0, 1], data_type=DataType.DT_FLOAT, shape=[2, 2])
    experts = Tensor([2, -2, 0, 0, -2, 2], data_type=DataType.DT_FLOAT, shape=[3, 2])
    with Session() as session:
        session.add_graph(1, graph)
        chosen, weights = session.run_graph(1, [tokens, experts])
    for token, (indices, shares) in enumerate(zip(chosen.data, weights.data, strict=True)):
        print(f"token {token}: experts {indices} with weights {[round(share, 2) for share in shares]}")


if __name__ == "__main__":
    main()
