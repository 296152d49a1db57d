import pytest

from ge.registry import catalog
from tools.npu_kernels import combination


@pytest.mark.parametrize(
    ("type", "ports", "types", "expected"),
    [
        ("Square", "input>output", "f16>f32", "h>f"),
        ("MatMul", "x1 x2 bias? offset_w?>y", "f16 f16 f32 i8>f16", "hhf>h"),
        ("MatMul", "x1 x2>y", "bf16 bf16>bf16", "bb->b"),
        ("AvgPoolV2Grad", "input_grad mean_matrix? orig_input_shape>out_grad", "f16 f32 i64>f16", "lh>h"),
        ("Concat", "x*>y", "f32>f32", "-f>f"),
    ],
    ids=["renamed", "added", "absent", "reordered", "dynamic"],
)
def test_published_ports_are_matched_with_ours(type, ports, types, expected):
    assert combination(catalog.require(type), ports, types) == expected
