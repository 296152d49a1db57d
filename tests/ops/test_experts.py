"""What the expert operators do beyond their values: memory, stored weights and ties."""

import tracemalloc

import numpy as np
import pytest

import ge
from ge.compiler.inference import Inference
from ge.registry import Spec

from .case import Application, bf16, f32, random
from .cases.experts.grouped_matmul import BY_COUNTS, inputs


def product(x, weight, counts, **attrs):
    return Application(
        "GroupedMatmul", inputs(x, weight, np.int64(counts)), attrs=BY_COUNTS | attrs, counts=(1,)
    )


def test_weights_are_widened_one_expert_at_a_time():
    weight = np.ones((32, 128, 256), bf16)
    case = product(np.ones((32, 128), bf16), weight, [1] * 32)
    graph, options = case.graph(), {"ge.run.kernels": "reference"}
    ge.run(graph, case.arrays, options)
    tracemalloc.start()
    (y,) = ge.run(graph, case.arrays, options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (y.numpy() == 128).all()
    assert peak < weight.nbytes / 4


@pytest.mark.filterwarnings("ignore::ge.devices.npu.FindingWarning")
@pytest.mark.parametrize("options", [{}, {"ge.run.device": "npu", "ge.graphRunMode": "1"}])
def test_weights_may_arrive_in_fractal_nz(options, tmp_path):
    x, weight = (random(*shape, dtype=np.int8, low=-9, high=9) for shape in ((3, 32), (2, 32, 64)))
    case = product(x, weight, [1, 2], dtype=2)
    graph, marked = case.graph(), ge.TensorDesc([], ge.Format.FORMAT_FRACTAL_NZ, ge.DataType.DT_INT8)
    graph.inputs[1].update_output_desc(
        0, marked.set_origin_shape(weight.shape).set_origin_format(ge.Format.FORMAT_ND)
    )
    graph.inputs[1].attrs["_enable_storage_format_spread"] = False
    ge.save(graph, tmp_path / "model.air")
    tiles = weight.reshape(2, 2, 16, 2, 32).transpose(0, 3, 1, 2, 4)
    (y,) = ge.run(ge.load(tmp_path / "model.air"), [x, tiles, *case.arrays[2:]], options)
    np.testing.assert_array_equal(y.numpy(), np.einsum("rk,rkn->rn", x.astype(int), weight[[0, 1, 1]]))


GROUPS = {"k": 2, "group_count": 3, "norm_type": 1}


@pytest.mark.parametrize(
    ("type", "attrs", "logits", "found", "is_right"),
    [
        ("MoeGatingTopKSoftmax", {"k": 2}, [1, 3, 1, 0], [1, 2], True),
        ("MoeGatingTopKSoftmax", {"k": 2}, [1, 3, 1, 0], [2, 1], False),
        ("MoeGatingTopKSoftmax", {"k": 2}, [3, 3, 1, 0], [1, 1], False),
        ("MoeGatingTopKSoftmaxV2", {"k": 2, "renorm": 1}, [1, 3, 1, 0], [1, 3], False),
        ("MoeGatingTopKSoftmaxV2", {"k": 2, "renorm": 1}, [3, 3, 1, 0], [1, 0], True),
        ("MoeGatingTopK", GROUPS, [2, 1, 0, 2, 1, 1], [3, 2], True),
        ("MoeGatingTopK", GROUPS, [2, 1, 0, 2, 1, 1], [3, 0], False),
        ("MoeGatingTopK", GROUPS, [2, 1, 0, 2, 1, 1], [4, 5], False),
        ("MoeGatingTopK", GROUPS, [19, 20, 0, 2, 1, 1], [0, 1], True),  # float32 makes both sigmoids 1
    ],
)
def test_a_device_may_break_a_tie_in_gating_otherwise(type, attrs, logits, found, is_right):
    x, case = np.float64([logits]), Application(type, [f32([logits])], attrs=attrs)
    (node,) = (each for each in case.graph().nodes if each.type == type)
    inputs = [source and Spec(ge.DataType.DT_DOUBLE, x.shape, value=x) for source in node.inputs]
    golden = dict(enumerate(y.numpy() for y in ge.run(case.graph(), case.arrays, {"ge.run.float64": "1"})))
    site = Inference().site(node, inputs)
    nearest = site.operator.ties(site, golden, {1: np.int32([found])}, np.equal)
    assert nearest[1].tolist() == ([found] if is_right else golden[1].tolist())
    if is_right and type == "MoeGatingTopK":
        chosen = 1 / (1 + np.exp(-x[0, found]))
        np.testing.assert_allclose(nearest[0][0], chosen / chosen.sum())
