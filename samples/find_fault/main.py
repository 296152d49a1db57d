"""Find the operator that makes a network's numbers wrong: dump, compare, locate, extract.

The faulty chip is played by a device with a bug in one node: a matmul that works in blocks of 16 columns, and
forgets the last, partial one. Everything is written into the working directory.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import ge
from ge import Graph, TensorDesc, op

TOKENS, WIDTH, HIDDEN, BLOCKS = 48, 32, 72, 4
BUGGY_NODE = "block2/up"


def build(random: np.random.Generator) -> Graph:
    """A stack of residual feed-forward blocks."""

    def linear(name: str, x: Any, rows: int, columns: int) -> Any:
        weight = (random.standard_normal((rows, columns)) / np.sqrt(rows)).astype(np.float32)
        return op.MatMul(name).set_input_x1(x).set_input_x2(op.Const(f"{name}/weight").set_attr_value(weight))

    x = tokens = op.Data("tokens").update_output_desc_y(TensorDesc([TOKENS, WIDTH]))
    for block in (f"block{number}" for number in range(BLOCKS)):
        up = linear(f"{block}/up", x, WIDTH, HIDDEN)
        down = linear(f"{block}/down", op.Gelu(f"{block}/gelu").set_input_x(up), HIDDEN, WIDTH)
        x = op.Tanh(f"{block}/tanh").set_input_x(op.Add(f"{block}/add").set_input_x1(x).set_input_x2(down))
    return Graph("network").set_inputs([tokens]).set_outputs([x])


class BuggyChip(ge.Device):
    def kernel(self, site: ge.Site, default: Callable[..., Sequence[Any]]) -> Callable[..., Sequence[Any]]:
        def forgetful(*operands: Any) -> Sequence[Any]:
            product = np.array(default(*operands)[0])
            product[:, HIDDEN // 16 * 16 :] = 0
            return [product]

        return forgetful if site.node.name == BUGGY_NODE else default


def run_and_dump(graph: Graph, tokens: Any, folder: str, options: dict[str, str]) -> None:
    Path(folder).mkdir(exist_ok=True)
    ge.run(graph, [tokens], {"ge.exec.enableDump": "1", "ge.exec.dumpPath": folder, **options})


def main() -> None:
    random = np.random.default_rng(0)
    graph, tokens = build(random), random.standard_normal((TOKENS, WIDTH), np.float32)
    ge.save(graph, "network.air")

    print("1. Dump every operator, on the chip and in float64")
    ge.register_device("buggy", BuggyChip)
    run_and_dump(graph, tokens, "chip_dump", {"ge.run.device": "buggy"})
    run_and_dump(graph, tokens, "golden_dump", {"ge.run.device": "numpy", "ge.run.float64": "1"})

    print("\n2. Compare: everything after the fault is wrong too")
    comparison = ge.compare("chip_dump", "golden_dump")
    print("failing:", *(tensor.node for tensor in comparison.tensors if not tensor.passed))

    print("\n3. Locate: replay each node on the chip's own inputs")
    location = ge.locate(graph, "chip_dump")
    print(location)

    print("\n4. Extract the node, and run it by itself")
    (file,) = location.extract("fault")
    print(f"ge-run {file} --golden {file.parent / 'device'}")


if __name__ == "__main__":
    main()
