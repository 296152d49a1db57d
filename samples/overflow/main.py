"""A float32 graph that is right on numpy, overflows in the float16 that Ascend runs it in, and is mended.

It writes its graph, input and golden output into the working directory.
"""

from pathlib import Path

import numpy as np

import ge
from ge import Graph, TensorDesc, op
from ge.devices.npu import collect_findings

NPU = {"ge.run.device": "npu", "ge.exec.precision_mode": "force_fp16"}
KEEP_DTYPE = {"ge.run.keepDtype": str(Path(__file__).with_name("keep_dtype.txt"))}
TRIALS = {
    "numpy": {"ge.run.device": "numpy"},
    "Ascend310P3": {**NPU, "ge.socVersion": "Ascend310P3"},
    "Ascend910B2": {**NPU, "ge.socVersion": "Ascend910B2"},
    "Ascend910B2 with keep_dtype.txt": {**NPU, **KEEP_DTYPE},
}


def build() -> Graph:
    signal = op.Data("signal").update_output_desc_y(TensorDesc([4]))
    amplified = op.Muls("amplified").set_input_x(signal).set_attr_value(10)
    power = op.Square("power").set_input_x(amplified)
    return Graph("overflow").set_inputs([signal]).set_outputs([power])


def main() -> None:
    graph, signal = build(), np.array([0.5, -2, 30, 8], np.float32)
    for name, options in TRIALS.items():
        with collect_findings() as findings:
            outputs = ge.run(graph, [signal], options)
        print(f"{name}: {ge.format_tensor(outputs[0])}")
        for finding in findings:
            print(f"  {finding}")
        if name == "numpy":
            ge.save(graph, "graph.txt")
            ge.dump_io(".", graph, [signal], outputs)


if __name__ == "__main__":
    main()
