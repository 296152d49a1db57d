"""Write a small ONNX classifier and a folder of raw images, for the walk through docs/atc.md."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

model = parser.parse_model("""
    <ir_version: 8, opset_import: ["": 13]>
    net (float[N, 3, 32, 32] image) => (float[N, 10] scores) {
        features = Conv <strides = [2, 2]> (image, filter)
        active = Relu (features)
        flat = Flatten (active)
        logits = MatMul (flat, weight)
        scores = Softmax (logits)
    }
""")
rng = np.random.default_rng(0)
for name, shape in {"filter": (8, 3, 3, 3), "weight": (8 * 15 * 15, 10)}.items():
    model.graph.initializer.append(numpy_helper.from_array(rng.standard_normal(shape, np.float32) / 10, name))
onnx.save(model, "net.onnx")

Path("images").mkdir(exist_ok=True)
for number in range(8):
    rng.integers(0, 256, (32, 32, 3), np.uint8).tofile(f"images/photo{number}.bin")
print("wrote net.onnx, and 8 images in images/")
