"""Scatter two complex numbers into a row, as a program for GE's operator classes would.

It writes its graph, inputs and output into the working directory.
"""

import numpy as np

import ge
from ge import DataType, Format, GeApi, Graph, Session, TensorDesc, op


def placeholder(name: str, shape: list[int], data_type: DataType) -> op.Data:
    desc = TensorDesc(shape, Format.FORMAT_ND, data_type)
    return op.Data(name).update_input_desc_x(desc).update_output_desc_y(desc)


def build() -> Graph:
    data = placeholder("data", [1, 5], DataType.DT_COMPLEX64)
    indices = placeholder("indices", [1, 2], DataType.DT_INT64)
    updates = placeholder("updates", [1, 2], DataType.DT_COMPLEX64)
    scatter = op.ScatterElements("scatter").set_attr_axis(1)
    scatter.set_input_data(data).set_input_indices(indices).set_input_updates(updates)
    return (
        Graph("tc_ge_irrun_test_scatter_elements").set_inputs([data, indices, updates]).set_outputs([scatter])
    )


def main() -> None:
    graph = build()
    inputs = [
        np.array([[1 + 1j, 2 + 2j, 3 + 3j, 4 + 4j, 5 + 5j]], np.complex64),
        np.array([[1, 3]], np.int64),
        np.array([[10 - 1j, 20 - 2j]], np.complex64),
    ]

    GeApi.ge_initialize({"ge.exec.deviceId": "0", "ge.graphRunMode": "1"})
    with Session() as session:
        session.add_graph(0, graph)
        outputs = session.run_graph(0, inputs)
    GeApi.ge_finalize()

    ge.save(graph, "graph.txt")
    ge.dump_io(".", graph, inputs, outputs)
    for index, value in enumerate(outputs[0].numpy().flat):
        print(f"result[{index}] is: ({value.real:f}, {value.imag:f})")


if __name__ == "__main__":
    main()
