"""Imported nodes say which ONNX node they came from."""

import pytest

from ...ops.case import random
from .models import check, one_node


@pytest.mark.parametrize("type", ["ReduceL1", "MeanVarianceNormalization"])
def test_the_parts_of_an_expansion_name_their_onnx_node(type, tmp_path):
    x = random(2, 3, 4, 5)
    model = one_node(f"y = {type} (a)", [x], 17)
    model.graph.node[0].name = "mine"
    parts = [node for node in check(model, tmp_path, [x]).nodes if node.name.startswith("mine/")]
    assert parts
    for node in parts:
        assert node.attrs["_datadump_original_op_names"] == ["mine"]
        assert node.attrs["_datadump_original_op_types"] == [type]
