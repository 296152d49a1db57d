"""Small ONNX models for the tests of `ge-run atc`."""

import onnx
from onnx import parser


def write_model(text, path="m.onnx"):
    """Each node is named `<operator>_<position>`, as PyTorch's exporter did."""
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> m {text}')
    for position, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{position}"
    onnx.save(model, path)


def line(*flags, model="m.onnx"):
    return ["atc", f"--model={model}", "--framework=5", "--output=out/m", *flags]
