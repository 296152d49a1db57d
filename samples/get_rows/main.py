"""Look up rows of a table, as an embedding does.

It writes its graph, inputs and output into the working directory.
"""

import numpy as np

import ge
from ge import DataType, Graph, TensorDesc, op


def build() -> Graph:
    table = op.Data("table").update_output_desc_y(TensorDesc([3, 2], data_type=DataType.DT_INT32))
    ids = op.Data("ids").update_output_desc_y(TensorDesc([3], data_type=DataType.DT_INT32))
    rows = op.GetRows("rows").set_input_table(table).set_input_indices(ids)
    return Graph("get_rows").set_inputs([table, ids]).set_outputs([rows])


def main() -> None:
    graph = build()
    table = ge.Tensor(np.array([[1, 2], [3, 4], [5, 6]], np.int32))
    ids = ge.Tensor(np.array([0, 1, 0], np.int32))
    print(f"table:\n{ge.format_tensor(table, rows=3, cols=2)}\nids:\n{ge.format_tensor(ids)}")

    outputs = ge.run(graph, [table, ids])

    print(f"rows:\n{ge.format_tensor(outputs[0], rows=3, cols=2)}")
    ge.save(graph, "graph.txt")
    ge.dump_io(".", graph, [table, ids], outputs)


if __name__ == "__main__":
    main()
