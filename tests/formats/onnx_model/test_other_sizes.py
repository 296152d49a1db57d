"""A model that is run at another size than it declares agrees with ONNX Runtime at that size."""

import numpy as np
import onnx
import pytest

import ge
from ge.session.inputs import GraphFile

from .models import by_onnx_runtime, one_node

BODIES = [
    (3, "y = MaxPool <kernel_shape = [2, 2, 2], strides = [2, 2, 2]> (a)"),
    (2, 'y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], auto_pad = "SAME_LOWER"> (a)'),
    (2, "y = AveragePool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (a)"),
    (1, "y = GlobalAveragePool (a)"),
    (2, "y = Hardmax (a)"),
    (2, "y = ArgMax <axis = 2, select_last_index = 1> (a)"),
    (2, "y = Flatten <axis = 3> (a)"),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("axes", "body"), BODIES)
def test_a_model_is_imported_at_the_given_shape(axes, body, seed, tmp_path):
    generator = np.random.default_rng(seed)
    declared, x = (generator.random((1, 2, *generator.integers(4, 12, axes)), np.float32) for _ in range(2))
    onnx.save(one_node(body, [declared], 17), tmp_path / "model.onnx")
    (y,) = ge.run(GraphFile(str(tmp_path / "model.onnx"), {"a": x.shape}).graph, [x])
    (expected,) = by_onnx_runtime(one_node(body, [x], 17), [x])
    np.testing.assert_allclose(y.numpy(), expected, rtol=1e-5, strict=True)
